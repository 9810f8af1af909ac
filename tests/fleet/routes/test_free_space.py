import math

import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from shapely import LineString, box
from shapely.affinity import rotate

from tests.fleet.routes.plans import clearance_m, cluttered_hall, hall
from twin.fleet.routes import NoRoute, RouteMap
from twin.fleet.routes.facing import facing_points


def doorway(width_m, skew_deg, turn_deg, thickness_m):
    """A wall across a round room, whose two ends face each other on a slant."""
    x, y = width_m / 2 * math.sin(math.radians(skew_deg)), width_m / 2 * math.cos(math.radians(skew_deg))
    halves = [box(x, y, x + thickness_m, 9), box(-x - thickness_m, -9, -x, -y)]
    walls = [rotate(shapely.make_valid(half), turn_deg, origin=(0, 0)) for half in halves]
    ends = rotate(LineString([(-4, 0), (4, 0)]), turn_deg, origin=(0, 0))
    return hall(walls, footprint=shapely.Point(0, 0).buffer(6)), *ends.coords


doors = (st.integers(0, 90), st.floats(0, 360), st.sampled_from([0, 0.01, 0.25]))


@given(*doors)
def test_a_door_three_millimetres_wider_than_the_robot_is_passable(skew_deg, turn_deg, thickness_m):
    plan, start, goal = doorway(0.603, skew_deg, turn_deg, thickness_m)
    route = RouteMap(plan).route(start, goal)
    assert clearance_m(plan, route) >= 0.3 - 1e-9
    assert route.length_m < 10


@given(*doors)
def test_a_door_a_millimetre_too_narrow_is_not(skew_deg, turn_deg, thickness_m):
    plan, start, goal = doorway(0.599, skew_deg, turn_deg, thickness_m)
    with pytest.raises(NoRoute):
        RouteMap(plan).route(start, goal)


def test_a_robot_squeezes_between_a_wall_and_a_corner_that_points_at_it():
    diamond = shapely.Polygon([(10, 0.61), (15, 5.61), (10, 10.61), (5, 5.61)])
    plan = hall(equipment=[diamond])
    assert clearance_m(plan, RouteMap(plan).route((2, 2), (18, 2))) == pytest.approx(0.305, abs=0.005)


@pytest.mark.parametrize(
    "shape",
    [
        LineString([(4.1, 4.2), (9.3, 7.7), (4.1, 4.2)]),
        LineString([(2, 2), (8, 2), (8, 6), (8, 3), (12, 3)]),
        LineString([(5, 5), (5, 5)]),
        shapely.Point(5, 5),
        shapely.Polygon([(2, 2), (8, 8), (8, 2), (2, 8)]),
        shapely.GeometryCollection([shapely.MultiPolygon([box(2, 2, 3, 3)]), LineString()]),
    ],
    ids=["there and back", "spur", "line of no length", "dot", "bow tie", "nested"],
)
def test_untidy_shapes_are_obstacles_too(shape):
    free_space = RouteMap(hall([shape])).free_space
    assert shapely.make_valid(shape).distance(free_space) == pytest.approx(0.3005, abs=0.0005)


@given(st.integers(0, 10**6))
def test_the_free_space_is_clear_and_has_nearly_all_the_floor(seed):
    plan = cluttered_hall(seed, things=20)
    edges = shapely.GeometryCollection([plan.obstacles, plan.footprint.boundary])
    free_space = RouteMap(plan).free_space
    assert edges.distance(free_space) >= 0.3
    assert free_space.area > 0.95 * plan.footprint.difference(edges.buffer(0.3)).area


@given(st.integers(0, 10**6))
def test_a_corner_faces_the_nearest_points_that_no_nearer_one_hides(seed):
    starts, spans = np.random.default_rng(seed).uniform(-3, 3, (2, 40, 2))
    segments = np.stack([starts, starts + spans / 4], axis=1)
    ways = shapely.shortest_line(shapely.linestrings(segments), shapely.Point(0, 0))
    expected = []
    for point in sorted(shapely.get_coordinates(ways)[::2], key=np.linalg.norm):
        if np.linalg.norm(point) < 2 and all(point @ nearer < nearer @ nearer for nearer in expected):
            expected.append(point)
    assert facing_points(np.zeros((1, 3, 2)), segments, 0, 2)[:, 1] == pytest.approx(np.array(expected))
