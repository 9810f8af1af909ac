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


def largest(shapes: Shapes, count: int) -> Shapes:
    chosen: Shapes = shapes[np.argsort(-extents(shapes), kind="stable")[:count]]
    return chosen


def single_parts(geometry: BaseGeometry | Shapes) -> Shapes:
    """The points, lines and polygons in a geometry, however deeply it nests them."""
    parts: Shapes = shapely.get_parts(geometry)
    while (shapely.get_type_id(parts) >= shapely.GeometryType.MULTIPOINT).any():
        parts = shapely.get_parts(parts)
    return np.asarray(parts[~shapely.is_empty(parts)])


def polygons_of(geometry: BaseGeometry) -> Shapes:
    parts = single_parts(geometry)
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
    shares = np.linspace(0, 1, int(np.clip(5 * line.length, 100, 1000)), endpoint=False)
    probes = shapely.line_interpolate_point(line, shares, normalized=True)
    near, _ = others.query(probes, "dwithin", distance=reach)
    return len(np.unique(near)) / len(probes)


def touch_any(shapes: Shapes, others: Shapes, reach: float) -> Mask:
    _, near = shapely.STRtree(shapes).query(others, "dwithin", distance=reach)
    return np.isin(np.arange(len(shapes)), near)


def bounded_areas(shapes: Shapes) -> Shapes:
    """The area inside each closed line or fill, and an empty polygon for each open line."""
    areas = np.full(len(shapes), shapely.Polygon(), dtype=object)
    filled = shapely.area(shapes) > 0
    closed = shapely.is_closed(shapes) & (shapely.get_num_points(shapes) > 3)
    points, ring = shapely.get_coordinates(shapes[closed], return_index=True)
    if closed.any():
        inside = shapely.polygons(shapely.linearrings(points, indices=ring))
        areas[closed] = shapely.make_valid(inside, method="structure", keep_collapsed=False)
    areas[filled] = shapes[filled]
    return areas


def gaps_to_parallels(shapes: Shapes) -> tuple[Floats, Floats]:
    """For the longest straight pieces: the gap to the nearest parallel one, or infinity, and their length."""
    ends, _ = segments(shapes)
    points = ends @ np.array([1, 1j])
    start, end = points[np.argsort(-np.abs(points[:, 1] - points[:, 0]))[:2000]].T
    lengths = np.abs(end - start)[:200]
    # Every piece as seen from the middle of each long one, with that one along the real axis.
    middle, heading = (start + end)[:200, None] / 2, (end - start)[:200, None] / lengths[:, None]
    first, last = (start - middle) / heading, (end - middle) / heading
    abreast = (first.real * last.real < 0) & (np.abs((last - first).imag) < 0.01 * np.abs(last - first))
    gaps = np.abs((first + last).imag / 2)
    return gaps.min(axis=1, initial=np.inf, where=abreast & (gaps > 1e-4 * lengths[:, None])), lengths


def double_line_share(shapes: Shapes) -> float:
    """How much of the length, in metres, has a parallel at the distance of a wall's other face."""
    gaps_m, lengths_m = gaps_to_parallels(shapes)
    return float(lengths_m[gaps_m <= 0.6].sum() / max(lengths_m.sum(), 1e-9))
