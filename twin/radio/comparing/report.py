"""A comparison as columns for people, and as JSON and CSV for programs."""

from dataclasses import dataclass
from typing import Any

from twin.export import Rows
from twin.radio.comparing.results import Comparison, Measures, Result, Scores, Setup
from twin.radio.recipe import DEFAULT_PLACE_CLASSIFIER, MODEL_TITLES


@dataclass(frozen=True)
class Column:
    key: str
    group: str
    title: str
    unit: str
    how: str

    def text(self, scores: Scores) -> str:
        value = getattr(scores, self.key)
        if value is None:
            return "–"
        if isinstance(value, int):
            return f"{value:,}"
        if self.unit == "%":
            return f"{100 * value:.1f}"
        return f"{value:.3f}" if self.unit in ("s", "ms") else f"{value:.2f}"


def _percentile(key: str, title: str, share: str) -> Column:
    return Column(key, "Error", title, "m", f"{share} of the fixes were this near the truth, or nearer.")


def columns(setup: Setup) -> list[Column]:
    """Those that say something about this survey."""
    over = f"over {setup.labels}"
    errors = [
        Column("mean_error_m", "Error", "Mean", "m", "The mean horizontal distance from fix to truth."),
        _percentile("p25_error_m", "25%", "A quarter"),
        _percentile("median_error_m", "50%", "Half"),
        _percentile("p75_error_m", "75%", "Three quarters"),
        _percentile("p95_error_m", "95%", "95%"),
        _percentile("max_error_m", "100%", "All"),
        Column(
            "error_gap_m", "Error", "Gap", "m", "The mean error on tested scans, less that on training scans."
        ),
    ]
    building = Column("building_hit_rate", "Scans", "Building", "%", "Scans placed in the right building.")
    floor = Column("floor_hit_rate", "Scans", "Floor", "%", "Scans placed in the right building and floor.")
    gap = Column(
        "accuracy_gap", "Labels", "Gap", "%", "Accuracy on training scans, less that on tested ones."
    )
    classes = [
        Column("accuracy", "Labels", "Accuracy", "%", f"Scans given the right label, {over}."),
        Column(
            "precision", "Labels", "Precision", "%", f"How often a label was right when given: mean {over}."
        ),
        Column("recall", "Labels", "Recall", "%", f"How often a label was given when right: mean {over}."),
        Column("f1", "Labels", "F1", "%", f"The harmonic mean of precision and recall: mean {over}."),
        Column("kappa", "Labels", "Kappa", "", f"Cohen's kappa {over}: 0 is chance and 1 is perfect."),
    ]
    no_fix = "Scans that got no position. They are in no error, and count as wrong in every rate."
    return [
        *([*classes, gap] if setup.names_places else errors),
        *[building] * (len({level.building for level in setup.levels}) > 1),
        *[floor] * (len({(level.building, level.floor) for level in setup.levels}) > 1),
        Column("no_fix_rate", "Scans", "No fix", "%", no_fix),
        *([] if setup.names_places else classes),
        Column("fit_s", "Time", "Fit", "s", "One fit, with its libraries loaded already."),
        Column("predict_ms_per_scan", "Time", "Scan", "ms", "Locating one scan, in a batch of many."),
    ]


def title_of(model: str, setup: Setup) -> str:
    if model == "default" and setup.names_places:
        return f"{MODEL_TITLES[model]} ({MODEL_TITLES[DEFAULT_PLACE_CLASSIFIER].lower()})"
    return MODEL_TITLES[model]


def as_json(comparison: Comparison) -> dict[str, Any]:
    """`models` has the headline split alone, so that an optimistic figure is never taken for it."""
    setup = comparison.setup
    rows = {split: [_row(result, setup) for result in comparison.ranking(split)] for split in setup.splits}
    return {
        "survey": setup.survey_name,
        "test": setup.test_name,
        "split": setup.headline,
        "labels": setup.labels,
        "notes": setup.notes,
        "models": rows.pop(setup.headline),
        "optimistic": {split.value: models for split, models in rows.items()},
    }


def table(comparison: Comparison) -> tuple[list[str], Rows]:
    """Its header and its rows."""
    setup = comparison.setup
    rows = [_row(result, setup) for split in setup.splits for result in comparison.ranking(split)]
    return list(rows[0]), [list(row.values()) for row in rows]


def _row(result: Result, setup: Setup) -> dict[str, Any]:
    return {
        "name": result.model,
        "title": title_of(result.model, setup),
        "split": result.split.value,
        "optimistic": result.split.optimistic,
        "outcome": result.outcome.value,
        **(result.measures.model_dump() if result.measures else dict.fromkeys(Measures.model_fields)),
        "reason": result.reason,
    }
