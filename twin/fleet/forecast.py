"""When and where each robot will be free, and so which one would finish a mission soonest."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from models.driving.body import TOP_SPEED_M_S
from twin.fleet.missions import Mission, Stop
from twin.fleet.routes import Point, Route, RouteError, RouteMap
from twin.fleet.state import Activity, Fleet, RobotStatus
from twin.fleet.trips import driving_s, route_from_robot
from twin.levels import LevelName


@dataclass
class Prospect:
    robot: str
    position: Point
    free_in_s: float
    idle: bool

    def soonest_s(self, stop: Stop) -> float:
        """As the crow flies, which no route beats."""
        return self.free_in_s + math.dist(self.position, stop.position) / TOP_SPEED_M_S

    def book(self, stops: Sequence[Stop], arrives_in_s: float) -> None:
        self.free_in_s, self.position, self.idle = (
            arrives_in_s + after_arrival_s(stops),
            stops[-1].position,
            False,
        )


class Offer(NamedTuple):
    prospect: Prospect
    approach: Route
    arrives_in_s: float
    """At the first stop. From there on, every robot needs the same time."""


def after_arrival_s(stops: Sequence[Stop]) -> float:
    """From reaching the first stop to leaving the last."""
    return sum(stop.wait_s for stop in stops) + sum(stop.driving_s for stop in stops[1:])


class Forecast:
    """List scheduling: missions are booked in their turn, each on the robot that would get to it first."""

    def __init__(self, fleet: Fleet, now_s: float) -> None:
        missions = {mission.id: mission for mission in fleet.missions}
        self.routes_searched = 0
        self._named: dict[tuple[LevelName, str], Prospect] = {}
        self._trusted: dict[LevelName, list[Prospect]] = {}
        self._distrusted: dict[LevelName, list[Prospect]] = {}
        for robot_id, robot in fleet.robots.items():
            if robot.report.position and not robot.excuse:
                mission = missions.get(robot.mission_id or 0)
                prospect = (
                    _when_free(robot, mission, fleet, now_s)
                    if mission
                    else Prospect(robot_id, robot.report.position, 0.0, True)
                )
                self._named[robot.report.floor, robot_id] = prospect
                pool = self._distrusted if robot.distrusted else self._trusted
                pool.setdefault(robot.report.floor, []).append(prospect)

    def able(self, floor: LevelName, robot: str | None) -> list[Prospect]:
        if robot is None:
            return self._trusted.get(floor) or self._distrusted.get(floor, [])
        return [self._named[floor, robot]] if (floor, robot) in self._named else []

    def has_idle(self, floor: LevelName) -> bool:
        return any(each.idle for pool in (self._trusted, self._distrusted) for each in pool.get(floor, ()))

    def book_roughly(self, prospects: Sequence[Prospect], stops: Sequence[Stop]) -> None:
        """By straight lines."""
        prospect = min(prospects, key=lambda prospect: prospect.soonest_s(stops[0]))
        prospect.book(stops, prospect.soonest_s(stops[0]))

    def best_offer(self, prospects: Sequence[Prospect], routes: RouteMap, stop: Stop) -> Offer:
        """Of one or more robots. If none can get there, raises the first one's reason."""
        best, refusals = None, []
        for prospect in sorted(prospects, key=lambda prospect: prospect.soonest_s(stop)):
            if best and prospect.soonest_s(stop) >= best.arrives_in_s:
                break
            self.routes_searched += 1
            try:
                route = route_from_robot(routes, prospect.position, stop.position)
            except RouteError as refusal:
                refusals.append(refusal)
                continue
            offer = Offer(prospect, route, prospect.free_in_s + driving_s(route))
            if best is None or offer.arrives_in_s < best.arrives_in_s:
                best = offer
        if best is None:
            raise refusals[0]
        return best


def _when_free(robot: RobotStatus, mission: Mission, fleet: Fleet, now_s: float) -> Prospect:
    assert robot.report.position
    stops, order, last = mission.stops_left, fleet.orders.get(robot.report.id), robot.timeline[-1]
    way = (*(order.way_ahead(robot.report) if order else [robot.report.position]), stops[0].position)
    left_s = sum(map(math.dist, way, way[1:])) / TOP_SPEED_M_S + after_arrival_s(stops)
    if last.activity == Activity.WAITING:  # what has lasted long is expected to last as long again
        left_s += now_s - last.start_s
    elif last.activity == Activity.AT_A_STOP:
        left_s -= min(now_s - last.start_s, stops[0].wait_s)
    return Prospect(robot.report.id, stops[-1].position, left_s, False)
