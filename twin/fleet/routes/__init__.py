"""Any-angle routes that keep a round robot clear of a plan's walls and equipment."""

from models.driving.body import RADIUS_M as ROBOT_RADIUS_M
from twin.fleet.routes.refusals import GoalBlocked, NoRoute, OffThePlan, RouteError, StartBlocked
from twin.fleet.routes.route import Checkpoint, Point, Route
from twin.fleet.routes.route_map import RouteMap

__all__ = [
    "ROBOT_RADIUS_M",
    "Checkpoint",
    "GoalBlocked",
    "NoRoute",
    "OffThePlan",
    "Point",
    "Route",
    "RouteError",
    "RouteMap",
    "StartBlocked",
]
