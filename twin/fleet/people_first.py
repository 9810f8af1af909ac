"""People go first: a robot waits while somebody is on the stretch of route just ahead of it."""

import math
from collections.abc import Sequence

import numpy as np
import shapely
from shapely.ops import substring

from twin.fleet.routes import ROBOT_RADIUS_M, Point
from twin.levels import LevelName
from twin.store.assets import KINDS, Assets

LOOK_AHEAD_M = 1.2
PERSON_RADIUS_M = 0.3
MARGIN_M = 0.2


def person_in_the_way(way: Sequence[Point], floor: LevelName, assets: Assets, now_s: float) -> str | None:
    """`way` begins at the robot. Somebody behind it is left behind, and so is not in the way."""
    line = shapely.LineString(way)
    if math.isclose(line.length, 0, abs_tol=1e-9):
        return None
    is_person = assets.rows["kind"] == KINDS.index("person")
    people = np.flatnonzero(is_person & assets.seen(now_s) & assets.on_floor(floor))
    spots = shapely.points(assets.rows["x"][people], assets.rows["y"][people])
    ahead = substring(line, 0, LOOK_AHEAD_M)
    near = shapely.distance(ahead, spots) < ROBOT_RADIUS_M + PERSON_RADIUS_M + MARGIN_M
    blocking = people[near & (shapely.line_locate_point(ahead, spots) > 0)]
    return assets.ids[blocking[0]] if len(blocking) else None
