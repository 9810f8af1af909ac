import math

import numpy as np
import pytest
from shapely import LineString, box

from tests.fleet.routes.plans import hall
from twin.errors import InputError
from twin.fleet.routes import GoalBlocked, NoRoute, OffThePlan, RouteMap, StartBlocked


@pytest.fixture(scope="module")
def route_map():
    wall_with_slit = [LineString([(15, 0), (15, 4.75)]), LineString([(15, 5.25), (15, 10)])]
    return RouteMap(hall(wall_with_slit, [box(5, 3, 9, 7)]))


@pytest.mark.parametrize(
    ("goal", "refusal", "message"),
    [
        ((14.88, 2), GoalBlocked, "The goal is 0.12 m from a wall; the robot needs 0.30 m."),
        ((14.701, 2), GoalBlocked, "The goal is 0.29 m from a wall; the robot needs 0.30 m."),
        ((15, 2), GoalBlocked, "The goal is inside a wall."),
        ((7, 5), GoalBlocked, "The goal is inside equipment."),
        ((4.8, 5), GoalBlocked, "The goal is 0.20 m from equipment; the robot needs 0.30 m."),
        ((0.1, 5), GoalBlocked, "The goal is 0.10 m from the edge of the building; the robot needs 0.30 m."),
        ((-3, 5), OffThePlan, "The goal (-3, 5) is outside the building."),
        ((1e300, 5), OffThePlan, "The goal (1e+300, 5) is outside the building."),
    ],
)
def test_an_impossible_goal_is_refused_with_its_reason(route_map, goal, refusal, message):
    for ask in (route_map.check_goal, lambda point: route_map.route((1, 1), point)):
        with pytest.raises(refusal) as raised:
            ask(goal)
        assert str(raised.value) == message


def test_a_blocked_start_is_told_from_a_blocked_goal(route_map):
    with pytest.raises(StartBlocked, match="The start is inside equipment"):
        route_map.route((7, 5), (1, 1))


def test_a_room_behind_a_narrow_slit_has_no_route(route_map):
    route_map.check_goal((18, 5))
    with pytest.raises(NoRoute, match=r"no opening is wide enough for a robot 0\.60 m across"):
        route_map.route((1, 1), (18, 5))


@pytest.mark.parametrize("bad", [math.nan, math.inf, -math.inf])
def test_points_must_be_finite(route_map, bad):
    with pytest.raises(InputError, match="The start must be two finite numbers"):
        route_map.route((bad, 1), (1, 1))
    with pytest.raises(InputError, match="The goal must be two finite numbers"):
        route_map.route((1, 1), (1, bad))
    with pytest.raises(InputError, match="The point must be two finite numbers"):
        route_map.nearest_free((1, bad), 1)


@pytest.mark.parametrize("radius_m", [-0.1, math.nan, math.inf, 1e300])
def test_an_impossible_radius_is_refused(radius_m):
    with pytest.raises(InputError, match="radius must be"):
        RouteMap(hall(), radius_m)


def test_a_robot_wider_than_the_building_fits_nowhere():
    route_map = RouteMap(hall(), 6)
    assert route_map.largest_area.is_empty
    assert route_map.nearest_free((10, 5), 100) is None
    with pytest.raises(StartBlocked, match=r"5\.00 m from the edge of the building; the robot needs 6\.00 m"):
        route_map.route((10, 5), (11, 5))
    with pytest.raises(InputError, match="fits nowhere"):
        route_map.random_points(np.random.default_rng(0), 1)
