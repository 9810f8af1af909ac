from dataclasses import replace

import numpy as np
import pytest

from benchmarks.radio_sites import errors_m, random_points, simulated_scans
from benchmarks.workbench import OFFICE, OFFICE_PICTURE, office_receivers, scans_at
from twin.errors import InputError
from twin.levels import Level
from twin.plan.read import read_plan
from twin.radio.reading import read_survey
from twin.radio.training import train
from twin.radio.workbench.path_loss import AccessPoint
from twin.radio.workbench.predicted import predicted_survey


@pytest.fixture(scope="module")
def points(field):
    return [AccessPoint(name, x, y, 0) for name, (x, y) in zip(field.names, field.access_points, strict=True)]


def sampled(plan, field, places):
    return simulated_scans(field, np.repeat(random_points(plan, places, seed=1), 8, axis=0), seed=2)


def test_the_error_falls_as_samples_come_and_stays_near_the_promise(plan, field, points):
    test = simulated_scans(field, random_points(plan, 1500, seed=3), seed=4)
    actual_m = []
    for measured in (None, sampled(plan, field, 30), sampled(plan, field, 200)):
        model = train(predicted_survey(plan, points, measured))
        actual_m.append(errors_m(model, test).mean())
        assert 0.85 < model.expected.mean_m / actual_m[-1] < 1.5
    assert 3.5 > actual_m[0] > actual_m[1] > actual_m[2]


def test_a_prediction_repeats_exactly_and_says_what_it_is(plan, points):
    first, second = (predicted_survey(plan, points, None) for _ in range(2))
    assert (first.fingerprints.rssi_dbm != second.fingerprints.rssi_dbm).nnz == 0
    assert "predicted" in first.report.notes[0]
    assert first.fingerprints.rssi_dbm.data.max() < 0


def test_samples_calibrate_the_level_far_from_them(plan, field, points):
    def mean_dbm(offset_db):
        measured = simulated_scans(field, np.repeat([[2.0, 2.0], [6.0, 3.0], [3.0, 7.0]], 8, axis=0), seed=2)
        measured.fingerprints.rssi_dbm.data += offset_db
        survey = predicted_survey(plan, points, measured)
        return np.median(survey.fingerprints.rssi_dbm[np.flatnonzero(survey.xy[:, 0] > 20)].data)

    assert mean_dbm(10) - mean_dbm(0) == pytest.approx(10, abs=3)


def test_a_dense_survey_replaces_the_prediction_only_where_it_was_walked(plan, survey, points):
    left = scans_at(survey, np.flatnonzero(survey.xy[:, 0] < 15))
    mixed = predicted_survey(plan, points, left)
    assert np.array_equal(mixed.xy[: len(left.xy)], left.xy)
    assert np.mean(mixed.xy[len(left.xy) :, 0] > 13) > 0.95
    assert mixed.xy[:, 0].max() > plan.width_m - 1.5


def test_a_transmitter_without_a_position_is_kept(plan, field, points):
    survey = predicted_survey(plan, points[1:], sampled(plan, field, 60))
    assert survey.fingerprints.transmitters == (*field.names[1:], field.names[0])
    model = train(survey)
    loudest = model.places.xy[np.nanargmax(model.radio_map(field.names[0]))]
    assert np.hypot(*(loudest - field.access_points[0])) < 5


def test_scans_of_other_floors_and_mismatched_names_are_noted(plan, field, points):
    upstairs = replace(sampled(plan, field, 2), levels=(Level(floor=1),))
    assert "Left out 16 measured scans" in predicted_survey(plan, points, upstairs).report.notes[-1]
    misnamed = [replace(point, name=point.name.upper()) for point in points]
    assert "names match" in predicted_survey(plan, misnamed, sampled(plan, field, 2)).report.notes[-1]


@pytest.mark.parametrize(
    ("access_points", "words"),
    [
        ([], "no access points"),
        ([AccessPoint("a", 1, 1, 0), AccessPoint("b", 2, 2, 1)], "several floors"),
        ([AccessPoint("a", 1, 1, 0), AccessPoint("a", 2, 2, 0)], "same name"),
    ],
)
def test_unusable_access_points_are_refused(plan, access_points, words):
    with pytest.raises(InputError, match=words):
        predicted_survey(plan, access_points, None)


def test_the_real_office_is_located_from_its_plan_alone(data):
    model = train(predicted_survey(read_plan(OFFICE / "plan.png", OFFICE_PICTURE), office_receivers(), None))
    actual_m = errors_m(model, read_survey(OFFICE / "survey.csv")).mean()
    assert actual_m < 4.2
    assert model.expected.mean_m == pytest.approx(actual_m, rel=0.3)
