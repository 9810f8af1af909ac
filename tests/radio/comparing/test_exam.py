import numpy as np
import pytest

from tests.bench import survey_csv
from tests.radio.comparing.surveys import named_places_csv, prepared, scans_csv
from twin.errors import InputError
from twin.radio.comparing.request import RANDOM_SPLITS

TWO_FLOORS = scans_csv(["x", "y", "floor"], [(x, 1, floor, (x, floor)) for x in range(9) for floor in (1, 2)])


def test_only_the_random_splits_test_on_places_that_were_trained_on(tmp_path):
    setup, exam = prepared(tmp_path, survey_csv(), splits=RANDOM_SPLITS)
    places = [tuple(xy) for xy in exam.truth.survey.xy]
    tested = {split: sum(len(fold.tested) for fold in folds) for split, folds in exam.folds.items()}
    assert (setup.headline, tested) == ("places", {"places": 240, "80-20": 48, "70-30": 72, "k-fold": 240})
    for split, folds in exam.folds.items():
        for training, tested in folds:
            assert sorted([*training, *tested]) == list(range(240))
            shared = {places[row] for row in training} & {places[row] for row in tested}
            assert bool(shared) == split.optimistic


def test_named_places_are_tested_on_blocks_of_time(tmp_path):
    setup, exam = prepared(tmp_path, named_places_csv())
    assert (setup.headline, setup.labels) == ("time-blocks", "the named places")
    assert (np.diff(exam.folds["time-blocks"][0].tested.reshape(3, 4)) == 1).all()


def test_a_test_files_floors_are_matched_by_name_and_it_is_never_trained_on(tmp_path):
    test = scans_csv(["x", "y", "floor"], [(1, 1, 2, (1, 2)), (2, 1, 7, (2, 2))])
    setup, exam = prepared(tmp_path, TWO_FLOORS, test)
    [(training, tested)] = exam.folds["test-file"]
    assert [setup.levels[level].floor for level in exam.truth.survey.level[tested]] == [2, 7]
    assert max(training) == max(np.concatenate(exam.folds["80-20"][0])) == 17
    assert "on floors that the survey lacks" in setup.notes[-1]


def test_floor_hits_are_not_made_up_for_a_test_file_without_floors(tmp_path):
    setup, exam = prepared(tmp_path, TWO_FLOORS, survey_csv())
    assert not exam.truth.knows_levels
    assert "hits are not counted" in setup.notes[-1]


@pytest.mark.parametrize(
    ("survey", "test", "reason"),
    [
        (survey_csv(), survey_csv(names=[f"wap{n}" for n in range(5)]), "test.csv: .* none of the survey's"),
        (survey_csv(), named_places_csv(), "test.csv: the test file must give x and y"),
        (scans_csv(["x", "y"], [(1, 1, (1, 1))] * 9), None, "survey.csv: the survey is too small"),
    ],
    ids=["other transmitters", "other kind", "one place"],
)
def test_files_that_cannot_be_compared_are_refused(tmp_path, survey, test, reason):
    with pytest.raises(InputError, match=reason):
        prepared(tmp_path, survey, test)
