"""Measures and operations on whole arrays of shapely geometries."""

import numpy as np
import shapely
from numpy.typing import NDArray
from shapely.geometry.base import BaseGeometry

Shapes = NDArray[np.object_]
Mask = NDArray[np.bool_]
Floats = NDArray[np.float64]


def extents(shapes: Shapes) -> Floats:
    """The longer side of each shape's bounding box."""
    bounds = shapely.bounds(shapes)
    longer: Floats = (bounds[:, 2:] - bounds[:, :2]).max(axis=1)
    return longer


def polygons_of(geometry: BaseGeometry) -> Shapes:
    parts = shapely.get_parts(shapely.get_parts(geometry))
    polygons: Shapes = parts[shapely.area(parts) > 0]
    return polygons


def outlines(shapes: Shapes) -> Shapes:
    """Lines as they are, and the borders of filled shapes."""
    filled = shapely.get_dimensions(shapes) == 2
    lines = shapes.copy()
    lines[filled] = shapely.boundary(shapes[filled])
    return lines


def segments(shapes: Shapes) -> tuple[Floats, NDArray[np.intp]]:
    """Every straight piece as (segment, end, xy), and the index of the shape that it belongs to."""
    lines, owners = shapely.get_parts(outlines(shapes), return_index=True)
    points, line = shapely.get_coordinates(lines, return_index=True)
    joined = (line[:-1] == line[1:]) & (points[:-1] != points[1:]).any(axis=1)
    return np.stack([points[:-1], points[1:]], axis=1)[joined], owners[line[:-1][joined]]


def without_holes(geometry: BaseGeometry) -> BaseGeometry:
    return shapely.union_all(shapely.polygons(shapely.get_exterior_ring(polygons_of(geometry))))


def faces(shapes: Shapes) -> Shapes:
    """The areas that lines in metres enclose, with ends less than a millimetre apart joined."""
    noded = shapely.union_all(outlines(shapes), grid_size=0.001)
    return polygons_of(shapely.polygonize([noded]))


def share_along(line: BaseGeometry, others: shapely.STRtree, reach: float) -> float:
    """How much of a line runs within reach of the other shapes, from 0 to 1."""
    probes = shapely.line_interpolate_point(line, np.linspace(0, 1, 100, endpoint=False), normalized=True)
    near, _ = others.query(probes, "dwithin", distance=reach)
    return len(np.unique(near)) / len(probes)
