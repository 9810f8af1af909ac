"""Each reason why there is no route, with the words that an operator reads."""

import math
from typing import Literal

import shapely

from twin.errors import InputError
from twin.fleet.routes.route import Point
from twin.plan.model import KEEP_OUT_LAYER, Plan, Role

End = Literal["start", "goal"]


class RouteError(InputError):
    """The robot cannot make this trip."""


class StartBlocked(RouteError):
    """The robot does not fit at the start."""


class GoalBlocked(RouteError):
    """The robot does not fit at the goal."""


class OffThePlan(RouteError):
    """The start or the goal is outside the building."""


class NoRoute(RouteError):
    """The robot fits at both ends, but no way between them is wide enough."""


def no_route(radius_m: float) -> NoRoute:
    return NoRoute(
        f"There is no route to the goal: no opening is wide enough for a robot {2 * radius_m:.2f} m across."
    )


def cannot_stand(plan: Plan, radius_m: float, end: End, point: Point) -> RouteError:
    """Names what is in the way at a point that is known to be unusable."""
    spot = shapely.Point(point)
    if not plan.footprint.intersects(spot):
        return OffThePlan(f"The {end} ({point[0]:g}, {point[1]:g}) is outside the building.")

    blocked = StartBlocked if end == "start" else GoalBlocked
    fences = [layer.shapes for layer in plan.layers if layer.name == KEEP_OUT_LAYER]
    things = {
        "a keep-out zone": shapely.GeometryCollection(fences),
        "a wall": plan.shapes(Role.WALL),
        "equipment": plan.shapes(Role.EQUIPMENT),
        "the edge of the building": plan.footprint.boundary,
    }
    distances_m = {name: shape.distance(spot) for name, shape in things.items() if not shape.is_empty}
    nearest = min(distances_m, key=distances_m.__getitem__)
    if distances_m[nearest] == 0:
        return blocked(f"The {end} is {'on' if 'edge' in nearest else 'inside'} {nearest}.")
    if distances_m[nearest] >= radius_m:
        return blocked(f"The {end} is in a spot too tight for the robot to drive in or out.")
    # Rounding 0.299 up would read "is 0.30 m from a wall; the robot needs 0.30 m".
    shown_m = math.floor(round(distances_m[nearest] * 100, 6)) / 100
    return blocked(f"The {end} is {shown_m:.2f} m from {nearest}; the robot needs {radius_m:.2f} m.")
