"""The places where robots can pass and wait: a lattice, and the rim of the free space.

The rim leads through every door and round every corner, however they lie to the lattice.
"""

import math

import numpy as np
import shapely
from numpy.typing import NDArray
from scipy.spatial import KDTree

from twin.fleet.right_of_way.graph import (
    EDGE,
    END_LINKS,
    LINKS,
    Graph,
    Walls,
    bottlenecks,
    join_clear,
    lay_route,
    list_walls,
)
from twin.fleet.right_of_way.nearness import Spots, in_pieces, new_buckets
from twin.fleet.routes import RouteMap
from twin.fleet.routes.free_space import fits_one_cell
from twin.fleet.routes.mesh import NONE
from twin.fleet.routes.outlines import Outlines

GAP_M = 0.25
"""Kept between two robots, for the error in their positions."""
PIECE_M = 1.0
"""Straight drives are released in pieces no longer than this."""
AMPLE_NODES = 3_000
MOST_NODES = 50_000
"""Of the lattice. Larger floors get a coarser one."""
USUAL_ROUTE_POINTS = 2_000
DIAGONAL = 1.42
ROUNDING_M = 1e-7


class Scale:
    """The distances that follow from the size of the robot and of the floor."""

    def __init__(self, routes: RouteMap) -> None:
        self.spacing_m = 2 * routes.radius_m + GAP_M
        """Between the centres of two robots."""
        area_m2, cell_m = routes.free_space.area, routes.plan.cell_m or math.inf
        finest_m = math.sqrt(max(area_m2, routes.plan.width_m * routes.plan.height_m / 20) / MOST_NODES)
        self.on_cells = (
            fits_one_cell(routes.plan, routes.radius_m) and finest_m <= cell_m <= 2 * self.spacing_m
        )
        lane_m = 1.02 * self.spacing_m
        fitted_m = lane_m / 2 if area_m2 < AMPLE_NODES * (lane_m / 2) ** 2 else max(lane_m, finest_m)
        self.pitch_m = cell_m if self.on_cells else max(fitted_m, finest_m)
        self.longest_m = max(DIAGONAL * self.pitch_m, 1.01 * PIECE_M)
        """Of any leg or edge."""


class Roadmap:
    def __init__(self, routes: RouteMap, scale: Scale) -> None:
        self._link_m = DIAGONAL * scale.pitch_m
        self.walls = _walls(routes, scale)
        points, pairs = _nodes(routes, scale)
        self._graph = Graph(
            points,
            np.full(len(points), NONE, np.int32),
            np.empty(2 * len(pairs) + _room_for(USUAL_ROUTE_POINTS), EDGE),
            points.real.copy(),
            scale.longest_m,
        )
        self._edge_count = join_clear(self._graph, self.walls, pairs)
        self._edges = self._graph.edges
        self.points = points
        self.is_bottleneck = bottlenecks(self._graph, scale.spacing_m)

    def with_route(self, route: Spots) -> Graph:
        """The route's points follow the roadmap's nodes. Valid until the next call, which reuses edges."""
        needed = self._edge_count + _room_for(len(route))
        if needed > len(self._edges):
            self._edges = np.concatenate([self._edges, np.empty(2 * (needed - self._edge_count), EDGE)])
        graph = self._graph._replace(
            points=np.concatenate([self.points, route]),
            first_edge=np.concatenate([self._graph.first_edge, np.full(len(route), NONE, np.int32)]),
            edges=self._edges,
        )
        lay_route(graph, self.walls, self._edge_count, self._link_m)
        return graph


def _room_for(route_points: int) -> int:
    return 2 * ((LINKS + 1) * route_points + 4 * END_LINKS)


def _walls(routes: RouteMap, scale: Scale) -> Walls:
    ends = Outlines(routes.plan).segments @ np.array([1, 1j])
    counts = np.floor(np.abs(ends[:, 1] - ends[:, 0]) / scale.longest_m).astype(np.intp) + 1
    wall = np.repeat(np.arange(len(ends)), counts)
    piece = np.arange(len(wall)) - (np.cumsum(counts) - counts)[wall]
    shares = np.column_stack([piece, piece + 1]) / counts[wall, None]
    pieces = ends[wall, :1] + shares * (ends[wall, 1:] - ends[wall, :1])
    near_m = max(routes.radius_m - ROUNDING_M, ROUNDING_M)
    walls = Walls(pieces, new_buckets(len(pieces), near_m, scale.longest_m))
    list_walls(walls)
    return walls


def _nodes(routes: RouteMap, scale: Scale) -> tuple[Spots, NDArray[np.int64]]:
    """The nodes, sorted by x, and the pairs of them that are near enough for an edge."""
    left, bottom, right, top = routes.plan.bounds
    pitch_m = scale.pitch_m
    x, y = np.meshgrid(
        np.arange(left + pitch_m / 2, right, pitch_m), np.arange(bottom + pitch_m / 2, top, pitch_m)
    )
    # A copy, because preparing changes a geometry that other threads may be reading.
    space = shapely.from_wkb(routes.free_space.wkb)
    shapely.prepare(space)
    lattice = (x + 1j * y)[shapely.contains_xy(space, x, y)]
    rim, ring = in_pieces([] if scale.on_cells else shapely.get_rings(shapely.get_parts(space)), pitch_m)
    points = np.concatenate([rim, lattice])

    # A finely drawn curve has many points in one place, and only one of them needs edges to the rest.
    spaced = np.unique(np.round(rim * 2 / pitch_m), return_index=True)[1]
    linked = np.concatenate([spaced, np.arange(len(rim), len(points))])
    tree = KDTree(np.column_stack([points.real, points.imag])[linked])
    across = linked[tree.query_pairs(DIAGONAL * pitch_m, output_type="ndarray")]
    along = np.flatnonzero(ring[:-1] == ring[1:])[:, None] + (0, 1)

    points, renumbered = np.unique(points, return_inverse=True)
    pairs = np.sort(renumbered[np.concatenate([across, along])], axis=1).astype(np.int64)
    codes = np.unique((pairs[:, 0] * len(points) + pairs[:, 1])[pairs[:, 0] != pairs[:, 1]])
    return points, np.column_stack(np.divmod(codes, max(len(points), 1)))
