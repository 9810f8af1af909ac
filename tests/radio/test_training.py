from dataclasses import replace
from typing import get_args

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from models.published.catalogue import METHODS
from tests.models import hall
from tests.models.published import rooms
from twin.errors import InputError
from twin.radio.reading import read_survey
from twin.radio.recipe import MODEL_TITLES, ModelName, Recipe
from twin.radio.splits import held_out_folds
from twin.radio.training import fit, train


@pytest.fixture(scope="module")
def model():
    return train(hall.survey())


@pytest.fixture(scope="module")
def visit():
    """Scans at new points: signal strengths, positions and floors."""
    random = np.random.default_rng(5)
    xy, floor = random.random((1000, 2)) * hall.SIZE_M, random.integers(2, size=1000)
    return hall.measure(xy, random, floor), xy, floor


def mean_error_m(model, dbm, xy):
    return hall.errors_m(model.locate(hall.fingerprints(dbm)).xy, xy).mean()


def test_new_scans_are_located_about_as_well_as_promised(model, visit):
    dbm, xy, floor = visit
    fixes = model.locate(hall.fingerprints(dbm))
    error_m = hall.errors_m(fixes.xy, xy)
    assert error_m.mean() < 2.3
    assert model.expected.mean_m == pytest.approx(error_m.mean(), rel=0.3)
    assert model.expected.median_m < model.expected.mean_m < model.expected.p90_m
    assert np.mean(fixes.level == floor) > 0.99
    assert 0.87 < np.mean(error_m <= fixes.radius_m) < 0.96


def test_half_the_access_points_switched_off_still_gives_a_fix(model, visit):
    dbm, xy, _ = visit
    assert mean_error_m(model, dbm * (np.arange(24) % 2), xy) < 1.7 * mean_error_m(model, dbm, xy)


def test_a_phone_that_reads_10_db_low_is_located_nearly_as_well(model, visit):
    dbm, xy, _ = visit
    assert mean_error_m(model, dbm - 10 * (dbm < 0), xy) < 1.15 * mean_error_m(model, dbm, xy)


def test_a_single_reading_gets_a_radius_that_admits_it(model, visit):
    dbm, xy, _ = visit
    luck = np.random.default_rng(0).random(dbm.shape) * (dbm < 0)
    fixes = model.locate(hall.fingerprints(dbm * (luck == luck.max(axis=1, keepdims=True))))
    assert np.mean(hall.errors_m(fixes.xy, xy) <= fixes.radius_m) > 0.8


def test_copies_of_a_scan_do_not_flatter_the_expected_error():
    random = np.random.default_rng(0)
    xy = random.random((100, 2)) * hall.SIZE_M
    dbm = hall.measure(xy, random)
    once = train(hall.survey_of(dbm, xy)).expected.mean_m
    copied = train(hall.survey_of(dbm.repeat(10, axis=0), xy.repeat(10, axis=0))).expected.mean_m
    assert copied == pytest.approx(once, rel=0.15)


def test_training_repeats_exactly_and_reports_rising_progress(model):
    done = []
    again = train(hall.survey(), progress=lambda share, step: done.append(share))
    assert (again.expected, again.locator.settings) == (model.expected, model.locator.settings)
    assert done == sorted(done)
    assert (done[0], done[-1]) == (0, 1)


def test_coordinates_far_from_the_origin_lose_nothing(model, visit):
    dbm, xy, _ = visit
    survey, origin = hall.survey(), np.array([-7e6, 4.8e6])
    moved = train(replace(survey, xy=survey.xy + origin))
    assert mean_error_m(moved, dbm, xy + origin) == pytest.approx(mean_error_m(model, dbm, xy), rel=1e-3)


@given(st.integers(3, 9), st.integers(1, 3), st.sampled_from([0.01, 1.0, 1000.0]), st.booleans())
def test_a_handful_of_places_in_a_row_is_enough(places, scans, unit, floor_each):
    xy = np.column_stack([np.linspace(1, 29, places), np.full(places, 10)]).repeat(scans, axis=0)
    dbm = hall.measure(xy, np.random.default_rng(0), fading_db=1.0)
    level = np.arange(places).repeat(scans) * floor_each
    fixes = train(hall.survey_of(dbm, xy * unit, level)).locate(hall.fingerprints(dbm))
    assert hall.errors_m(fixes.xy / unit, xy).max() < 4
    assert (fixes.level == level).all()
    assert np.isfinite(fixes.radius_m).all()


def test_silent_scans_and_transmitters_are_left_out():
    dbm = [[-50, 0, -70], [-60, 0, -60], [0, 0, 0], [-70, 0, -50]]
    model = train(hall.survey_of(dbm, [(0, 0), (5, 0), (7, 7), (10, 0)], names=("a", "dead", "b")))
    assert model.transmitters == ("a", "b")
    assert model.places.xy.tolist() == [[0, 0], [5, 0], [10, 0]]


