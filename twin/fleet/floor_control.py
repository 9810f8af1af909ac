"""Turns the goals of one floor's robots into orders: around each other, people and whatever bars a way."""

import math
from collections.abc import Callable, Sequence
from concurrent.futures import Future

import numpy as np
import shapely

from models.driving.body import TOP_SPEED_M_S
from twin.fleet.people_first import PERSONAL_SPACE_M, People
from twin.fleet.right_of_way import Blockage, RightOfWay, Rulings, Traveller, Way
from twin.fleet.robot import Robot
from twin.fleet.routes import Point
from twin.fleet.state import Activity
from twin.plan.places import Zone

InBackground = Callable[[Callable[[], None]], Future[None]]

PERSON_BLOCKS_AFTER_S = 10.0
BLOCKAGE_M = PERSONAL_SPACE_M + 0.1
BLOCKAGE_LASTS_S = 60.0
LOOK_AGAIN_S = 30.0
"""How often a robot that has no way round a blockage looks for one."""
MAX_BLOCKAGES = 50
STAND_INS_APART_M = 0.4
PREPARING = "The twin is working out the ways round on this floor"


class FloorControl:
    def __init__(
        self, right_of_way: RightOfWay, slow_zones: Sequence[Zone], in_background: InBackground
    ) -> None:
        self._right_of_way, self._in_background = right_of_way, in_background
        self._slow_zones = slow_zones
        self._given: dict[str, int] = {}
        self._preparing: Future[None] | None = None
        self._blockages: dict[Blockage, float] = {}
        """And when each was last met."""

    def step(self, robots: Sequence[Robot], people: People, attended: bool, now_s: float) -> dict[str, str]:
        """Returns the robots whose goal cannot be reached, with the reason."""
        self._blockages = {
            blockage: met_s for blockage, met_s in self._blockages.items() if now_s - met_s < BLOCKAGE_LASTS_S
        }
        travellers = [robot.traveller(robot.position, attended) for robot in robots if robot.position]
        stand_ins = {each.id: (each, robot) for robot in robots for each in self._stand_ins(robot)}
        travellers += [each for each, _ in stand_ins.values()]
        can_plan = (len(travellers) < 2 and not self._blockages) or self._has_roadmap()
        rulings = (
            self._right_of_way.step(travellers, list(self._blockages), now_s)
            if can_plan
            else Rulings({}, {}, {})
        )
        by_id = {name: robot for name, (_, robot) in stand_ins.items()} | {
            robot.id: robot for robot in robots
        }
        for robot in robots:
            way = rulings.ways.get(robot.id)
            if way and way is not robot.way and not robot.stopping:
                self._give(robot, way, now_s)
            other = by_id.get(rulings.waiting_for.get(robot.id, ""))
            robot.hindrance = _waiting_for(other) if other else "" if can_plan else PREPARING
            if robot.order and robot.way:
                self._mind_the_way(robot, people, now_s)
            else:
                robot.allow(True)
        return dict(rulings.refused)

    def _stand_ins(self, robot: Robot) -> list[Traveller]:
        """They hold what a robot may still drive of a way from before the plan or its zones changed."""
        if not (robot.way and robot.position) or self._given.get(robot.id) == robot.way.id:
            return []
        ahead = robot.way.points[robot.points_reached : robot.way.released]
        stretch = shapely.LineString([robot.position, robot.position, *ahead])
        spots = shapely.line_interpolate_point(stretch, np.arange(stretch.length, 0, -STAND_INS_APART_M))
        return [
            Traveller(f" {number} {robot.id}", (x, y), None, 0, False, None, 0)  # no name begins with a space
            for number, (x, y) in enumerate(shapely.get_coordinates(spots).tolist())
        ]

    def _has_roadmap(self) -> bool:
        """Building it must not hold up the loop."""
        self._preparing = self._preparing or self._in_background(self._right_of_way.prepare)
        if is_done := self._preparing.done():
            self._preparing.result()  # raises what went wrong
        return is_done

    def _give(self, robot: Robot, way: Way, now_s: float) -> None:
        unchanged = robot.order if robot.way and way.points == robot.way.points else None
        robot.give(way, unchanged.speeds_m_s if unchanged else self._speeds_m_s(way.points), now_s)
        self._given[robot.id] = way.id

    def _speeds_m_s(self, points: Sequence[Point]) -> tuple[float, ...]:
        """A stretch that touches a slow zone is slow from end to end."""
        speeds_m_s = np.full(len(points), TOP_SPEED_M_S)
        if self._slow_zones:
            stretches = shapely.linestrings(np.stack([[points[0], *points[:-1]], points], axis=1))
            for zone in self._slow_zones:
                inside = shapely.dwithin(stretches, zone.area, 0)
                speeds_m_s[inside] = np.minimum(speeds_m_s[inside], zone.speed_m_s)
        return tuple(speeds_m_s.tolist())

    def _mind_the_way(self, robot: Robot, people: People, now_s: float) -> None:
        assert robot.order
        blocked_at = robot.report.blocked_at if robot.report.order_id == robot.order.id else None
        # The twin's own driver steers round people.
        person = (
            people and robot.report.link != "pilot" and people.in_the_way(robot.order.way_ahead(robot.report))
        )
        robot.allow(not person)
        if person:
            name, position = person
            robot.hindrance = f"Waiting for {name} to pass"
            last = robot.logbook.timeline[-1]
            if last.activity == Activity.WAITING and now_s - last.start_s > PERSON_BLOCKS_AFTER_S:
                blocked_at = position
        if blocked_at and (self._note_blockage(blocked_at, now_s) or now_s - robot.ordered_s > LOOK_AGAIN_S):
            robot.withdraw(now_s)

    def _note_blockage(self, centre: Point, now_s: float) -> bool:
        """Returns whether it is news."""
        known = next((each for each in self._blockages if math.dist(each.centre, centre) < BLOCKAGE_M), None)
        if known is None and len(self._blockages) >= MAX_BLOCKAGES:
            return False
        self._blockages[known or Blockage(centre, BLOCKAGE_M)] = now_s
        return known is None


def _waiting_for(other: Robot) -> str:
    if other.fault:
        return f"Waiting for {other.id}, which is {'offline' if other.offline else 'unavailable'}"
    if other.awaits_a_person:
        return f"Waiting for {other.id}, which stays until Resume is pressed"
    return f"Waiting for {other.id} to pass"
