from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.radio_sites import survey_of
from benchmarks.workbench import OFFICE, office_receivers
from twin.levels import Level
from twin.radio.reading import read_survey
from twin.radio.training import train
from twin.radio.workbench.path_loss import AccessPoint, estimate_position, fit_path_loss

XY = np.mgrid[0:21:2, 0:15:2].reshape(2, -1).T.astype(float)


def law_dbm(x, y, dbm_at_1_m=-40.0, exponent=2.5):
    return dbm_at_1_m - 10 * exponent * np.log10(np.hypot(*(XY - (x, y)).T).clip(min=1))


@pytest.fixture(scope="module")
def exact():
    rare = np.where(np.arange(len(XY)) < 2, -80.0, np.nan)
    return train(survey_of(["a", "b", "rare"], np.column_stack([law_dbm(5, 7), law_dbm(17, 3), rare]), XY))


def test_a_known_position_gives_back_the_law(exact):
    fit = fit_path_loss(exact, "a", AccessPoint("a", 5, 7, 0))
    assert (fit.dbm_at_1_m, fit.exponent, fit.residual_db) == pytest.approx((-40, 2.5, 0), abs=1e-3)
    assert (fit.x, fit.y, fit.estimated, len(fit.dbm)) == (5, 7, False, len(XY))
    assert fit.dbm_at(np.array([0, 1, 10])) == pytest.approx([-40, -40, -65], abs=1e-3)


def test_an_unknown_position_is_estimated(exact):
    fit = fit_path_loss(exact, "b")
    assert fit.estimated
    assert (fit.x, fit.y, fit.exponent) == pytest.approx((17, 3, 2.5), abs=0.3)


def test_too_few_readings_give_no_fit(exact):
    assert fit_path_loss(exact, "rare") is None
    assert fit_path_loss(exact, "never heard") is None
    assert fit_path_loss(exact, "a", AccessPoint("a", 5, 7, floor=3)) is None


def test_a_transmitter_is_put_on_the_floor_where_it_is_loudest():
    dbm = np.column_stack([law_dbm(5, 7), law_dbm(17, 3)])
    survey = survey_of("ab", np.vstack([dbm - (0, 15), dbm - (15, 0)]), np.vstack([XY, XY]))
    level = np.repeat(np.int32([0, 1]), len(XY))
    model = train(replace(survey, level=level, levels=(Level(floor="G"), Level(floor=1))))
    assert [fit_path_loss(model, name).floor for name in "ab"] == ["G", 1]


@given(st.floats(0, 20), st.floats(0, 14), st.floats(1.8, 3.5), st.floats(-1e6, 1e6))
def test_a_source_is_found_wherever_it_and_the_origin_are(x, y, exponent, shift_m):
    found = estimate_position(XY + shift_m, law_dbm(x, y, exponent=exponent)) - shift_m
    assert np.hypot(*(found - (x, y))) < 1.2


def test_access_points_are_found_behind_walls_and_shadows(model, field):
    fits = [fit_path_loss(model, name) for name in field.names]
    assert np.hypot(*(np.array([(fit.x, fit.y) for fit in fits]) - field.access_points).T).mean() < 1.5


def test_the_real_offices_receivers_are_found(data):
    model = train(read_survey(OFFICE / "survey.csv"))
    fits = [(fit_path_loss(model, receiver.name), receiver) for receiver in office_receivers()]
    assert np.mean([np.hypot(fit.x - true.x, fit.y - true.y) for fit, true in fits]) < 2.2
