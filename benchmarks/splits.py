"""What each kind of split makes of the same two models on UJIIndoorLoc (Torres-Sospedra et al. 2014)."""

from collections.abc import Sequence
from pathlib import Path

from benchmarks.report import DATA, Row
from twin.radio.comparing.engine import findings, prepare
from twin.radio.comparing.request import RANDOM_SPLITS, SPLIT_TITLES, ComparisonRequest, Split
from twin.radio.comparing.results import Result
from twin.radio.trained import Source

SURVEY = DATA / "radio" / "uji" / "trainingData.csv.gz"
TEST = SURVEY.with_name("validationData.csv.gz")


def run() -> list[Row]:
    return [*_rows(TEST, ()), *_rows(None, RANDOM_SPLITS)]


def _rows(test: Path | None, splits: Sequence[Split]) -> list[Row]:
    request = ComparisonRequest(models=("default", "mknn"), splits=tuple(splits), seconds=600)
    paths = [SURVEY, test] if test else [SURVEY]
    setup, exam = prepare(
        paths, [Source(name=SURVEY.name)], Source(name=test.name) if test else None, request
    )
    results = {
        (finding.result.model, finding.result.split): finding.result
        for finding in findings(exam, request, lambda share, doing: None, curves=False)
    }
    return [
        Row(
            f"UJI, {SPLIT_TITLES[split].lower()}{' (optimistic)' * split.optimistic}",
            _words(results["default", split]),
            f"MKNN {_words(results['mknn', split])}",
        )
        for split in setup.splits
    ]


def _words(result: Result) -> str:
    if result.measures is None:
        return result.reason
    return f"{result.measures.mean_error_m:.2f}, floor {result.measures.floor_hit_rate:.1%}"