@pytest.mark.parametrize(
    ("dbm", "xy", "cause"),
    [
        (np.full((4, 3), -50), [(0, 0), (0, 0), (5, 0), (5, 0)], "2 of the 3 places"),
        (np.zeros((3, 3)), [(0, 0), (5, 0), (9, 0)], "No scan"),
        (np.zeros((0, 3)), np.zeros((0, 2)), "No scan"),
        (-50 * np.eye(3), [(0, 0), (5, 0), (9, 0)], "the same transmitter"),
    ],
)
def test_a_survey_too_small_to_use_is_refused_with_the_cause(dbm, xy, cause):
    with pytest.raises(InputError, match=cause):
        train(hall.survey_of(dbm, xy, names=("a", "b", "c")))


def test_an_unknown_model_is_refused_with_the_choices():
    with pytest.raises(ValidationError, match=r"'default'.*'mknn'"):
        Recipe(model="oracle")


def test_every_model_has_a_title_and_a_method():
    assert set(get_args(ModelName)) == set(MODEL_TITLES) == {"default", *METHODS}


def test_a_bare_fit_admits_that_its_error_is_unknown_and_is_never_stored(visit):
    bare, trained = (make(hall.survey(), Recipe(model="mknn")) for make in (fit, train))
    assert (bare.measured, trained.measured) == (False, True)
    scans = hall.fingerprints(visit[0])
    assert np.isnan(bare.locate(scans).radius_m).all()
    np.testing.assert_equal(bare.locate(scans).xy, trained.locate(scans).xy)
    with pytest.raises(ValueError, match="never stored"):
        bare.to_bytes()


def test_a_published_model_keeps_the_promise_of_its_radius(visit):
    dbm, xy, _ = visit
    fixes = train(hall.survey(), Recipe(model="mknn")).locate(hall.fingerprints(dbm))
    assert 0.87 < np.mean(hall.errors_m(fixes.xy, xy) <= fixes.radius_m) < 0.97


def test_grid_search_is_not_fooled_by_copies_of_a_scan():
    random = np.random.default_rng(0)
    xy = random.random((300, 2)) * hall.SIZE_M
    survey = hall.survey_of(hall.measure(xy, random).repeat(5, axis=0), xy.repeat(5, axis=0))
    usual = train(survey, Recipe(model="knn-manhattan"))
    searched = train(survey, Recipe(model="knn-manhattan", grid_search=True))
    assert (usual.settings, searched.settings) == ({"k": 5}, {"k": 15})  # a random split would pick 1
    assert 1 < searched.expected.mean_m < 0.9 * usual.expected.mean_m


def test_places_are_held_out_whole():
    survey = hall.survey()
    fold = held_out_folds(survey, 5, seed=0)
    assert (fold.reshape(-1, 5) == fold[::5, None]).all()
    assert np.bincount(fold) == pytest.approx([400] * 5, rel=0.25)
    assert (fold != held_out_folds(survey, 5, seed=1)).any()


@pytest.mark.parametrize("timed", [False, True])
def test_named_places_are_held_out_in_unbroken_blocks(timed):
    survey = rooms.survey(places=3, scans=20)
    time_s = np.random.default_rng(0).permutation(60) if timed else np.arange(60)
    fold = held_out_folds(replace(survey, time_s=time_s if timed else None), 4, seed=0)
    for place in range(3):
        here = survey.level == place
        blocks = fold[here][time_s[here].argsort()].reshape(4, 5)
        assert (blocks == blocks[:, :1]).all()
        assert sorted(blocks[:, 0]) == [0, 1, 2, 3]


@pytest.mark.parametrize(("places", "scans", "cause"), [(1, 9, "one place"), (2, 1, "held out")])
def test_too_few_named_places_are_refused_with_the_cause(places, scans, cause):
    with pytest.raises(InputError, match=cause):
        train(rooms.survey(places, scans))


def test_the_uji_validation_scans_are_found_on_their_floors(data):
    model = train(read_survey(data / "radio/uji/trainingData.csv.gz"))
    test = read_survey(data / "radio/uji/validationData.csv.gz")
    fixes = model.locate(test.fingerprints)
    error = hall.errors_m(fixes.xy, test.xy)
    right = [model.levels[a] == test.levels[b] for a, b in zip(fixes.level, test.level, strict=True)]
    assert error.mean() < 7
    assert np.mean(right) > 0.94
    assert 0.85 < np.mean(error <= fixes.radius_m) < 0.95
