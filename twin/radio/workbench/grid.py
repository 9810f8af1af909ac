"""Square cells over an area, and values on them."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import shapely
from numpy.typing import NDArray
from shapely.geometry.base import BaseGeometry

from models.locating.readings import Floats
from twin.plan.shapes import single_parts

MOST_CELLS_ACROSS = 400


@dataclass(frozen=True)
class RadioMap:
    x: Floats
    y: Floats
    values: NDArray[np.float32]
    """(y, x), with NaN where there is nothing to show."""
    no_fix: NDArray[np.bool_] | None = None
    """(y, x), on maps of error: where a tag cannot be located. The error there is large, and not NaN."""


@dataclass(frozen=True, eq=False)
class Grid:
    x: Floats
    y: Floats
    cell_m: float
    inside: NDArray[np.bool_]
    """(y, x)"""

    @classmethod
    def over(cls, area: BaseGeometry, cells: int) -> "Grid":
        """With about `cells` cells inside the area."""
        least_x, least_y, greatest_x, greatest_y = area.bounds
        longest_m = max(greatest_x - least_x, greatest_y - least_y)
        cell_m = max(math.sqrt(area.area / cells), longest_m / MOST_CELLS_ACROSS)
        x, y = _centres(least_x, greatest_x, cell_m), _centres(least_y, greatest_y, cell_m)
        return cls(x, y, cell_m, shapely.contains_xy(area, *np.meshgrid(x, y)))

    @cached_property
    def points(self) -> Floats:
        """(cells inside, 2), row by row."""
        return np.stack(np.meshgrid(self.x, self.y), axis=-1)[self.inside]

    def only(self, kept: NDArray[np.bool_]) -> "Grid":
        """With just these of `points` inside."""
        inside = self.inside.copy()
        inside[self.inside] = kept
        return Grid(self.x, self.y, self.cell_m, inside)

    def map_of(self, values: Floats, no_fix: NDArray[np.bool_] | None = None) -> RadioMap:
        """From a value for each of `points`."""
        filled, marked = np.full(self.inside.shape, np.nan, np.float32), np.zeros_like(self.inside)
        filled[self.inside] = values
        if no_fix is None:
            return RadioMap(self.x, self.y, filled)
        marked[self.inside] = no_fix
        return RadioMap(self.x, self.y, filled, marked)


def clear_of(shapes: BaseGeometry, points: Floats, margin_m: float) -> NDArray[np.bool_]:
    tree = shapely.STRtree(single_parts(shapes))
    blocked = tree.query(shapely.points(points), "dwithin", distance=margin_m)[0]
    return ~np.isin(np.arange(len(points)), blocked)


def _centres(least: float, greatest: float, cell_m: float) -> Floats:
    count = max(round((greatest - least) / cell_m), 1)
    return (least + greatest) / 2 + cell_m * (np.arange(count) - (count - 1) / 2)
