"""The free space as triangles that know their neighbours, and the corners that a route can bend round.

Triangle t owns the half-edges 3t, 3t + 1 and 3t + 2, which run anticlockwise, so floor is always on the
left of a half-edge (de Berg et al., Computational Geometry, section 2.2).
"""

import math
from typing import Any, NamedTuple

import numpy as np
import shapely
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from shapely.geometry.base import BaseGeometry

from twin.fleet.routes.outlines import Floats, Shapes

Records = NDArray[Any]
Indices = NDArray[np.int32]

NONE = -1
STRAIGHT_RAD = 1e-9
"""Directions that differ by less are the same direction."""
POINTS_PER_TILE = 1500

HALF_EDGE = np.dtype(
    [
        ("x", "f8"),  # where it begins
        ("y", "f8"),
        ("twin", "i4"),  # the same edge in the next triangle, or NONE along a wall
        ("corner", "i4"),  # the corner at which it begins, or NONE
    ]
)
CORNER = np.dtype(
    [
        ("x", "f8"),
        ("y", "f8"),
        ("in_x", "f8"),  # unit vector of the wall that arrives here, with the floor on its left
        ("in_y", "f8"),
        ("out_x", "f8"),  # unit vector of the wall that leaves
        ("out_y", "f8"),
        ("wall", "i8"),  # the half-edge of the wall that leaves
    ]
)


class Mesh(NamedTuple):
    edges: Records
    corners: Records
    rooms: Indices
    """For each triangle, the number of the connected area that it lies in."""


def triangulate(free_space: BaseGeometry) -> Floats:
    """Shape (triangles, 3, 2), anticlockwise."""
    rings = shapely.get_coordinates(shapely.constrained_delaunay_triangles(_tiles(free_space)))
    triangles: Floats = rings.reshape(-1, 4, 2)[:, :3]
    clockwise = areas_m2(triangles) < 0
    triangles[clockwise] = triangles[clockwise, ::-1]
    return triangles


def areas_m2(triangles: Floats) -> Floats:
    """Negative for a clockwise triangle."""
    return cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0]) / 2


def cross(first: Floats, second: Floats) -> Floats:
    return first[:, 0] * second[:, 1] - first[:, 1] * second[:, 0]


def unit(vectors: Floats) -> Floats:
    directions: Floats = vectors / np.hypot(vectors[:, 0], vectors[:, 1])[:, None]
    return directions


def connect(triangles: Floats) -> Mesh:
    points = triangles.reshape(-1, 2)
    edges = np.zeros(len(points), HALF_EDGE)
    edges["x"], edges["y"] = points.T
    edges["twin"] = _twins(points)
    corners, edges["corner"] = _corners(points, edges["twin"])

    inner = np.flatnonzero(edges["twin"] != NONE)
    neighbours = (inner // 3, edges["twin"][inner] // 3)
    graph = coo_array((np.ones(len(inner), bool), neighbours), shape=(len(triangles), len(triangles)))
    return Mesh(edges, corners, connected_components(graph, directed=False)[1])


def _tiles(free_space: BaseGeometry) -> Shapes:
    """Cuts the space along a grid, because GEOS takes quadratic time to triangulate one large polygon."""
    points = shapely.get_coordinates(free_space)
    tiles_across = math.isqrt(len(points) // POINTS_PER_TILE)
    if tiles_across < 2:
        return np.asarray(shapely.get_parts(free_space))

    # The odd offsets keep the cuts, and the points where they cross, off every line that a plan is drawn on.
    shares = np.arange(1, tiles_across) / tiles_across
    offsets_m = np.random.default_rng(0).uniform(0.01, 0.04, (len(shares), 2))
    cuts_x, cuts_y = (np.quantile(points, shares, axis=0) + offsets_m).T
    left, bottom, right, top = np.add(free_space.bounds, (-1, -1, 1, 1))
    cuts = [[(x, bottom), (x, top)] for x in cuts_x] + [[(left, y), (right, y)] for y in cuts_y]

    # Noding all lines at once gives neighbouring tiles exactly the same points along their border.
    lines = shapely.union(free_space.boundary, shapely.MultiLineString(cuts))
    faces: Shapes = shapely.get_parts(shapely.polygonize([lines]))
    inner_points = shapely.STRtree(shapely.point_on_surface(faces))
    return np.asarray(faces[inner_points.query(shapely.get_parts(free_space), predicate="contains")[1]])


def _following(edges: NDArray[np.intp]) -> NDArray[np.intp]:
    return edges - edges % 3 + (edges + 1) % 3


def _twins(points: Floats) -> NDArray[np.intp]:
    begins = np.unique(points[:, 0] + 1j * points[:, 1], return_inverse=True)[1]
    ends = begins[_following(np.arange(len(points)))]
    keys = np.minimum(begins, ends) * len(points) + np.maximum(begins, ends)
    order = np.argsort(keys)
    paired = np.flatnonzero(np.diff(keys[order]) == 0)
    twins = np.full(len(points), NONE)
    twins[order[paired]], twins[order[paired + 1]] = order[paired + 1], order[paired]
    return twins


def _corners(points: Floats, twins: Indices) -> tuple[Records, NDArray[np.intp]]:
    """The corners that jut into the floor or are flat, and for each half-edge the one that it begins at."""
    leaving = np.flatnonzero(twins == NONE)
    arriving = np.empty_like(leaving)
    wall_of_edge = np.full(len(points), NONE)
    # Swing round the first point of every wall at once, a triangle a step, until another wall is met.
    walls, spokes = np.arange(len(leaving)), leaving
    while len(walls):
        wall_of_edge[spokes] = walls
        arriving[walls] = _following(_following(spokes))
        spokes = twins[arriving[walls]].astype(np.intp)
        walls, spokes = walls[spokes != NONE], spokes[spokes != NONE]

    inward = unit(points[leaving] - points[arriving])
    outward = unit(points[_following(leaving)] - points[leaving])
    juts = (cross(inward, outward) <= 0) | (np.abs(outward - inward).max(axis=1) <= STRAIGHT_RAD)
    corners = np.zeros(juts.sum(), CORNER)
    corners["x"], corners["y"] = points[leaving[juts]].T
    corners["in_x"], corners["in_y"] = inward[juts].T
    corners["out_x"], corners["out_y"] = outward[juts].T
    corners["wall"] = leaving[juts]
    corner_of_wall = np.where(juts, np.cumsum(juts) - 1, NONE)
    return corners, np.where(wall_of_edge == NONE, NONE, corner_of_wall[wall_of_edge])
