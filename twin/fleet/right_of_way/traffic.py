"""One step of the right of way: hear the robots, plan some ways, and release each a few metres ahead.

Ways are planned one at a time by safe intervals (`search.py`), and released in the order of their planned
times (`precedence.py`). Robots that stand in the way are pushed aside (`clearing.py`).
"""

import math
import threading
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import count

import numpy as np
import shapely
from numpy.typing import NDArray

from twin.fleet.right_of_way.nearness import Spots
from twin.fleet.right_of_way.planner import Planner
from twin.fleet.right_of_way.precedence import RELEASED, release
from twin.fleet.right_of_way.roadmap import Roadmap, Scale
from twin.fleet.right_of_way.robot import Robot
from twin.fleet.right_of_way.roster import Roster
from twin.fleet.right_of_way.rulings import Blockage, Rulings, Traveller, Way
from twin.fleet.right_of_way.timetable import Timetable
from twin.fleet.right_of_way.wayfinder import Wayfinder
from twin.fleet.routes import RouteMap
from twin.fleet.routes.mesh import NONE
from twin.plan.model import Plan

SHORT_AHEAD_M = 2.2
AHEAD_M = 3.2
"""Once less than the first is released beyond the point that a robot drives to, it is topped up to this."""
RETIME_EVERY_S = 2.0
HELD_UP_S = 4.0
FALLEN_BEHIND_S = 15.0
"""A better horizon is sought for a robot that is about to wait, or will be late, by this much."""
LEG_WORK = 0.2


