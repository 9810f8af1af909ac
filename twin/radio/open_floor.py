"""The cells of a plan in which a tag can be."""

import math
from dataclasses import dataclass
from weakref import WeakValueDictionary

import numpy as np
import shapely

from models.locating.readings import Floats, Indices
from models.locating.walls import Mask, OpenFloor
from twin.plan.model import Plan, Role
from twin.plan.shapes import Shapes, outlines, single_parts

CELL_M = 0.25
MOST_CELLS = 1_000_000
SHORTEST_WALL_M = 2.5
"""Anything smaller that stands alone is a column, a desk or lettering, and no radio fix is that sharp."""
SMALLEST_ROOM_M2 = 2.0
NEARLY_INSIDE_M = 1.0
YARD_M = 4.0
"""Where the survey itself went outdoors, tags may go this far around it."""


@dataclass(frozen=True)
class Ground:
    plan: Plan
    open_floor: OpenFloor | None


_in_use = WeakValueDictionary[tuple[int, bytes], Ground]()


def ground_of(plan: Plan, surveyed_xy: Floats) -> Ground:
    """Slow, unless another tracker holds it."""
    key = id(plan), surveyed_xy.tobytes()
    ground = _in_use[key] = _in_use.get(key) or Ground(plan, open_floor(plan, surveyed_xy))
    return ground


def open_floor(plan: Plan, surveyed_xy: Floats) -> OpenFloor | None:
    """Only walls count, since tags ride on equipment and lie on furniture.

    None if most of the survey lies outside the plan, which then shows another building or has another origin.
    """
    surveyed = shapely.points(surveyed_xy)
    outdoors = surveyed[~shapely.dwithin(plan.footprint, surveyed, NEARLY_INSIDE_M)]
    if 2 * len(outdoors) >= len(surveyed):
        return None
    area = shapely.union_all([plan.footprint, *shapely.buffer(outdoors, YARD_M, quad_segs=2)])
    least, most = np.reshape(area.bounds, (2, 2))
    cell_m = max(CELL_M, math.sqrt(np.prod(most - least) / MOST_CELLS))
    x, y = np.meshgrid(*map(np.arange, least + cell_m / 2, most + cell_m, (cell_m, cell_m)), indexing="ij")

    walls = single_parts(plan.shapes(Role.WALL))
    drawn = shapely.contains_xy(shapely.MultiPolygon(list(walls[shapely.area(walls) > 0])), x, y)
    drawn[_cells_along(outlines(walls), least, cell_m, x.shape)] = True
    is_open = shapely.contains_xy(area, x, y) & ~_without_clutter(drawn, SHORTEST_WALL_M / cell_m)
    is_open[_cells_along(shapely.get_parts(area.boundary), least, cell_m, x.shape)] = False

    from scipy import ndimage  # here, to spare a start without a model

    room, _ = ndimage.label(is_open)
    is_open &= np.bincount(room.ravel())[room] * cell_m**2 >= SMALLEST_ROOM_M2
    return OpenFloor.of(is_open, complex(*least), cell_m) if is_open.any() else None


def _cells_along(lines: Shapes, least: Floats, cell_m: float, shape: tuple[int, ...]) -> tuple[Indices, ...]:
    nearby = shapely.clip_by_rect(lines, *(least - cell_m), *(least + cell_m * np.array(shape)))
    points = shapely.get_coordinates(shapely.segmentize(nearby, cell_m / 8))
    cells = np.floor((points - least) / cell_m).astype(np.int64)
    return tuple(cells[((cells >= 0) & (cells < shape)).all(axis=1)].T)


def _without_clutter(drawn: Mask, least_cells_across: float) -> Mask:
    from scipy import ndimage

    piece, _ = ndimage.label(drawn, np.ones((3, 3)))
    across = [max(side.stop - side.start for side in box) for box in ndimage.find_objects(piece)]
    return np.asarray(np.array([0, *across])[piece] >= least_cells_across)
