"""Each kernel beside a plain reference."""

import heapq
from unittest.mock import patch

import networkx as nx
import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.fleet.routes.plans import cluttered_hall, grid_plan, hall, shortest_length_m
from twin.fleet.routes import NoRoute, RouteMap, links, mesh, route_map
from twin.fleet.routes.boxes import box_tree, triangle_at
from twin.fleet.routes.frontier import ENTRY, drop_first, lift
from twin.fleet.routes.sight import in_view, look_from_point, new_sight

seeds = st.integers(0, 10**6)


def meshed(seed):
    space = RouteMap(cluttered_hall(seed)).free_space
    triangles = mesh.triangulate(space)
    return space, triangles, mesh.connect(triangles)


def random_cells(seed, size=12):
    blocked = np.random.default_rng(seed).random((size, size)) < 0.25
    return blocked, np.argwhere(~blocked)[:, ::-1] + 0.5


def lengths_m(planner, seed):
    points = planner.random_points(np.random.default_rng(seed), 40)
    return [planner.route(start, goal).length_m for start, goal in points.reshape(-1, 2, 2)]


@given(seeds)
def test_a_point_is_found_in_the_triangle_that_holds_it(seed):
    space, triangles, floor = meshed(seed)
    boxes = box_tree(triangles)
    for x, y in np.random.default_rng(seed).uniform(-1, (21, 11), (30, 2)):
        found = triangle_at(floor.edges, boxes, x, y)
        holder = space if found == mesh.NONE else shapely.Polygon(triangles[found])
        assert shapely.contains_xy(holder, x, y) == (found != mesh.NONE)


@given(seeds)
def test_a_look_finds_the_visible_corners_that_its_rays_graze(seed):
    space, triangles, floor = meshed(seed)
    triangle = int(mesh.areas_m2(triangles).argmax())
    eye, sight = triangles[triangle].mean(axis=0), new_sight(floor)
    corners = np.column_stack([floor.corners["x"], floor.corners["y"]])
    just_past = corners + 1e-6 * mesh.unit(corners - eye)
    grazed = shapely.contains_xy(space, *just_past.T)
    visible = shapely.covers(space, shapely.linestrings([(eye, end) for end in corners]))
    found, _ = look_from_point(sight, triangle, *eye)
    assert sorted(sight.seen[:found] // 2) == np.flatnonzero(grazed & visible).tolist()

    for target in np.random.default_rng(seed).uniform(0, (20, 10), (20, 2)):
        assert in_view(floor.edges, triangle, *eye, *target) == space.covers(
            shapely.LineString([eye, target])
        )


@given(st.lists(st.tuples(st.integers(0, 30), st.floats(0, 100)), min_size=1))
def test_the_frontier_gives_up_its_lowest_estimate_first(offers):
    heap, slots, best = np.zeros(32, ENTRY), np.zeros(32, np.int32), {}
    for corner, estimate_m in offers:
        if estimate_m < best.get(corner, np.inf):
            lift(heap, slots, int(slots[corner]) if corner in best else len(best), corner, estimate_m)
            best[corner] = estimate_m
    for dropped, lowest_m in enumerate(heapq.nsmallest(len(best), best.values()), start=1):
        assert heap[0]["estimate_m"] == best[heap[0]["corner"]] == lowest_m
        drop_first(heap, slots, len(best) - dropped)


@settings(max_examples=15)
@given(seeds)
def test_the_search_is_as_short_as_dijkstra_over_all_lines_of_sight(seed):
    planner = RouteMap(grid_plan(random_cells(seed, size=10)[0]))
    start, goal = map(tuple, planner.random_points(np.random.default_rng(seed), 2).tolist())
    expected_m = shortest_length_m(planner.largest_area, start, goal)
    assert planner.route(start, goal).length_m == pytest.approx(expected_m)


@settings(max_examples=10)
@given(seeds)
def test_routes_among_slanted_obstacles_are_nearly_as_short_as_for_round_corners(seed):
    corners = np.random.default_rng(seed).uniform(-2, 2, (4, 3, 2)) + [[(x, 5)] for x in (4, 8, 12, 16)]
    plan = hall(equipment=shapely.polygons(corners))
    rounded = plan.footprint.buffer(-0.3).difference(plan.obstacles.buffer(0.3, quad_segs=4))
    ideal_m = shortest_length_m(rounded, (1, 5), (19, 5))
    assert ideal_m <= RouteMap(plan).route((1, 5), (19, 5)).length_m <= 1.02 * ideal_m


@given(seeds, st.sampled_from([0, 0.3, 0.49, 0.5]))
def test_cells_are_connected_as_on_the_grid_and_never_by_a_longer_way(seed, radius_m):
    blocked, centres = random_cells(seed)
    free = set(map(tuple, centres.tolist()))
    grid = nx.Graph()
    grid.add_weighted_edges_from(
        ((x, y), (x + across, y + up), np.hypot(across, up))
        for x, y in free
        for across, up in ((0, 0), (0, 1), (1, -1), (1, 0), (1, 1))
        if {(x + across, y + up), (x + across, y), (x, y + up)} <= free
    )
    planner, start = RouteMap(grid_plan(blocked), radius_m), tuple(centres[len(centres) // 2])
    optima_m = nx.single_source_dijkstra_path_length(grid, start)
    for goal in free:
        if goal in optima_m:
            assert planner.route(start, goal).length_m <= optima_m[goal] + 1e-6
        else:
            with pytest.raises(NoRoute):
                planner.route(start, goal)


@given(seeds)
def test_cutting_a_plan_into_tiles_changes_no_route(seed):
    plan = grid_plan(random_cells(seed, size=16)[0])
    whole = RouteMap(plan)
    with patch.object(mesh, "POINTS_PER_TILE", 10):
        tiled = RouteMap(plan)
    for start, goal in whole.random_points(np.random.default_rng(seed), 20).reshape(-1, 2, 2):
        assert tiled.route(start, goal).length_m == pytest.approx(whole.route(start, goal).length_m)


def test_links_found_on_the_way_and_often_forgotten_give_the_same_routes(monkeypatch):
    plan = grid_plan(random_cells(0, size=40)[0])
    expected_m = lengths_m(RouteMap(plan), 0)
    monkeypatch.setattr(route_map, "CROSSINGS_IN_ADVANCE", 0)
    monkeypatch.setattr(links, "STORED_LINKS", 0)
    assert lengths_m(RouteMap(plan), 0) == pytest.approx(expected_m)
