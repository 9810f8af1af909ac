"""Options from points that a user has clicked or typed. Those on a picture are columns and rows."""

import cmath
import math

from twin.errors import InputError
from twin.plan.options import Direction, PlanOptions

Point = tuple[float, float]

ANTICLOCKWISE: tuple[Direction, ...] = ("right", "up", "left", "down")


def axes_through(origin: Point, along_x: Point | None, along_y: Point | None) -> PlanOptions:
    """Each axis follows the nearest edge of the picture. One that is not given is as in any drawing."""
    x, y = (None if point is None else _quarter_turns(origin, point) for point in (along_x, along_y))
    if x is None:
        x = 0 if y is None else y - 1
    if y is None:
        y = x + 1
    if (y - x) % 2 == 0:
        raise InputError("The two axes must be at a right angle. Choose another point along +y.")
    return PlanOptions(origin_px=origin, x_axis=ANTICLOCKWISE[x % 4], y_axis=ANTICLOCKWISE[y % 4])


def turn_between(start: Point, second: Point, end: Point, second_end: Point) -> float:
    """In degrees, anticlockwise, from the line start-second to the line end-second_end."""
    before, after = complex(*second) - complex(*start), complex(*second_end) - complex(*end)
    if not before or not after:
        raise InputError("The second point must lie away from the first, or it shows no direction.")
    return round(math.degrees(cmath.phase(after / before)), 2)


def _quarter_turns(origin: Point, point: Point) -> int:
    if point == origin:
        raise InputError("A point along an axis must lie away from the origin.")
    return round(math.atan2(origin[1] - point[1], point[0] - origin[0]) / (math.pi / 2))
