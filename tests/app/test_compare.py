import csv
import json

import pytest

from tests.bench import survey_csv
from tests.radio.comparing.surveys import named_places_csv


@pytest.fixture
def compare(floortwin):
    return lambda arguments, status=0: floortwin("compare", *arguments.split(), status=status)


def test_json_ranks_on_the_test_file_and_keeps_random_splits_apart(compare, tmp_path):
    (tmp_path / "moved.csv").write_bytes(survey_csv(written=lambda x, y: (x + 3, y + 4)))
    printed = compare("survey.csv --test moved.csv --model mknn --split all --json --csv out.csv")
    report = json.loads(printed)
    [mknn] = report["models"]
    assert (mknn["name"], mknn["split"], mknn["scans"], mknn["floor_hit_rate"]) == (
        "mknn",
        "test-file",
        240,
        1,
    )
    assert (mknn["mean_error_m"], mknn["error_gap_m"]) == pytest.approx((5, 5), abs=0.01)
    assert list(report["optimistic"]) == ["80-20", "70-30", "k-fold"]
    rows = list(csv.DictReader((tmp_path / "out.csv").read_text().splitlines()))
    assert [row["optimistic"] for row in rows] == ["False", "True", "True", "True"]
    assert float(rows[0]["mean_error_m"]) == pytest.approx(5, abs=0.01)


def test_named_places_print_a_table_of_accuracy_and_no_distances(compare, tmp_path):
    (tmp_path / "rooms.csv").write_bytes(named_places_csv())
    *_, title, columns, _, row = compare("rooms.csv --model mknn --split none").splitlines()
    assert title.startswith("Blocks of time held out: 60 scans tested in 5 folds")
    assert columns.split()[:3] == ["Model", "Accuracy", "Precision"]
    assert row.split()[:6] == ["mknn", "100.0", "100.0", "100.0", "100.0", "1.00"]


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ("missing.csv", "missing.csv"),
        ("survey.csv --test missing.csv", "missing.csv"),
        ("survey.csv --model magic", "no model named 'magic'"),
        ("survey.csv --split 50-50", "Choose from: 80-20, 70-30, k-fold"),
        ("survey.csv --seconds 0", "seconds"),
        ("survey.csv --csv survey.csv", "one of the inputs"),
        ("survey.csv --model mknn --ssid guests", "survey.csv: no model could be trained"),
    ],
)
def test_bad_input_exits_with_its_reason(compare, arguments, reason):
    assert reason in compare(arguments, status=2)
