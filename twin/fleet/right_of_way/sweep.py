"""Metres and tolls between one node and those around it, worked out in bounded slices."""

import math
from typing import NamedTuple

import numpy as np
from numba import njit

from twin.fleet.right_of_way.graph import Graph
from twin.fleet.right_of_way.nearness import Spots, squared
from twin.fleet.routes.frontier import ENTRY, drop_first, lift
from twin.fleet.routes.mesh import NONE, Indices, Records
from twin.fleet.routes.outlines import Floats

SLICE_NODES = 8_000
SETTLED = -2


class Sweep(NamedTuple):
    costs_m: Floats
    toward: Indices
    """The next node on the way to the source."""
    heap: Records
    slots: Indices
    """Each node's place in the heap. The last number is the size of the heap."""


def new_sweep(graph: Graph, source: int) -> Sweep:
    nodes = len(graph.points)
    toward, slots = np.full(nodes, NONE, np.int32), np.full(nodes + 1, NONE, np.int32)
    sweep = Sweep(np.full(nodes, math.inf), toward, np.empty(nodes, ENTRY), slots)
    sweep.costs_m[source], sweep.heap[0], slots[-1] = 0.0, (0.0, source), 1
    return sweep


@njit(cache=True, nogil=True)
def spread(graph: Graph, sweep: Sweep, inward: bool, target: int, slack_m: float) -> int:
    """Settles up to a slice of nodes, and counts them. Tolls are for driving to the source if `inward`.

    This is A* that runs on until routes would be `slack_m` longer than the best to the target. With NONE as
    its target it is Dijkstra's search, up to that distance.
    """
    points, edges = graph.points, graph.edges
    costs_m, toward, heap, slots = sweep
    for settled in range(SLICE_NODES):
        if not slots[-1] or heap[0].estimate_m > slack_m + (costs_m[target] if target != NONE else 0.0):
            return settled
        node = heap[0].corner
        slots[-1] -= 1
        drop_first(heap, slots, slots[-1])
        slots[node], edge = SETTLED, graph.first_edge[node]
        while edge != NONE:
            to = edges[edge].to
            cost_m = costs_m[node] + edges[edge].length_m + edges[edge ^ inward].toll_m
            if cost_m < costs_m[to] - 1e-4 and slots[to] != SETTLED:
                costs_m[to], toward[to] = cost_m, node
                if slots[to] == NONE:
                    slots[to] = slots[-1]
                    slots[-1] += 1
                ahead_m = math.sqrt(squared(points[to] - points[target])) if target != NONE else 0.0
                lift(heap, slots, slots[to], to, cost_m + ahead_m)
            edge = edges[edge].next
    return SLICE_NODES


@njit(cache=True, nogil=True)
def trace(points: Spots, toward: Indices, node: int) -> Spots:
    """The route from a node to the source."""
    route = [points[node]]
    while toward[node] != NONE:
        node = toward[node]
        route.append(points[node])
    return np.array(route)
