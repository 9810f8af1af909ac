"""Which queued missions start now, on which robot, and why each of the others waits."""

from collections.abc import Iterator
from functools import cache
from typing import Literal, NamedTuple

from twin.errors import InputError
from twin.fleet.forecast import Forecast
from twin.fleet.missions import Mission, MissionState
from twin.fleet.robot import HELD
from twin.fleet.routes import StartBlocked
from twin.fleet.state import Fleet
from twin.levels import LevelName
from twin.site.floors import Floors

# A step of the loop must stay short, however long the queue.
MOST_STARTS = 2
MOST_ROUTES = 40
"""Once so many were searched, idle robots take missions without asking whether a busy one is nearer."""


class Verdict(NamedTuple):
    mission: Mission
    action: Literal["start", "wait", "fail"]
    robot: str | None
    reason: str = ""


def assign(fleet: Fleet, floors: Floors, now_s: float) -> Iterator[Verdict]:
    """In turn. It ends early once the work of one step is spent."""
    queued = [mission for mission in fleet.missions if mission.state == MissionState.QUEUED]
    anybody_idle = any(robot.idle for robot in fleet.robots.values())
    forecast = Forecast(fleet, now_s) if queued and anybody_idle and not fleet.held else None
    why = cache(lambda floor, robot: why_queued(fleet, floor, robot))
    starts = 0
    for mission in queued:
        if (
            forecast
            and forecast.has_idle(mission.floor)
            and (verdict := _weigh(mission, forecast, fleet, floors))
        ):
            yield verdict
            starts += verdict.action != "wait"
            if starts == MOST_STARTS:
                return
        else:
            reason, only_robot = why(mission.floor, mission.bound_to)
            yield Verdict(mission, "wait", only_robot or mission.robot, reason)


def why_queued(fleet: Fleet, floor: LevelName, robot: str | None) -> tuple[str, str | None]:
    """The reason, and the robot that will take the mission if only one can."""
    here = {
        name: each
        for name, each in fleet.robots.items()
        if each.report.floor == floor and robot in (None, name)
    }
    connected = {name: each for name, each in here.items() if each.connected}
    only = robot or (next(iter(connected)) if len(connected) == 1 else None)
    if fleet.held:
        return HELD, only
    if robot in fleet.robots and not here:
        return f"{robot} is on another floor", only
    if not connected:
        return f"{robot} is not connected" if robot else "No robot is connected", only
    if any(each.idle and not each.distrusted for each in connected.values()):
        return "", only
    if only:
        return connected[only].excuse or f"{only} is busy", only
    if all(each.excuse for each in connected.values()):
        return "Every robot is charging or unavailable", None
    return "Every robot is busy", None


def _weigh(mission: Mission, forecast: Forecast, fleet: Fleet, floors: Floors) -> Verdict | None:
    """None if it simply waits for a robot."""
    able = forecast.able(mission.floor, mission.bound_to)
    idle = [prospect for prospect in able if prospect.idle]
    if not idle:
        if able and mission.bound_to:
            forecast.book_roughly(able, mission.stops_left)
        return None
    asked = able if forecast.routes_searched < MOST_ROUTES else idle
    try:
        offer = forecast.best_offer(asked, floors.routes_on(mission.floor), mission.stops_left[0])
    except InputError as refusal:
        others = sum(each.connected and each.report.floor == mission.floor for each in fleet.robots.values())
        hopeless = mission.bound_to is not None or len(asked) == others
        fails = hopeless and not isinstance(refusal, StartBlocked)  # a bad pose may mend
        return Verdict(mission, "fail" if fails else "wait", mission.robot, str(refusal))
    robot, starts = offer.prospect.robot, offer.prospect.idle
    offer.prospect.book(mission.stops_left, offer.arrives_in_s)
    if starts:
        return Verdict(mission, "start", robot)
    return Verdict(mission, "wait", robot, f"{robot} is busy, and will still finish it soonest")
