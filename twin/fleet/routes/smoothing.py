"""Fewer checkpoints: a fan of short legs round a curve becomes one turn, where there is room for it."""

import math
from collections.abc import Sequence

from twin.fleet.routes.outlines import Outlines
from twin.fleet.routes.route import Point, turn_rad

SHORT_LEG_M = 0.75
"""Longer legs are worth their checkpoints."""
SLIGHT_TURN_RAD = math.radians(2)
WIDEST_TURN_RAD = math.radians(100)
"""Two turns that add up to more would meet far from the corner, and make a detour."""


def with_few_turns(points: Sequence[Point], outlines: Outlines, radius_m: float) -> list[Point]:
    """Every leg that this makes is checked against the exact outlines."""
    kept = list(points)
    index = 0
    while index + 1 < len(kept):
        if _is_fussy(kept[index : index + 3]) and _absorb(kept, index, outlines, radius_m):
            index = max(index - 1, 0)
        else:
            index += 1
    return kept


def _is_fussy(ahead: Sequence[Point]) -> bool:
    """Whether the first leg is short, or ends in hardly any turn."""
    if math.dist(ahead[0], ahead[1]) < SHORT_LEG_M:
        return True
    return len(ahead) == 3 and abs(turn_rad(*ahead)) < SLIGHT_TURN_RAD


def _absorb(points: list[Point], leg: int, outlines: Outlines, radius_m: float) -> bool:
    """Removes the leg that begins at `points[leg]`, by skipping an end or by joining its neighbours."""
    for end in (leg, leg + 1):
        if 0 < end < len(points) - 1 and outlines.is_clear([points[end - 1], points[end + 1]], radius_m):
            del points[end]
            return True
    if not 0 < leg < len(points) - 2:
        return False
    joint = _joint(*points[leg - 1 : leg + 3])
    if joint is None or not outlines.is_clear([points[leg], joint, points[leg + 1]], radius_m):
        return False
    points[leg : leg + 2] = [joint]
    return True


def _joint(before: Point, first: Point, second: Point, after: Point) -> Point | None:
    """Where the legs on either side would meet, if both turns go the same way and are gentle enough."""
    first_rad, second_rad = turn_rad(before, first, second), turn_rad(first, second, after)
    if math.dist(first, second) >= SHORT_LEG_M:
        return None
    if first_rad * second_rad <= 0 or abs(first_rad + second_rad) > WIDEST_TURN_RAD:
        return None
    further_m = math.dist(first, second) * math.sin(second_rad) / math.sin(first_rad + second_rad)
    share = further_m / math.dist(before, first)
    return first[0] + share * (first[0] - before[0]), first[1] + share * (first[1] - before[1])
