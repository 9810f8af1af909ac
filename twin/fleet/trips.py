"""Which robot would take a mission, by which route, and when it would arrive."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

from twin.errors import InputError
from twin.fleet.missions import Mission, MissionState
from twin.fleet.routes import Point, Route, RouteError, RouteMap, StartBlocked
from twin.floors import Floors
from twin.levels import LevelName
from twin.messages import MissionRequest, RobotReport

SPEED_M_S = 1.0
TURN_RAD_S = 1.5
POSE_SLACK_M = 0.5
"""How far into an obstacle's margin a robot may think it stands, and still set off."""


@dataclass(frozen=True)
class Trip:
    robot: str | None
    floor: LevelName
    approach: Route | None
    """From the robot to the start, if the mission has one."""
    route: Route | None
    """To the goal. None while there is neither a start nor a robot to begin from."""
    wait_s: float = 0.0
    """Until the robot has finished its earlier missions."""

    @property
    def legs(self) -> list[Route]:
        return [leg for leg in (self.approach, self.route) if leg]

    @property
    def length_m(self) -> float:
        return sum(leg.length_m for leg in self.legs)

    @property
    def duration_s(self) -> float:
        turns_rad = sum(abs(checkpoint.turn_rad) for leg in self.legs for checkpoint in leg.checkpoints)
        return self.wait_s + self.length_m / SPEED_M_S + turns_rad / TURN_RAD_S


def route_from_robot(routes: RouteMap, position: Point, goal: Point) -> Route:
    start = routes.nearest_free(position, POSE_SLACK_M)
    if start is None:
        raise StartBlocked("The robot stands where the plan has no room for it.")
    return routes.route(start, goal)


def plan_trip(
    request: MissionRequest,
    floors: Floors,
    robots: Mapping[str, RobotReport],
    missions: Sequence[Mission],
    default_floor: LevelName,
) -> Trip:
    """Choose the robot that would arrive first, or raise the reason why none can."""
    if request.robot is not None and request.robot not in robots:
        raise InputError(f"No robot called “{request.robot}” is connected.")
    named = [robot for robot in robots.values() if request.robot in (None, robot.id)]
    floor = request.floor if request.floor is not None else named[0].floor if named else default_floor
    candidates = [robot for robot in named if robot.floor == floor]
    if named and not candidates:
        raise InputError(f"{request.robot or 'Every robot'} is on another floor than {floor}.")

    routes = floors.routes_on(floor)
    routes.check_goal(request.goal)
    carried = routes.route(request.start, request.goal) if request.start else None
    trips, refusals = [], []
    for robot in candidates:
        position, wait_s = _when_free(robot, missions)
        try:
            first_leg = route_from_robot(routes, position, request.start or request.goal)
        except RouteError as refusal:
            refusals.append(refusal)
        else:
            trips.append(Trip(robot.id, floor, first_leg if carried else None, carried or first_leg, wait_s))
    if refusals and not trips:
        raise refusals[0]
    return min(trips, key=lambda trip: trip.duration_s, default=Trip(None, floor, None, carried))


def _when_free(robot: RobotReport, missions: Sequence[Mission]) -> tuple[Point, float]:
    """Where a robot's present missions leave it, and roughly in how many seconds."""
    stops = [(robot.x, robot.y)]
    for state in (MissionState.DRIVING, MissionState.QUEUED):
        for mission in missions:
            if mission.robot == robot.id and mission.state == state:
                stops += mission.stops
    return stops[-1], sum(math.dist(*leg) for leg in pairwise(stops)) / SPEED_M_S
