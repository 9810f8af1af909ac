import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.radio_sites import KINDS, even_grid, generated_plan, plan_of
from benchmarks.workbench import located_error_m
from twin.radio.workbench.planning import Planner

HALL = shapely.box(0, 0, 40, 20)


def at(grid, x, y):
    return grid.values[np.abs(grid.y - y).argmin(), np.abs(grid.x - x).argmin()]


def test_a_wall_costs_its_loss_behind_it_only():
    bare = Planner(plan_of(HALL)).predict([(10, 10)]).strongest
    walled = Planner(plan_of(HALL, [shapely.LineString([(20, 0), (20, 20)])])).predict([(10, 10)]).strongest
    assert at(bare, 20, 10) == pytest.approx(-66, abs=0.5)
    assert [at(bare, x, 10) - at(walled, x, 10) for x in (15, 25)] == pytest.approx([0, 5], abs=1e-3)


def test_coverage_needs_three_access_points_in_range():
    planner = Planner(plan_of(shapely.box(0, 0, 400, 20)))
    assert planner.predict([(0, 5), (0, 15)]).covered_share == 0
    forecast = planner.predict([(0, 5), (0, 10), (0, 15)])
    assert forecast.covered_share == pytest.approx(121 / 400, abs=0.01)
    assert (at(forecast.heard, 50, 10), at(forecast.heard, 300, 10)) == (3, 0)
    assert np.isnan(at(forecast.strongest, 300, 10))
    assert forecast.error.no_fix.mean() == pytest.approx(1 - 121 / 400, abs=0.01)


def test_a_row_of_access_points_cannot_tell_its_two_sides_apart():
    planner = Planner(plan_of(HALL))
    row, zigzag = ([(x, 10 + swing * (-1) ** (x // 8)) for x in range(4, 40, 8)] for swing in (0, 7))
    assert planner.predict(row).mean_error_m > 1.1 * planner.predict(zigzag).mean_error_m


def test_no_access_points_leave_a_blind_guess():
    forecast = Planner(plan_of(HALL)).predict([])
    assert (forecast.covered_share, forecast.error.no_fix.all()) == (0, True)
    assert 8 < forecast.mean_error_m < 16


def test_the_forecast_is_near_what_the_real_locator_achieves(plan, field):
    forecast = Planner(plan).predict(field.access_points.tolist())
    assert forecast.mean_error_m == pytest.approx(located_error_m(plan, field.access_points, 7), rel=0.3)


def test_proposals_go_where_the_existing_points_are_not():
    existing = [(2, 2), (2, 18), (10, 10)]
    assert min(x for x, _ in Planner(plan_of(HALL)).propose(existing, 2)) > 20


def test_proposals_beat_an_even_grid_along_a_corridor():
    plan = generated_plan("corridor", seed=300)
    layouts = np.array(Planner(plan).propose([], 6)), even_grid(plan, 6)
    ours_m, grid_m = (sum(located_error_m(plan, points, seed) for seed in (0, 10, 20)) for points in layouts)
    assert ours_m < 0.95 * grid_m


@settings(max_examples=6)
@given(st.sampled_from(KINDS), st.integers(300, 400), st.integers(0, 4))
def test_proposals_are_distinct_inside_and_lower_the_error(kind, seed, count):
    plan = generated_plan(kind, seed)
    planner, existing = Planner(plan), [(1.0, 1.0)]
    proposed = planner.propose(existing, count)
    assert len(set(proposed)) == count
    assert all(plan.footprint.contains(shapely.Point(point)) for point in proposed)
    assert planner.predict(existing + proposed).mean_error_m <= planner.predict(existing).mean_error_m
