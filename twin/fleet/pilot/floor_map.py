"""A plan as the grids that a pilot steers by. Each is made once, and kept for as long as its plan is."""

import math
import threading
import weakref

import numpy as np
import shapely
from numpy.typing import NDArray
from scipy import ndimage

from models.driving.clearance import Clearance, Floats, clearance_of
from twin.plan.model import Plan
from twin.plan.shapes import polygons_of, segments, single_parts

FINEST_CELL_M = 0.04
MOST_CELLS = 4_000_000
"""Beyond 6,400 m², cells grow instead."""
RIM_M = 0.5
SAMPLES_AT_ONCE = 1_000_000

_made: dict[tuple[int, bool], Clearance] = {}
_making = threading.Lock()


def clearance_of_plan(plan: Plan) -> Clearance:
    """Where a robot may drive: the outdoors is an obstacle too. Each grows by up to one cell."""
    return _kept(plan, indoors_only=True)


def solids_of_plan(plan: Plan) -> Clearance:
    """What a scanner sees: it looks out through the gaps in an outer wall."""
    return _kept(plan, indoors_only=False)


def _kept(plan: Plan, indoors_only: bool) -> Clearance:
    key = id(plan), indoors_only
    if key not in _made:
        with _making:
            if key not in _made:
                _made[key] = _draw(plan, indoors_only)
                weakref.finalize(plan, _made.pop, key)
    return _made[key]


def _draw(plan: Plan, indoors_only: bool) -> Clearance:
    least, most = np.reshape(plan.bounds, (2, 2)) + np.array([[-RIM_M], [RIM_M]])
    size_m = most - least
    cell_m = max(FINEST_CELL_M, math.sqrt(size_m.prod() / MOST_CELLS), 2 * size_m.max() / MOST_CELLS)
    columns, rows = np.ceil(size_m / cell_m).astype(int)
    edged = single_parts(np.array([plan.obstacles, *[plan.footprint] * indoors_only]))
    dots = shapely.get_coordinates(edged[shapely.get_dimensions(edged) == 0])
    strokes = shapely.clip_by_rect(shapely.linestrings(segments(edged)[0]), *least, *most)
    ends = np.concatenate([segments(single_parts(strokes))[0], np.stack([dots, dots], axis=1)])
    blocked = _cells_along((ends - least) / cell_m, rows, columns)

    # The edges part the other cells into regions, so one cell of each tells whether it is all solid.
    region, count = ndimage.label(~blocked)
    a_cell_of = np.zeros(count + 1, np.int64)
    a_cell_of[region.ravel()] = np.arange(region.size)
    probes = shapely.points(least + (np.column_stack(np.divmod(a_cell_of, columns)[::-1]) + 0.5) * cell_m)
    solid = ~shapely.contains(plan.footprint, probes) if indoors_only else np.zeros(len(probes), bool)
    solid[shapely.STRtree(probes).query(polygons_of(plan.obstacles), "contains")[1]] = True
    return clearance_of(blocked | solid[region], least[0], least[1], cell_m)


def _cells_along(ends: Floats, rows: int, columns: int) -> NDArray[np.bool_]:
    """`ends` is (segments, 2, xy), in cells."""
    crossed = np.zeros((rows, columns), bool)
    samples = (2 * np.linalg.norm(ends[:, 1] - ends[:, 0], axis=1)).astype(int) + 2
    for batch in np.array_split(np.arange(len(ends)), 1 + samples.sum() // SAMPLES_AT_ONCE):
        counts = samples[batch]
        segment = np.repeat(batch, counts)
        share = (np.arange(len(segment)) - np.repeat(counts.cumsum() - counts, counts)) / (
            samples[segment] - 1
        )
        points = ends[segment, 0] + share[:, None] * (ends[segment, 1] - ends[segment, 0])
        column, row = points[((points >= 0) & (points < (columns, rows))).all(axis=1)].astype(int).T
        crossed[row, column] = True
    return crossed
