"""Checks what the operator asks for, and says which robot would do it, by which route and when."""

from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise

from twin.errors import InputError
from twin.fleet.forecast import Forecast, Offer, after_arrival_s
from twin.fleet.missions import URGENCY, MissionState, Stop
from twin.fleet.routes import Route, RouteError, RouteMap
from twin.fleet.state import Fleet
from twin.fleet.trips import driving_s, route_from_robot
from twin.levels import LevelName
from twin.messages import MissionRequest, StopRequest
from twin.plan.places import Station
from twin.site.floors import Floors

SHORTEST_ROUND_M = 0.5


@dataclass(frozen=True)
class Trip:
    robot: str | None
    floor: LevelName
    stops: tuple[Stop, ...]
    legs: tuple[Route, ...]
    """From the robot, if there is one, through every stop."""
    duration_s: float
    """Of one round, with the robot's earlier missions and the waits at stops."""

    @property
    def length_m(self) -> float:
        return sum(leg.length_m for leg in self.legs)


def plan_trip(
    request: MissionRequest, floors: Floors, fleet: Fleet, default_floor: LevelName, now_s: float
) -> Trip:
    """Raises the reason if no robot could ever do it."""
    asked = [StopRequest(at=request.start)] if request.start else []
    asked += [*request.stops, *([StopRequest(at=request.goal)] if request.goal else [])]
    if not request.goal and not request.stops:
        raise InputError("A mission needs a goal, or stops.")
    stations = [floors.station(stop.at) if isinstance(stop.at, str) else None for stop in asked]
    floor = _floor_of(request, [station for station in stations if station], fleet, default_floor)
    routes = floors.routes_on(floor)
    stops = list(map(_stop, asked, stations))
    for stop in stops[1 if request.start else 0 :]:
        routes.check_goal(stop.position)
    legs = [routes.route(before.position, after.position) for before, after in pairwise(stops)]
    if request.rounds != 1 and sum(leg.length_m for leg in legs) < SHORTEST_ROUND_M:
        raise InputError("A mission that repeats needs two different stops.")
    stops[1:] = [
        stop.model_copy(update={"driving_s": driving_s(leg)})
        for stop, leg in zip(stops[1:], legs, strict=True)
    ]

    offer = _best_offer(request, floor, stops[0], routes, fleet, now_s)
    duration_s = after_arrival_s(stops) - stops[-1].wait_s
    if offer is None:
        return Trip(request.robot, floor, tuple(stops), tuple(legs), duration_s)
    return Trip(
        offer.prospect.robot, floor, tuple(stops), (offer.approach, *legs), offer.arrives_in_s + duration_s
    )


def _stop(asked: StopRequest, station: Station | None) -> Stop:
    if station is None:
        assert not isinstance(asked.at, str)
        return Stop(position=asked.at, wait_s=asked.wait_s or 0)
    wait_s = station.wait_s if asked.wait_s is None else asked.wait_s
    return Stop(position=station.position, station=station.name, wait_s=wait_s)


def _floor_of(
    request: MissionRequest, stations: list[Station], fleet: Fleet, default: LevelName
) -> LevelName:
    robots = [
        robot.report
        for name, robot in fleet.robots.items()
        if robot.connected and request.robot in (None, name)
    ]
    if request.robot is not None and not robots:
        raise InputError(f"No robot called “{request.robot}” is connected.")
    hints = [
        request.floor,
        *(station.floor for station in stations),
        *(robot.floor for robot in robots),
        default,
    ]
    floor = next(hint for hint in hints if hint is not None)
    for station in stations:
        if station.floor != floor:
            raise InputError(f"{station.name} is on floor {station.floor}, and the mission on floor {floor}.")
    if robots and all(robot.floor != floor for robot in robots):
        raise InputError(f"{request.robot or 'Every robot'} is on another floor than {floor}.")
    return floor


def _best_offer(
    request: MissionRequest, floor: LevelName, first: Stop, routes: RouteMap, fleet: Fleet, now_s: float
) -> Offer | None:
    forecast = Forecast(fleet, now_s)
    if not (able := forecast.able(floor, request.robot)):
        return None
    for mission in fleet.missions:
        ahead = (
            mission.state == MissionState.QUEUED and URGENCY[mission.priority] >= URGENCY[request.priority]
        )
        if ahead and mission.floor == floor and (prospects := forecast.able(floor, mission.bound_to)):
            forecast.book_roughly(prospects, mission.stops_left)
    try:
        return forecast.best_offer(able, routes, first)
    except RouteError:
        for name, robot in fleet.robots.items():  # one that is charging may get there later
            if request.robot in (None, name) and robot.report.floor == floor and robot.report.position:
                with suppress(RouteError):
                    route_from_robot(routes, robot.report.position, first.position)
                    return None
        raise
