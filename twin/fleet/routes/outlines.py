"""The exact edges that a robot keeps away from: those of the obstacles and of the building."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import shapely
from numpy.typing import NDArray

from twin.fleet.routes.route import Point
from twin.plan.model import Plan
from twin.plan.shapes import single_parts

Floats = NDArray[np.float64]
Shapes = NDArray[np.object_]

ROUNDING_M = 1e-9


class Outlines:
    def __init__(self, plan: Plan) -> None:
        parts = single_parts(shapely.GeometryCollection([plan.obstacles, plan.footprint.boundary]))
        parts = single_parts(shapely.make_valid(parts))
        is_stroke = shapely.get_dimensions(parts) == 1
        # Drawings hold many loose strokes that meet end to end; joined, they are far cheaper to grow.
        lines = shapely.get_parts(shapely.line_merge(shapely.MultiLineString(list(parts[is_stroke]))))
        self.shapes: Shapes = np.concatenate([parts[~is_stroke], lines])
        """Single polygons, lines and dots."""

    @cached_property
    def chains(self) -> Shapes:
        return chains_of(self.shapes)

    @cached_property
    def segments(self) -> Floats:
        return segments_of(self.chains)

    @cached_property
    def tree(self) -> shapely.STRtree:
        """Finds rows of `segments`."""
        return shapely.STRtree(shapely.linestrings(self.segments))

    def is_clear(self, path: Sequence[Point], radius_m: float) -> bool:
        """Whether a robot on this path stays its radius away from every edge, and touches none."""
        reach_m = max(radius_m - ROUNDING_M, 0.0)
        return not len(self.tree.query(shapely.linestrings(path), predicate="dwithin", distance=reach_m))


def chains_of(shapes: Shapes) -> Shapes:
    """The dots and lines, and every ring of every polygon."""
    chains = np.concatenate([shapes[shapely.get_dimensions(shapes) < 2], shapely.get_rings(shapes)])
    return np.asarray(shapely.remove_repeated_points(chains))


def segments_of(chains: Shapes) -> Floats:
    """Shape (segments, 2 ends, 2). A dot is a segment of no length."""
    points, chain = shapely.get_coordinates(chains, return_index=True)
    joined = np.stack([points[:-1], points[1:]], axis=1)[chain[:-1] == chain[1:]]
    dots = points[np.bincount(chain)[chain] == 1]
    return np.concatenate([joined, np.stack([dots, dots], axis=1)])
