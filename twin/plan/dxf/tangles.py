"""Refuses long lines that cross so often that no walls would. Each crossing costs the later steps time.

Short lines do not count, as a hatch is made of them, and a grid of tiles is allowed far more than a tangle.
"""

from collections import Counter

import numpy as np
import shapely

from twin.errors import InputError
from twin.plan.dxf.strokes import Strokes
from twin.plan.dxf.yardsticks import size_without_strays
from twin.plan.shapes import segments

MAX_CROSSINGS = 500_000
MAX_SLANTING_CROSSINGS = 50_000
LONG_SHARE = 0.05
"""Of the building's size, so that a wrong unit changes nothing."""
PROBES = 200
"""The count is estimated from about this many of the lines."""


def require_untangled(strokes: Strokes) -> None:
    if not len(strokes):
        return
    ends, owners = segments(strokes.shapes)
    spans = (ends[:, 1] - ends[:, 0]) @ np.array([1, 1j])
    rows = np.flatnonzero(np.abs(spans) > LONG_SHARE * size_without_strays(strokes.shapes))
    rows = rows[np.unique(ends[rows], axis=0, return_index=True)[1]]  # a copy of a line adds no work
    tree = shapely.STRtree(shapely.linestrings(ends[rows]))
    stride = 1 + len(rows) // PROBES
    by_layer, slanting = Counter[str](), 0
    for row, line in zip(rows[::stride], tree.geometries[::stride], strict=True):
        turns_rad = np.angle(spans[rows[tree.query(line, "crosses")]] / spans[row])
        by_layer[strokes.layers[owners[row]]] += stride * len(turns_rad)
        slanting += stride * int(np.sum(np.abs(np.sin(2 * turns_rad)) > 0.02))
        # Each crossing is met from both of its lines.
        if by_layer.total() > 2 * MAX_CROSSINGS or slanting > 2 * MAX_SLANTING_CROSSINGS:
            layer = by_layer.most_common(1)[0][0]
            raise InputError(
                f"its long lines, chiefly on the layer '{layer}', cross too often to be walls: the limit is "
                f"{MAX_CROSSINGS:,} times, or {MAX_SLANTING_CROSSINGS:,} at a slant. Delete them, or give "
                "that layer the role drawing or equipment."
            )
