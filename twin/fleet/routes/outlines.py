"""The exact edges that a robot keeps away from: those of the obstacles and of the building."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import shapely
from numpy.typing import NDArray
from shapely.geometry.base import BaseGeometry

from twin.fleet.routes.route import Point
from twin.plan.model import Plan

Floats = NDArray[np.float64]
Shapes = NDArray[np.object_]

ROUNDING_M = 1e-9


class Outlines:
    def __init__(self, plan: Plan) -> None:
        parts = single_parts(shapely.GeometryCollection([plan.obstacles, plan.footprint.boundary]))
        dimensions = shapely.get_dimensions(parts)
        is_dot = shapely.length(parts) == 0
        self.solids: Shapes = parts[(dimensions == 2) & ~is_dot]
        self.dots: Shapes = shapely.centroid(parts[is_dot])
        # Drawings hold many loose strokes that meet end to end; joined, they are far cheaper to grow.
        strokes = shapely.MultiLineString(list(parts[(dimensions == 1) & ~is_dot]))
        self.lines: Shapes = shapely.get_parts(shapely.line_merge(strokes))

    @cached_property
    def chains(self) -> Shapes:
        """Every line, and every ring of every solid."""
        return np.concatenate([self.lines, shapely.remove_repeated_points(shapely.get_rings(self.solids))])

    @cached_property
    def segments(self) -> Floats:
        """Shape (segments, 2 ends, 2). A dot is a segment of no length."""
        points, chain = shapely.get_coordinates(self.chains, return_index=True)
        joined = np.stack([points[:-1], points[1:]], axis=1)[chain[:-1] == chain[1:]]
        dots = shapely.get_coordinates(self.dots)
        return np.concatenate([joined, np.stack([dots, dots], axis=1)])

    @cached_property
    def tree(self) -> shapely.STRtree:
        """Finds rows of `segments`."""
        return shapely.STRtree(shapely.linestrings(self.segments))

    def is_clear(self, path: Sequence[Point], radius_m: float) -> bool:
        """Whether a robot on this path stays its radius away from every edge, and touches none."""
        reach_m = max(radius_m - ROUNDING_M, 0.0)
        return not len(self.tree.query(shapely.linestrings(path), predicate="dwithin", distance=reach_m))


def single_parts(geometry: BaseGeometry) -> Shapes:
    """The points, lines and polygons in a geometry, however deeply it nests them."""
    parts: Shapes = shapely.get_parts(geometry)
    while (shapely.get_type_id(parts) >= shapely.GeometryType.MULTIPOINT).any():
        parts = shapely.get_parts(parts)
    return parts[~shapely.is_empty(parts)]
