import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from models.driving.clearance import clearance_at
from twin.fleet.pilot import floor_map
from twin.fleet.pilot.floor_map import clearance_of_plan, solids_of_plan
from twin.plan.model import Layer, Plan, Role


def plan_of(footprint, *shapes):
    layer = Layer("walls", Role.WALL, shapely.GeometryCollection(shapes), shapely.GeometryCollection())
    return Plan("hall", "m", (layer,), footprint)


@given(st.integers(0, 10**6))
def test_clearance_is_the_true_distance_or_up_to_a_cell_and_a_half_less(seed):
    rng = np.random.default_rng(seed)
    ring = shapely.Point(rng.uniform(0, 6, 2)).buffer(1.5) - shapely.Point(3, 3).buffer(0.8)
    shapes = ring, shapely.LineString(rng.uniform(-2, 8, (3, 2))), shapely.Point(rng.uniform(0, 6, 2))
    plan, spots = plan_of(shapely.box(0, 0, 6, 6), *shapes), rng.uniform(-0.3, 6.3, (50, 2))
    outdoors = shapely.box(-9, -9, 19, 19) - plan.footprint
    true_m = np.min([shapely.distance(shapely.points(spots), each) for each in (*shapes, outdoors)], axis=0)
    error_m = [clearance_at(clearance_of_plan(plan), *spot) for spot in spots] - true_m
    assert error_m.min() > -0.06 and error_m.max() < 0.025


def test_a_scanner_sees_out_of_an_open_side_that_a_robot_may_not_leave_by():
    plan = plan_of(shapely.box(0, 0, 6, 6), shapely.LineString([(0, 0), (0, 6)]))
    assert clearance_at(clearance_of_plan(plan), 5.5, 3) == pytest.approx(0.5, abs=0.05)
    assert clearance_at(solids_of_plan(plan), 5.5, 3) == pytest.approx(5.5, abs=0.05)
    assert clearance_of_plan(plan) is clearance_of_plan(plan)


def test_a_huge_plan_gets_larger_cells(monkeypatch):
    monkeypatch.setattr(floor_map, "MOST_CELLS", 10_000)
    assert clearance_of_plan(plan_of(shapely.box(0, 0, 1500, 900))).distance_m.size < 10_500
