import subprocess
import sys

import numpy as np
import pytest
import shapely
from scipy.stats import spearmanr

from benchmarks.radio_sites import (
    errors_m,
    generated_plan,
    plan_of,
    random_points,
    simulated_scans,
    simulated_survey,
    survey_of,
)
from twin.demo.radio import RadioField
from twin.radio.maps import error_map, heard_map, radio_map, strongest_map
from twin.radio.training import train

HALL = plan_of(shapely.box(0, 0, 40, 20))
XY = np.mgrid[0:21, 0:21].reshape(2, -1).T.astype(float)


def at(grid, x, y, layer="values"):
    return getattr(grid, layer)[np.abs(grid.y - y).argmin(), np.abs(grid.x - x).argmin()]


@pytest.fixture(scope="module")
def ramps():
    """Surveyed in the left half of the hall. One transmitter is heard only along the left wall."""
    x, y = XY.T
    dbm = np.column_stack([-40 - 2 * x, -40 - 2 * y, np.where(x <= 5, -85.0, np.nan)])
    return train(survey_of(["west", "south", "faint"], dbm, XY))


@pytest.mark.parametrize("plan", [HALL, None])
def test_maps_give_the_surveyed_values_between_places(ramps, plan):
    assert at(radio_map(ramps, "west", 0, plan), 7.5, 12.5) == pytest.approx(-55, abs=0.3)
    assert at(strongest_map(ramps, 0, plan), 15, 5) == pytest.approx(-50, abs=0.3)
    assert [at(heard_map(ramps, 0, plan), x, 10) for x in (2, 12)] == pytest.approx([3, 2])


def test_a_signal_is_drawn_only_near_where_it_was_heard_and_inside_the_plan(ramps):
    faint = radio_map(ramps, "faint", 0, HALL)
    assert (faint.x.min(), faint.x.max()) == pytest.approx((0, 7), abs=0.2)


def test_there_is_no_map_of_nothing(ramps):
    elsewhere = plan_of(shapely.box(500, 500, 540, 520))
    assert radio_map(ramps, "never heard", 0, HALL) is None
    for draw in (strongest_map, heard_map, error_map):
        assert draw(ramps, 1, HALL) is None
        assert draw(ramps, 0, elsewhere) is None


def test_the_error_averages_to_the_promise_where_surveyed_and_shows_no_fix_beyond(ramps):
    error = error_map(ramps, 0, HALL)
    assert error.values[:, error.x < 20].mean() == pytest.approx(ramps.expected.mean_m, rel=0.05)
    assert [at(error, x, 10, "no_fix") for x in (10, 30)] == [False, True]
    assert at(error, 35, 10) > 13


@pytest.mark.parametrize(("plan", "least"), [(generated_plan("rooms", seed=300), 0.6), (HALL, 0.35)])
def test_the_error_map_ranks_spots_as_the_real_locator_finds_them(plan, least):
    field = RadioField(plan, np.array([(2, 2), (2, 18), (10, 10), (16, 3), (16, 17)], float))
    model, spots = train(simulated_survey(plan, field)), random_points(plan, 100, seed=1)
    actual_m = errors_m(model, simulated_scans(field, np.repeat(spots, 30, axis=0), seed=2))
    error = error_map(model, 0, plan)
    assert spearmanr([at(error, *spot) for spot in spots], actual_m.reshape(-1, 30).mean(axis=1))[0] > least


def test_the_server_pays_for_neither_scikit_learn_nor_polars():
    modules = ", ".join(
        f"twin.radio.workbench.{name}" for name in ("health", "next_spots", "planning", "predicted")
    )
    check = f"import sys, {modules}; print({{'sklearn', 'polars'}} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", check], text=True).strip() == "set()"
