"""What needs a person on a floor as it is now, after an edit or a new revision of the drawing."""

from functools import lru_cache

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from twin.fleet.routes import ROBOT_RADIUS_M, Point, RouteError, RouteMap
from twin.levels import LevelName
from twin.site.floors import main_rooms
from twin.snapshot import Snapshot

MOST_CONCERNS = 6
SLACK_M = ROBOT_RADIUS_M / 2
"""Free space has square corners, so a robot may stand a little outside it."""


def cut_off(snapshot: Snapshot, floor: LevelName) -> list[str]:
    if snapshot.floors.at(floor) is None:
        return []
    standing = [
        (name, robot.report.position)
        for name, robot in snapshot.fleet.robots.items()
        if robot.connected and robot.report.position and robot.report.floor == floor
    ]
    standing += [(each.name, each.position) for each in snapshot.floors.stations if each.floor == floor]
    routes = snapshot.floors.routes_on(floor)
    spots = shapely.points(np.reshape([position for _, position in standing], (-1, 2)))
    apart = np.flatnonzero(~shapely.dwithin(_main_rooms(routes), spots, SLACK_M))
    concerns = [_why(routes, *standing[index]) for index in apart[:MOST_CONCERNS]]
    return concerns + [f"So are {len(apart) - MOST_CONCERNS:,} more."] * (len(apart) > MOST_CONCERNS)


def left_behind(snapshot: Snapshot, floor: LevelName) -> list[str]:
    """A mission keeps the places that it was sent to."""
    positions = {each.name: each.position for each in snapshot.floors.stations}
    concerns = [
        f"Mission {mission.id} still goes to where {stop.station} was. Cancel it, and send it again."
        for mission in snapshot.fleet.missions
        for stop in mission.stops
        if mission.floor == floor
        and stop.station
        and positions.get(stop.station, stop.position) != stop.position
    ]
    return list(dict.fromkeys(concerns))[:MOST_CONCERNS]


def _why(routes: RouteMap, name: str, position: Point) -> str:
    try:
        routes.check_goal(position)
    except RouteError as refusal:
        return str(refusal).replace("The goal", name)
    return f"{name} is walled in: no robot can pass between it and the rest of the floor. Cut a doorway."


@lru_cache(maxsize=2)
def _main_rooms(routes: RouteMap) -> BaseGeometry:
    main = main_rooms(routes, routes.plan.footprint)
    shapely.prepare(main)
    return main
