"""Turns a grid of blocked cells into polygons that cover exactly those cells."""

import numpy as np
import shapely
from numpy.typing import NDArray

from twin.errors import InputError

MAX_EDGES = 1_000_000


def cell_polygons(blocked: NDArray[np.bool_]) -> shapely.MultiPolygon:
    """Row 0 is the top row, as in a picture. A cell is 1 × 1, and (0, 0) is the bottom-left corner."""
    upright = blocked[::-1]
    edges = np.concatenate([_level_edges(upright), _level_edges(upright.T)[..., ::-1]])
    if len(edges) > MAX_EDGES:
        raise InputError(
            f"its obstacles have {len(edges):,} edges, and the limit is {MAX_EDGES:,}. "
            "Remove the speckle or lower the resolution."
        )
    faces = shapely.get_parts(shapely.polygonize(shapely.linestrings(edges)))
    columns, rows = shapely.get_coordinates(shapely.point_on_surface(faces)).astype(int).T
    return shapely.MultiPolygon(list(faces[upright[rows, columns]]))


def _level_edges(blocked: NDArray[np.bool_]) -> NDArray[np.float64]:
    """The straight borders between rows, as (edge, end, xy).

    An edge ends where its blocked side changes, so cells that touch at a corner share a node there.
    """
    side = np.diff(np.pad(blocked, 1).astype(np.int8), axis=0)
    ys, xs = np.nonzero(np.diff(side, axis=1))
    corners = np.column_stack([xs, ys]).astype(float)
    starts = np.flatnonzero(side[ys, xs + 1])
    return np.stack([corners[starts], corners[starts + 1]], axis=1)
