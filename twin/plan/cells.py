"""Turns a grid of blocked cells into polygons that cover exactly those cells."""

import numpy as np
import shapely
from numpy.typing import NDArray

from twin.errors import InputError

MAX_EDGES = 1_000_000


def cell_polygons(blocked: NDArray[np.bool_]) -> shapely.MultiPolygon:
    """Row 0 is the top row, as in a picture. A cell is 1 × 1, and (0, 0) is the bottom-left corner."""
    upright = blocked[::-1]
    level, plumb = _sides(upright), _sides(upright.T)
    if (count := _edge_count(level) + _edge_count(plumb)) > MAX_EDGES:
        raise InputError(
            f"its obstacles have {count:,} edges, and the limit is {MAX_EDGES:,}. "
            "Remove the speckle or lower the resolution."
        )
    edges = np.concatenate([_level_edges(level), _level_edges(plumb)[..., ::-1]])
    faces = shapely.get_parts(shapely.polygonize(shapely.linestrings(edges)))
    columns, rows = shapely.get_coordinates(shapely.point_on_surface(faces)).astype(int).T
    return shapely.MultiPolygon(list(faces[upright[rows, columns]]))


def _sides(blocked: NDArray[np.bool_]) -> NDArray[np.int8]:
    """Between each two rows, 1 where only the upper cell is blocked, and -1 where only the lower is."""
    return np.asarray(np.diff(np.pad(blocked, 1).astype(np.int8), axis=0), np.int8)


def _edge_count(side: NDArray[np.int8]) -> int:
    return int(np.count_nonzero((side[:, 1:] != side[:, :-1]) & (side[:, 1:] != 0)))


def _level_edges(side: NDArray[np.int8]) -> NDArray[np.float64]:
    """The straight borders between rows, as (edge, end, xy).

    An edge ends where its blocked side changes, so cells that touch at a corner share a node there.
    """
    ys, xs = np.nonzero(np.diff(side, axis=1))
    corners = np.column_stack([xs, ys]).astype(float)
    starts = np.flatnonzero(side[ys, xs + 1])
    return np.stack([corners[starts], corners[starts + 1]], axis=1)
