import math

import networkx as nx
import pytest
from shapely import LineString

from tests.fleet.routes.plans import hall
from twin.fleet.routes import RouteMap
from twin.fleet.routes.landmarks import choose_landmarks, least_to_go_m, note_last_leg
from twin.fleet.routes.links import link_in_advance, new_links
from twin.fleet.routes.mesh import connect, triangulate
from twin.fleet.routes.sight import new_sight

SWITCHBACKS = hall([LineString([(x, 0), (x, 8)] if x % 8 else [(x, 2), (x, 10)]) for x in (4, 8, 12, 16)])


def prepared(crossings):
    mesh = connect(triangulate(RouteMap(SWITCHBACKS).free_space))
    sight = new_sight(mesh)
    links = new_links(sight)
    link_in_advance(sight, links, crossings)
    return mesh.corners[["x", "y"]].tolist(), links, choose_landmarks(mesh, links)


def test_along_switchbacks_the_bound_is_the_distance_through_the_links():
    corners, links, landmarks = prepared(crossings=10**6)
    graph = nx.Graph()
    for bend, (first, end) in enumerate(links.spans):
        for target in links.targets[first:end] // 2:
            graph.add_edge(bend // 2, target, weight=math.dist(corners[bend // 2], corners[target]))
    last = corners.index(max(corners))
    note_last_leg(landmarks, last, 1.5, True)
    bounds_m = [least_to_go_m(*landmarks, corner, 0.0) for corner in range(len(corners))]
    distances_m = nx.single_source_dijkstra_path_length(graph, last)
    assert bounds_m == pytest.approx([distances_m[corner] + 1.5 for corner in range(len(corners))])


def test_without_every_link_the_bound_is_the_straight_line():
    *_, landmarks = prepared(crossings=1)
    assert least_to_go_m(*landmarks, 0, 2.5) == 2.5
