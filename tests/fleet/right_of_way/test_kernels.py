"""Each kernel beside a plain reference."""

import math
from unittest.mock import patch

import networkx as nx
import numpy as np
import pytest
import shapely

from tests.fleet.right_of_way.floors import busy_floor, cells, one_door
from tests.fleet.routes.plans import cluttered_hall, hall
from twin.fleet.right_of_way import roadmap
from twin.fleet.right_of_way.graph import DISC, charge, is_clear
from twin.fleet.right_of_way.nearness import approaches, come_near
from twin.fleet.right_of_way.precedence import RELEASED
from twin.fleet.right_of_way.roadmap import Roadmap, Scale
from twin.fleet.right_of_way.sweep import SLICE_NODES, new_sweep, spread
from twin.fleet.routes import RouteMap
from twin.fleet.routes.mesh import NONE


def shape(*spots):
    return shapely.MultiPoint([(spot.real, spot.imag) for spot in spots]).convex_hull


def built(routes):
    return Roadmap(routes, Scale(routes))


def as_networkx(graph):
    plain = nx.DiGraph()
    plain.add_nodes_from(range(len(graph.points)))
    for node, edge in enumerate(graph.first_edge.tolist()):
        while edge != NONE:
            to, edge, length_m, toll_m = graph.edges[edge].tolist()
            plain.add_edge(node, to, weight=length_m + toll_m, toll_m=toll_m)
    return plain


def test_nearness_agrees_with_shapely():
    for a, b, c, d in np.random.default_rng(0).uniform(0, 3, (500, 4, 2)) @ [1, 1j]:
        assert come_near(a, b, c, d, 0.4) == (shape(a, b).distance(shape(c, d)) < 0.4)
        assert approaches(a, b, c, 0.8) == (shape(a, b).distance(shape(c)) < min(0.8, abs(a - c) - 1e-12))


def test_the_index_misses_no_wall():
    routes, rng = RouteMap(cluttered_hall(1, things=30)), np.random.default_rng(0)
    walls = built(routes).walls
    edges = shapely.GeometryCollection([routes.plan.obstacles, routes.plan.footprint.boundary])
    for start in routes.random_points(rng, 400) @ [1, 1j]:
        end = start + np.exp(1j * rng.uniform(0, math.tau))
        assert is_clear(walls, start, end) == (edges.distance(shape(start, end)) >= 0.3)


@pytest.mark.parametrize("degrees", [0, 13, 45, 77])
def test_the_roadmap_leads_through_a_door_with_a_centimetre_to_spare(degrees):
    graph = built(one_door(degrees, door_m=0.62)).with_route(np.empty(0, complex))
    assert nx.is_strongly_connected(as_networkx(graph))


def test_a_vast_floor_gets_a_coarser_roadmap():
    with patch.object(roadmap, "MOST_NODES", 2_000):
        assert len(built(RouteMap(hall(footprint=shapely.box(0, 0, 500, 500)))).points) < 2_500


def test_bottlenecks_are_aisles_and_doors_but_not_rooms_or_niches():
    built_map = built(cells(".....#####.", "...........", ".....######", ".....######", ".....######"))
    bottlenecks = set(built_map.points[built_map.is_bottleneck].tolist())
    assert {x + 3.5j for x in (4.5, 5.5, 6.5, 7.5)} <= bottlenecks
    assert not bottlenecks & {2.5 + 2.5j, 0.5 + 0.5j, 2.5 + 0.5j, 10.5 + 4.5j}


@pytest.mark.parametrize("inward", [False, True])
def test_tolled_distances_agree_with_networkx(inward):
    graph = built(one_door()).with_route(np.array([1.1 + 1.2j]))
    discs = np.array([(3 + 2j, 0.85, 7.0), (5 + 2.5j, 0.85, 3.0)], DISC)
    charge(graph, discs, 1.0)
    plain, sweep = as_networkx(graph), new_sweep(graph, len(graph.xs))
    for a, b, toll_m in plain.edges(data="toll_m"):
        met = [
            toll for centre, radius_m, toll in discs if approaches(*graph.points[[a, b]], centre, radius_m)
        ]
        assert toll_m == max(met, default=0)
    assert spread(graph, sweep, inward, NONE, math.inf) < SLICE_NODES
    expected = nx.single_source_dijkstra_path_length(plain.reverse() if inward else plain, len(graph.xs))
    assert sweep.costs_m == pytest.approx([expected[node] for node in range(len(graph.points))], abs=0.01)
    charge(graph, discs, 0.0)
    assert not any(toll_m for *_, toll_m in as_networkx(graph).edges(data="toll_m"))


def test_legs_that_come_near_each_other_are_never_planned_or_released_together():
    floor, meetings = busy_floor(one_door(), 8, 2, seed=0), 0
    while not floor.run(3):
        timetable = floor.rules._timetable
        legs = timetable.traffic(next(iter(timetable.robots.values()))).legs
        own = [
            legs[each.first_leg + each.passed + 1 : each.first_leg + len(each.points)]
            for each in timetable.robots.values()
        ]
        legs = np.concatenate(own)
        lines = np.array([shape(leg["start"], leg["end"]) for leg in legs], object)
        a, b = (legs[side] for side in shapely.STRtree(lines).query(lines, "dwithin", 0.85 - 1e-6))
        first, second = (side[(a["robot"] != b["robot"]) & (a["enter_s"] <= b["enter_s"])] for side in (a, b))
        assert (second["enter_s"] > RELEASED).all()
        assert (first["leave_s"] <= second["enter_s"])[first["enter_s"] > RELEASED].all()
        meetings += len(first)
    assert meetings > 100
