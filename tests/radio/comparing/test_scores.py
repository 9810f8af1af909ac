import numpy as np
import pytest
from sklearn import metrics

from tests.radio.comparing.surveys import prepared, scans_csv
from twin.radio.comparing.details import MOST_LABELS, MOST_SCANS, details_of
from twin.radio.comparing.scores import Answers, class_scores


def test_class_scores_are_scikit_learns():
    random = np.random.default_rng(0)
    true = random.integers(0, 6, 300)
    predicted = np.where(random.random(300) < 0.6, true, random.integers(-1, 8, 300))
    precision, recall, f1, _ = metrics.precision_recall_fscore_support(
        true, predicted, labels=np.unique(true), average="macro"
    )
    assert class_scores(true, predicted) == pytest.approx(
        {
            "accuracy": metrics.accuracy_score(true, predicted),
            "precision": precision,
            "recall": recall,
            "f1": f1,
            "kappa": metrics.cohen_kappa_score(true, predicted),
        }
    )


def test_kappa_is_unknown_with_a_single_label():
    assert class_scores(np.zeros(3, int), np.zeros(3, int))["kappa"] is None


def test_a_scan_with_no_fix_is_counted_and_misses_everything(tmp_path):
    rows = [
        (x, 0, building, floor, phone, (x, 0))
        for x, building, floor, phone in [(0, 1, 0, "a"), (3, 1, 1, "a"), (6, 2, 0, "a"), (9, 2, 0, "b")]
    ]
    truth = prepared(tmp_path, scans_csv(["x", "y", "building", "floor", "device"], rows))[1].truth
    xy = np.array([[0, 1], [0, 4], [6, 0], [np.nan, np.nan]])
    answers = Answers(np.arange(4), xy, np.array([0, 0, 2, -1]))

    scores, details = truth.score(answers), details_of(truth, answers, ())
    assert (scores.mean_error_m, scores.median_error_m, scores.max_error_m) == (2, 1, 5)
    assert (scores.no_fix_rate, scores.building_hit_rate, scores.floor_hit_rate) == (0.25, 0.75, 0.5)
    assert details.error_cdf == ((0, 0.25), (1, 0.5), (5, 0.75))
    assert details.located.x == (0, 0, 6, None)
    assert details.confusion.labels[2:] == ("Building 2, floor 0", "No fix")
    assert details.confusion.cells == ((0, 0, 1), (1, 0, 1), (2, 2, 1), (2, 3, 1))
    assert {name: each.mean_error_m for name, each in details.devices.items()} == {"a": 2, "b": None}


def test_the_plots_of_a_large_survey_stay_small_and_count_every_scan(tmp_path):
    rows = [(x, y, (x, y)) for x in range(50) for y in range(40)]
    truth = prepared(tmp_path, scans_csv(["x", "y"], rows), labels="places")[1].truth
    answers = Answers(np.arange(2000), truth.survey.xy + 0.2, np.zeros(2000, int))
    details = details_of(truth, answers, ())
    assert truth.score(answers).accuracy == 1
    assert (len(details.located.x), len(details.confusion.labels)) == (MOST_SCANS, MOST_LABELS + 1)
    assert sum(scans for *_, scans in details.confusion.cells) == 2000
