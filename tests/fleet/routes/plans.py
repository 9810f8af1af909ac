"""Small plans made by hand, and a slow but plain planner to compare with."""

import math
from itertools import combinations

import networkx as nx
import numpy as np
import shapely
from shapely import GeometryCollection

from twin.plan.model import Layer, Plan, Role


def hall(walls=(), equipment=(), footprint=None, cell_m=None):
    layers = (
        Layer("walls", Role.WALL, GeometryCollection(list(walls)), GeometryCollection()),
        Layer("machines", Role.EQUIPMENT, GeometryCollection(list(equipment)), GeometryCollection()),
    )
    return Plan("the hall", "m", layers, footprint or shapely.box(0, 0, 20, 10), cell_m=cell_m)


def grid_plan(blocked):
    """Cell `blocked[y, x]` is centred on (x + 0.5, y + 0.5)."""
    y, x = np.nonzero(blocked)
    cells = shapely.union_all(shapely.box(x, y, x + 1, y + 1))
    return hall([cells], footprint=shapely.box(0, 0, *blocked.shape[::-1]), cell_m=1.0)


def cluttered_hall(seed, things=12):
    """Thin walls, zigzags, boxes, triangles and round columns, at any angle and often overlapping."""
    rng = np.random.default_rng(seed)
    makers = (
        lambda at: shapely.LineString(at + rng.uniform(-3, 3, (2, 2))),
        lambda at: shapely.LineString(
            at + np.cumsum(rng.normal(0, 10 ** rng.uniform(-2, 0), (6, 2)), axis=0)
        ),
        lambda at: shapely.box(*at, *(at + rng.uniform(0.1, 2, 2))),
        lambda at: shapely.Polygon(at + rng.uniform(-1.5, 1.5, (3, 2))),
        lambda at: shapely.Point(at).buffer(rng.uniform(0.05, 1), quad_segs=int(rng.integers(2, 40))),
    )
    return hall([makers[rng.integers(len(makers))](rng.uniform(0, (20, 10))) for _ in range(things)])


def clearance_m(plan, route):
    edges = GeometryCollection([plan.obstacles, plan.footprint.boundary])
    return edges.distance(shapely.LineString(route.points))


def shortest_length_m(space, start, goal):
    """Dijkstra over every pair of vertices that see each other."""
    points = list({start, goal, *map(tuple, shapely.get_coordinates(space).tolist())})
    pairs = list(combinations(points, 2))
    roomy = space.buffer(1e-9, join_style="mitre")
    shapely.prepare(roomy)
    graph = nx.Graph()
    for pair, visible in zip(pairs, shapely.covers(roomy, shapely.linestrings(pairs)), strict=True):
        if visible:
            graph.add_edge(*pair, weight=math.dist(*pair))
    return nx.dijkstra_path_length(graph, start, goal)
