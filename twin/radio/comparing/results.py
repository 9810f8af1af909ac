"""What a comparison finds. Errors are horizontal, in the survey's own unit, and rates run from 0 to 1."""

from dataclasses import dataclass
from enum import StrEnum

from pydantic import BaseModel, ConfigDict

from twin.levels import Level
from twin.radio.comparing.request import ComparisonRequest, Split


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True)


class Scores(Frozen):
    """Errors are those of the scans with a fix. In every rate, a scan without one counts as wrong."""

    scans: int
    no_fix_rate: float
    mean_error_m: float | None = None
    p25_error_m: float | None = None
    median_error_m: float | None = None
    p75_error_m: float | None = None
    p95_error_m: float | None = None
    max_error_m: float | None = None
    building_hit_rate: float | None
    floor_hit_rate: float | None
    """Building and floor both right."""
    accuracy: float
    precision: float
    recall: float
    f1: float
    kappa: float | None


class Measures(Scores):
    train_mean_error_m: float | None
    train_accuracy: float
    error_gap_m: float | None
    accuracy_gap: float
    fit_s: float
    predict_ms_per_scan: float


class SurveySize(Frozen):
    """How a model did when trained on part of the survey."""

    scans: int
    training: Scores
    validation: Scores


class Outcome(StrEnum):
    WAITING = "waiting"
    DONE = "done"
    OUT_OF_TIME = "out of time"
    FAILED = "failed"


class Result(Frozen):
    model: str
    split: Split
    outcome: Outcome
    reason: str = ""
    measures: Measures | None = None
    sizes: tuple[SurveySize, ...] = ()


class Located(Frozen):
    """A sample of the scans that were tested, in time order, as columns. None means no fix."""

    true_x: tuple[float, ...]
    true_y: tuple[float, ...]
    x: tuple[float | None, ...]
    y: tuple[float | None, ...]
    level: tuple[int, ...]
    """The true one, as an index into `Setup.levels`."""
    time_s: tuple[float, ...] | None


class Confusion(Frozen):
    labels: tuple[str, ...]
    cells: tuple[tuple[int, int, int], ...]
    """The true label, the predicted one and the number of scans, wherever there are any."""


class Details(Frozen):
    """What the plots of one result need. Its size does not grow with the survey's."""

    error_cdf: tuple[tuple[float, float], ...]
    """An error, and the share of all scans that were located within it."""
    located: Located | None
    confusion: Confusion
    devices: dict[str, Scores]
    losses: tuple[tuple[float | None, float | None], ...]
    """Of a network: on training and on validation scans, after each epoch of its first fit."""


@dataclass(frozen=True)
class Finding:
    result: Result
    details: Details | None = None


class Setup(Frozen):
    """What is known once the files are read."""

    request: ComparisonRequest
    survey_name: str
    test_name: str | None
    summary: str
    notes: tuple[str, ...]
    levels: tuple[Level, ...]
    names_places: bool
    labels: str
    """In words, what accuracy, precision, recall, F1 and kappa are counted over."""
    splits: dict[Split, str]
    """The headline first, each with how it was made."""

    @property
    def headline(self) -> Split:
        return next(iter(self.splits))


class Comparison(Frozen):
    setup: Setup
    results: tuple[Result, ...] = ()

    def with_result(self, result: Result) -> "Comparison":
        others = (old for old in self.results if (old.model, old.split) != (result.model, result.split))
        return self.model_copy(update={"results": (*others, result)})

    def ranking(self, split: Split) -> list[Result]:
        """A row for every model that was asked for: the best first, and those without scores last."""
        found = {result.model: result for result in self.results if result.split == split}
        rows = [
            found.get(model) or Result(model=model, split=split, outcome=Outcome.WAITING)
            for model in self.setup.request.models
        ]
        return sorted(rows, key=_rank)


def _rank(result: Result) -> tuple[int, float]:
    if result.measures is None:
        return (2 if result.outcome == Outcome.WAITING else 3), 0.0
    if result.measures.mean_error_m is None:
        return 1, -result.measures.accuracy
    return 0, result.measures.mean_error_m
