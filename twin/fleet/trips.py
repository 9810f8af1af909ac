"""A robot's route to a place, and how long it takes to drive."""

from models.driving.body import TOP_SPEED_M_S, TOP_TURN_RAD_S
from twin.fleet.routes import Point, Route, RouteMap, StartBlocked

POSE_SLACK_M = 0.5
"""How far into an obstacle's margin a robot may think it stands, and still set off."""


def route_from_robot(routes: RouteMap, position: Point, goal: Point) -> Route:
    start = routes.nearest_free(position, POSE_SLACK_M)
    if start is None:
        raise StartBlocked("The robot stands where the plan has no room for it.")
    return routes.route(start, goal)


def driving_s(route: Route) -> float:
    turns_rad = sum(abs(checkpoint.turn_rad) for checkpoint in route.checkpoints)
    return route.length_m / TOP_SPEED_M_S + turns_rad / TOP_TURN_RAD_S
