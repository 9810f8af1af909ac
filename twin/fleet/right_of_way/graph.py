"""Places joined by short straight drives, and distances over them with tolls for what is in the way."""

from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from twin.fleet.right_of_way.nearness import (
    Buckets,
    Spots,
    add,
    approaches,
    come_near,
    first_entry,
    passes,
    squared,
)
from twin.fleet.routes import Point
from twin.fleet.routes.mesh import NONE, Records
from twin.fleet.routes.outlines import Floats

EDGE = np.dtype([("to", "i4"), ("next", "i4"), ("length_m", "f4"), ("toll_m", "f4")])
"""Edges come in pairs: `edge ^ 1` is the way back."""
DISC = np.dtype([("centre", "c16"), ("radius_m", "f8"), ("toll_m", "f8")])
LINKS = 6
END_LINKS = 40
"""The most edges that join a point of a route to the roadmap: along it, and at either end."""


class Walls(NamedTuple):
    pieces: Spots
    """Shape (pieces, 2 ends)."""
    buckets: Buckets


class Graph(NamedTuple):
    """The roadmap's nodes, sorted by x, and after them those of the one route that is laid over it."""

    points: Spots
    first_edge: NDArray[np.int32]
    edges: Records
    xs: Floats
    """Of the roadmap's own nodes."""
    reach_m: float
    """The longest edge."""


@njit(cache=True, nogil=True)
def list_walls(walls: Walls) -> None:
    for piece in range(len(walls.pieces)):
        add(walls.buckets, piece, walls.pieces[piece, 0], walls.pieces[piece, 1], 0.0)


@njit(cache=True, nogil=True)
def is_clear(walls: Walls, start: complex, end: complex) -> bool:
    pieces, entries = walls.pieces, walls.buckets.entries
    entry = first_entry(walls.buckets, start, end)
    while entry != NONE:
        piece, entry = entries[entry].item, entries[entry].next
        if come_near(start, end, pieces[piece, 0], pieces[piece, 1], walls.buckets.near_m):
            return False
    return True


@njit(cache=True, nogil=True)
def _join(graph: Graph, edge: int, a: int, b: int) -> int:
    for start, end in ((a, b), (b, a)):
        new = graph.edges[edge]
        new.to, new.next, new.toll_m = end, graph.first_edge[start], 0.0
        new.length_m = abs(graph.points[a] - graph.points[b])
        graph.first_edge[start] = edge
        edge += 1
    return edge


@njit(cache=True, nogil=True)
def join_clear(graph: Graph, walls: Walls, pairs: NDArray[np.int64]) -> int:
    """Makes an edge of each pair of nodes with no wall between them, and counts the edges."""
    edges = 0
    for pair in range(len(pairs)):
        a, b = pairs[pair, 0], pairs[pair, 1]
        if is_clear(walls, graph.points[a], graph.points[b]):
            edges = _join(graph, edges, a, b)
    return edges


@njit(cache=True, nogil=True)
def _strip(xs: Floats, x: float, reach_m: float) -> tuple[int, int]:
    return int(np.searchsorted(xs, x - reach_m)), int(np.searchsorted(xs, x + reach_m))


@njit(cache=True, nogil=True)
def lay_route(graph: Graph, walls: Walls, edge: int, link_m: float) -> None:
    """Joins the nodes after the roadmap's own to each other, and to those around them, from `edge` on."""
    points = graph.points
    for node in range(len(graph.xs), len(points)):
        if node > len(graph.xs):
            edge = _join(graph, edge, node - 1, node)
        is_end = node <= len(graph.xs) + 1 or node >= len(points) - 2
        stop = edge + 2 * (END_LINKS if is_end else LINKS)
        first, last = _strip(graph.xs, points[node].real, link_m)
        for other in range(first, last):
            is_near = edge < stop and squared(points[other] - points[node]) < link_m**2
            if is_near and is_clear(walls, points[node], points[other]):
                edge = _join(graph, edge, node, other)


@njit(cache=True, nogil=True)
def charge(graph: Graph, discs: Records, share: float) -> None:
    """Sets the toll of each edge that approaches a disc to this share of the disc's. At 0, takes it off."""
    points, edges = graph.points, graph.edges
    for disc in discs:
        reach_m = disc.radius_m + graph.reach_m
        for first, last in (_strip(graph.xs, disc.centre.real, reach_m), (len(graph.xs), len(points))):
            for node in range(first, last):
                edge = graph.first_edge[node] if squared(points[node] - disc.centre) < reach_m**2 else NONE
                while edge != NONE:
                    if approaches(points[node], points[edges[edge].to], disc.centre, disc.radius_m):
                        edges[edge].toll_m = share * max(edges[edge].toll_m, disc.toll_m)
                    edge = edges[edge].next


@njit(cache=True, nogil=True)
def first_approach(route: Spots, discs: Records) -> NDArray[np.int64]:
    """For each disc, the first piece of the route that approaches it, or NONE."""
    found = np.full(len(discs), NONE)
    for disc in range(len(discs)):
        for piece in range(len(route) - 1):
            if approaches(route[piece], route[piece + 1], discs[disc].centre, discs[disc].radius_m):
                found[disc] = piece
                break
    return found


def would_bar(point: Point, route: Spots, near_m: float) -> bool:
    return bool(first_approach(route, np.array([(complex(*point), near_m, 0)], DISC))[0] != NONE)


@njit(cache=True, nogil=True)
def surcharge(
    graph: Graph, scores_m: Floats, starts: Spots, ends: Spots, near_m: float, extra_m: float
) -> None:
    """Adds to the score of each of the roadmap's nodes, once for each of these pieces that it is near."""
    for piece in range(len(starts)):
        first, last = _strip(graph.xs, starts[piece].real, near_m + abs(ends[piece] - starts[piece]))
        for node in range(first, last):
            if passes(starts[piece], ends[piece], graph.points[node], near_m):
                scores_m[node] += extra_m


@njit(cache=True, nogil=True)
def bottlenecks(graph: Graph, near_m: float) -> NDArray[np.bool_]:
    """Whether a robot that stood on each node would part some of the ways out of the floor around it."""
    count = len(graph.points)
    cuts, queue, marks = np.zeros(count, np.bool_), np.empty(count, np.int64), np.full(count, NONE)
    for centre in range(count):
        spot, around_m = graph.points[centre], near_m + 1.3 * graph.reach_m
        ways_out, one = _flood(graph, queue, marks, centre, 2 * centre, spot, 0.0, around_m)
        still_joined, _ = _flood(graph, queue, marks, one, 2 * centre + 1, spot, near_m, around_m)
        cuts[centre] = still_joined < ways_out
    return cuts


@njit(cache=True, nogil=True)
def _flood(
    graph: Graph,
    queue: NDArray[np.int64],
    marks: NDArray[np.int64],
    source: int,
    mark: int,
    centre: complex,
    inner_m: float,
    outer_m: float,
) -> tuple[int, int]:
    """Marks what can be reached within a ring. Returns how many nodes lead out of it, and one that does."""
    points, edges = graph.points, graph.edges
    queue[0], marks[source], done, count, ways_out = source, mark, 0, 1, 0
    while done < count:
        node, done = queue[done], done + 1
        edge, is_way_out = graph.first_edge[node], False
        while edge != NONE:
            to, edge = edges[edge].to, edges[edge].next
            if squared(points[to] - centre) > outer_m**2:
                is_way_out, source = True, node
            elif marks[to] != mark and not passes(points[node], points[to], centre, inner_m):
                queue[count], marks[to], count = to, mark, count + 1
        ways_out += is_way_out
    return ways_out, source
