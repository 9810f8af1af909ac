"""People go first: a robot that steers itself is paused while somebody is on the stretch just ahead of it."""

import math
from collections.abc import Sequence

import numpy as np
import shapely
from shapely.ops import substring

from twin.fleet.routes import ROBOT_RADIUS_M, Point
from twin.levels import LevelName
from twin.store.assets import KINDS, Assets

LOOK_AHEAD_M = 1.2
PERSONAL_SPACE_M = 0.5
"""From a person's centre to the robot's side."""


class People:
    """Those who are on one floor now."""

    def __init__(self, assets: Assets, floor: LevelName, now_s: float) -> None:
        is_person = assets.rows["kind"] == KINDS.index("person")
        self._ids, self._naming = assets.ids, assets.naming
        self._rows = np.flatnonzero(is_person & assets.seen(now_s) & assets.on_floor(floor))
        self._xy = np.column_stack([assets.rows["x"][self._rows], assets.rows["y"][self._rows]])

    def __len__(self) -> int:
        return len(self._rows)

    def in_the_way(self, way: Sequence[Point]) -> tuple[str, Point] | None:
        """Who, and where. `way` begins at the robot. Somebody behind it is left behind."""
        reach_m = ROBOT_RADIUS_M + PERSONAL_SPACE_M
        near = np.flatnonzero(np.hypot(*(self._xy - way[0]).T) < LOOK_AHEAD_M + reach_m)
        if not len(near) or math.isclose((line := shapely.LineString(way)).length, 0, abs_tol=1e-9):
            return None
        spots, ahead = shapely.points(self._xy[near]), substring(line, 0, LOOK_AHEAD_M)
        blocking = near[
            (shapely.distance(ahead, spots) < reach_m) & (shapely.line_locate_point(ahead, spots) > 0)
        ]
        if not len(blocking):
            return None
        x, y = self._xy[blocking[0]].tolist()
        return self._naming.label(self._ids[self._rows[blocking[0]]]), (x, y)