class RightOfWay:
    def __init__(self, routes: RouteMap, way_ids: Iterator[int]) -> None:
        self._routes, self._way_ids = routes, way_ids
        self._scale = Scale(routes)
        self._timetable = Timetable(self._scale)
        self._finder = Wayfinder(routes, self._timetable, self._built_roadmap)
        self._planner = Planner(self._finder)
        self._preparing = threading.Lock()
        self._roster = Roster(self._timetable, self._planner, self._preparing.locked)
        self._robots = self._roster.robots
        self._blockages: set[tuple[int, int, int]] = set()
        self._roadmap: Roadmap | None = None

    def prepare(self) -> None:
        """Does the slow work in advance. Meanwhile `step`, in another thread, plans only for a lone robot."""
        with self._preparing:
            _rehearse()
            self._built_roadmap()

    def step(self, travellers: Sequence[Traveller], blockages: Sequence[Blockage], now_s: float) -> Rulings:
        self._roster.hear(travellers, now_s)
        blockages = [*blockages, *self._roster.strays(self._routes.radius_m)]
        self._finder.begin_step(blockages, now_s)
        is_alone, waiting_for = len(self._robots) <= 1, {}
        if (is_alone and not blockages) or not self._preparing.locked():
            if not is_alone:
                self._retime(now_s)
                self._mark_broken()
            self._mark_diverted(blockages)
            self._planner.work(now_s)
            waiting_for = self._release(now_s)
        return self._rulings(waiting_for)

    def _built_roadmap(self) -> Roadmap:
        self._roadmap = self._roadmap or Roadmap(self._routes, self._scale)
        return self._roadmap

    def _retime(self, now_s: float) -> None:
        if abs(now_s - self._timetable.retimed_s) < RETIME_EVERY_S:
            return
        self._finder.work += LEG_WORK * self._timetable.retime(now_s)
        for robot in self._robots.values():
            if robot.released < robot.confirmed:
                late_s = self._timetable.arrival_s(robot, robot.confirmed) - robot.planned_arrival_s
                robot.is_held_up |= (
                    late_s > FALLEN_BEHIND_S or self._timetable.next_wait_s(robot, now_s) > HELD_UP_S
                )

    def _mark_broken(self) -> None:
        while self._timetable.new_ends:
            if robot := self._timetable.robots.get(self._timetable.new_ends.pop()):
                for point in robot.stands_on:
                    legs = self._timetable.legs_near(robot, complex(*point))
                    for number in set(legs["robot"][legs["enter_s"] > RELEASED].tolist()):
                        self._break(self._timetable.robots[number])

    def _break(self, robot: Robot) -> None:
        if not robot.is_broken:
            self._planner.interrupt(robot)
            robot.is_broken = robot.released < robot.confirmed

    def _mark_diverted(self, blockages: Sequence[Blockage]) -> None:
        """A blockage counts as new once it has moved or grown by about half a metre."""
        known = self._blockages
        current = {
            (round(2 * x), round(2 * y), round(2 * each.radius_m)): each
            for each in blockages
            for x, y in [each.centre]
        }
        for blockage in (each for key, each in current.items() if key not in known):
            for robot in self._timetable.planned_near(
                blockage.centre, blockage.radius_m + self._routes.radius_m
            ):
                robot.is_diverted, robot.due_s = True, -math.inf
        self._blockages = set(current)

    def _release(self, now_s: float) -> dict[str, str]:
        """Returns who stands waiting for whom."""
        waiting_for, bodies = {}, None
        for robot in self._robots.values():
            if robot.released == robot.confirmed or not robot.can_move or robot.is_broken:
                continue
            if robot in self._planner.replanning:
                continue
            here_m = robot.along_m[min(robot.told.points_reached, robot.released - 1) if robot.way else 0]
            if robot.along_m[robot.released - 1] - here_m >= SHORT_AHEAD_M:
                continue
            stop = min(bisect_left(robot.along_m, here_m + AHEAD_M) + 1, robot.confirmed)
            if robot.passed == robot.released - 1:
                robot.moved_s = now_s
            if len(self._robots) == 1:
                self._timetable.release_unopposed(robot, stop)
                robot.released = stop
                continue
            bodies = bodies or self._bodies()
            legs = robot.first_leg + robot.released, robot.first_leg + stop
            more, barred_by, for_ever = release(
                self._timetable.traffic(robot), *legs, *bodies, 2 * self._routes.radius_m
            )
            robot.released += more
            if barred_by != NONE and robot.passed == robot.released - 1:
                waiting_for[robot.told.id] = self._timetable.robots[barred_by].told.id
            if for_ever:
                self._break(robot)
        return waiting_for

    def _bodies(self) -> tuple[Spots, NDArray[np.int64]]:
        """Leaves out those that wait where they were told to, or noise could make two wait for each other."""
        robots = [
            each for each in self._robots.values() if each.passed < each.released - 1 or not each.told.movable
        ]
        spots = np.array([complex(*each.told.position) for each in robots], complex)
        return spots, np.array([each.number for each in robots], np.int64)

    def _rulings(self, waiting_for: dict[str, str]) -> Rulings:
        ways, refused = {}, {}
        for name, robot in self._robots.items():
            if way := self._publish(robot):
                ways[name] = way
            if robot.refusal:
                refused[name] = robot.refusal
            elif robot.blocker and robot.passed == robot.confirmed - 1 and not robot.blocker.has_left:
                waiting_for[name] = robot.blocker.told.id
        return Rulings(ways, waiting_for, refused)

    def _publish(self, robot: Robot) -> Way | None:
        """A robot that cannot move keeps the horizon that it has, though nobody counts on it any more."""
        way = robot.way
        if way is None and robot.confirmed == 1:
            return None
        if way is None or (robot.is_redrawn and robot.can_move):
            points, robot.is_redrawn = tuple(robot.points[: robot.confirmed]), False
        else:
            points = way.points
        goal = robot.told.goal if points[-1] == robot.told.goal else None
        if way is None:
            robot.way = Way(next(self._way_ids), points, robot.released, goal)
        elif (
            robot.released != way.released
            or goal != way.goal
            or (points is not way.points and points != way.points)
        ):
            robot.way = Way(way.id, points, robot.released, goal)
        return robot.way


@cache
def _rehearse() -> None:
    """Loads or compiles every kernel, by having one robot push another out of its way in an empty room."""
    room = RouteMap(Plan("a room", "m", (), shapely.box(0, 0, 5, 3)))
    right_of_way = RightOfWay(room, count())
    travellers = [
        Traveller("busy", (1.0, 1.0), (4.0, 1.0), 0, True, None, 0),
        Traveller("idle", (4.0, 1.0), None, 0, True, None, 0),
    ]
    for step in range(5):
        right_of_way.step(travellers, (), step)
