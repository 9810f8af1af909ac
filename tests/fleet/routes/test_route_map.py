import math
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from shapely import LineString, box
from shapely.affinity import translate

from tests.fleet.routes.plans import clearance_m, cluttered_hall, hall
from twin.fleet.routes import Checkpoint, NoRoute, RouteMap

seeds = st.integers(0, 10**6)
HALF_WALL = LineString([(10, 0), (10, 6)])


def trips(route_map, count, seed=0):
    points = route_map.random_points(np.random.default_rng(seed), 2 * count).tolist()
    return list(zip(map(tuple, points[::2]), map(tuple, points[1::2]), strict=True))


def test_an_open_floor_is_crossed_in_one_straight_line():
    route = RouteMap(hall()).route((1, 1), (13, 6))
    assert route.points == ((1, 1), (13, 6))
    assert route.length_m == 13
    assert route.checkpoints == (Checkpoint(13, 6, 0, 13),)


@pytest.mark.parametrize("place", [(3, 3), (10.28, 6.28)])
def test_a_robot_already_at_its_goal_has_nothing_to_drive(place):
    route = RouteMap(hall([HALF_WALL])).route(place, place)
    assert (route.points, route.length_m) == ((place, place), 0)


def test_checkpoints_carry_left_positive_turns_and_leg_lengths():
    route_map = RouteMap(hall(equipment=[box(5, 0, 15, 5)]))
    route = route_map.route((0.7, 1.3), (19.3, 1.3))
    expected = [
        (4.7, 5.3, -math.pi / 4, 4 * math.sqrt(2)),
        (15.3, 5.3, -math.pi / 4, 10.6),
        (19.3, 1.3, 0, 4 * math.sqrt(2)),
    ]
    found = [(point.x, point.y, point.turn_rad, point.distance_m) for point in route.checkpoints]
    assert np.array(found) == pytest.approx(np.array(expected), abs=0.002)
    way_back = route_map.route((19.3, 1.3), (0.7, 1.3))
    assert way_back.checkpoints[0].turn_rad == pytest.approx(math.pi / 4, abs=0.002)


def test_a_round_tank_is_passed_with_few_turns_and_little_detour():
    plan = hall(equipment=[shapely.Point(10, 5).buffer(2, quad_segs=64)])
    route = RouteMap(plan).route((7, 5), (13, 5))
    tangents_and_arc_m = 2 * math.sqrt(3**2 - 2.3**2) + 2.3 * 2 * math.asin(2.3 / 3)
    assert len(route.checkpoints) <= 6
    assert tangents_and_arc_m <= route.length_m <= 1.02 * tangents_and_arc_m
    assert clearance_m(plan, route) >= 0.3


def test_routes_keep_inside_a_building_that_has_no_outer_wall():
    plan = hall(footprint=box(0, 0, 20, 10).difference(box(5, 3, 15, 10)))
    route = RouteMap(plan).route((2, 9), (18, 9))
    assert np.array(route.points[1:-1]) == pytest.approx(np.array([(4.7, 2.7), (15.3, 2.7)]), abs=0.001)


@pytest.mark.parametrize("start", [(10.25, 6.25), (10.3, 3), (0.3, 0.3)])
def test_a_robot_may_start_anywhere_that_it_fits(start):
    plan = hall([HALF_WALL])
    route = RouteMap(plan).route(start, (2, 2))
    assert (route.points[0], route.points[-1]) == (start, (2, 2))
    assert clearance_m(plan, route) >= 0.3 - 1e-9


def test_a_line_blocks_even_a_robot_of_no_size():
    with pytest.raises(NoRoute):
        RouteMap(hall([LineString([(10, 0), (10, 10)])]), 0).route((1, 1), (19, 1))


def test_a_plan_in_survey_coordinates_gives_the_same_routes():
    plan, shift = cluttered_hall(3), np.array([500_000, 5_400_000])
    near = RouteMap(plan)
    far = RouteMap(hall([translate(plan.obstacles, *shift)], footprint=translate(plan.footprint, *shift)))
    for start, goal in trips(near, 20):
        assert far.route(start + shift, goal + shift).length_m == pytest.approx(
            near.route(start, goal).length_m
        )


@given(seeds, st.sampled_from([0, 0.1, 0.3, 0.45]))
def test_routes_run_from_start_to_goal_and_keep_the_radius_clear(seed, radius_m):
    plan = cluttered_hall(seed, things=25)
    route_map = RouteMap(plan, radius_m)
    for start, goal in trips(route_map, 8, seed):
        route = route_map.route(start, goal)
        line = LineString(route.points)
        assert (route.points[0], route.points[-1]) == (start, goal)
        assert clearance_m(plan, route) >= max(radius_m - 1e-9, 1e-12)
        assert plan.footprint.covers(line)
        assert route.length_m == pytest.approx(line.length)
        assert route.length_m == pytest.approx(sum(point.distance_m for point in route.checkpoints))


@given(seeds)
def test_a_robot_can_replan_from_any_point_of_its_route(seed):
    route_map = RouteMap(cluttered_hall(seed, things=25))
    [(start, goal)] = trips(route_map, 1, seed)
    route = route_map.route(start, goal)
    line = LineString(route.points)
    halfway = shapely.get_coordinates(line.interpolate(0.5, normalized=True))[0]
    for place in (*route.points, halfway):
        remaining_m = route.length_m - line.project(shapely.Point(place))
        assert route_map.route(place, goal).length_m == pytest.approx(remaining_m, abs=0.5)


def test_threads_get_the_same_routes_as_one_caller():
    route_map = RouteMap(cluttered_hall(1, things=30))
    asked = trips(route_map, 400)
    with ThreadPoolExecutor(4) as threads:
        together = list(threads.map(lambda trip: route_map.route(*trip), asked))
    assert together == [route_map.route(*trip) for trip in asked]


def test_the_nearest_free_point_is_just_clear_of_the_obstacle():
    route_map = RouteMap(hall(equipment=[box(5, 3, 9, 7)]))
    nearest = route_map.nearest_free((5.5, 5), 1)
    assert nearest == pytest.approx((4.7, 5), abs=0.001)
    route_map.check_goal(nearest)
    assert route_map.nearest_free((5.5, 5), 0.7) is None
    assert route_map.nearest_free((2, 2), 0) == (2, 2)
    assert route_map.nearest_free((-4, 5), math.inf) == pytest.approx((0.3, 5), abs=0.001)


def test_random_points_cover_the_largest_area_evenly():
    route_map = RouteMap(hall([LineString([(4, 0), (4, 10)])], [box(6, 1, 7, 2)]))
    points = route_map.random_points(np.random.default_rng(0), 20_000)
    assert route_map.largest_area.bounds == pytest.approx((4.3, 0.3, 19.7, 9.7), abs=0.001)
    assert route_map.free_space.area == pytest.approx((3.4 + 15.4) * 9.4 - 1.6**2, abs=0.1)
    assert shapely.contains_xy(route_map.largest_area, *points.T).all()
    assert points.mean(axis=0) == pytest.approx(route_map.largest_area.centroid.coords[0], abs=0.08)
