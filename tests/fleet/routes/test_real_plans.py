import numpy as np
import pytest
import shapely

from benchmarks.routes import ROUNDING_M, read_scenarios
from twin.fleet.routes import RouteMap
from twin.plan.options import PlanOptions
from twin.plan.read import read_plan


def comes_within(plan, routes, distance_m):
    obstacles = shapely.STRtree(shapely.get_parts(shapely.get_parts(plan.obstacles)))
    legs = shapely.linestrings(
        [leg for route in routes for leg in zip(route.points, route.points[1:], strict=False)]
    )
    return obstacles.query(legs, predicate="dwithin", distance=distance_m).size > 0


@pytest.mark.parametrize("radius_m", [0, 0.3, 0.49, 0.5])
def test_no_route_is_longer_than_its_scenario_s_optimum(data, radius_m):
    maps = sorted((data / "grids").glob("*.map"))
    assert maps
    for path in maps:
        plan, scenarios = read_plan(path, PlanOptions()), read_scenarios(path)
        route_map = RouteMap(plan, radius_m)
        routes = [route_map.route(*scenario.points) for scenario in scenarios]
        excess_m = [route.length_m - each.optimum_m for route, each in zip(routes, scenarios, strict=True)]
        assert max(excess_m) <= ROUNDING_M, path.name
        assert not comes_within(plan, routes[::20], max(radius_m - 1e-6, 0)), path.name


@pytest.mark.parametrize(
    ("name", "unit"),
    [
        ("factory_furnished.dxf", "cm"),
        ("learning_center.dxf", "mm"),
        ("hall_offices.dxf", "m"),
        ("house_inches.dxf", "in"),
        ("ros/depot.yaml", None),
    ],
)
def test_routes_on_real_plans_are_clear_and_have_few_checkpoints(data, name, unit):
    plan = read_plan(data / "plans" / name, PlanOptions(unit=unit))
    route_map = RouteMap(plan)
    trips = route_map.random_points(np.random.default_rng(0), 200).reshape(-1, 2, 2)
    routes = [route_map.route(start, goal) for start, goal in trips]
    assert not comes_within(plan, routes, 0.3 - 1e-8)
    assert not shapely.dwithin(route_map.free_space, plan.obstacles, 0.3)
    assert all(plan.footprint.covers(shapely.LineString(route.points)) for route in routes)
    assert np.mean([len(route.checkpoints) for route in routes]) < 10


def test_a_robot_of_no_size_has_the_whole_floor_of_a_drawing(data):
    plan = read_plan(data / "plans" / "house_inches.dxf", PlanOptions(unit="in"))
    floor = plan.footprint.difference(shapely.union_all(plan.obstacles))
    assert RouteMap(plan, 0).free_space.area == pytest.approx(floor.area, abs=0.01)
