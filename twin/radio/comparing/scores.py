"""From fixes and the truth to errors, hit rates and the scores of a classifier."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from models.locating.readings import Floats, Indices
from twin.radio.comparing.labels import Labels
from twin.radio.comparing.results import Scores
from twin.radio.survey import Survey

PERCENTILES = {
    "p25_error_m": 25,
    "median_error_m": 50,
    "p75_error_m": 75,
    "p95_error_m": 95,
    "max_error_m": 100,
}


@dataclass(frozen=True)
class Answers:
    """Where a model put some of the survey's scans."""

    rows: Indices
    xy: Floats
    level: Indices
    """An index into the survey's levels, and -1 for no fix."""

    @classmethod
    def joined(cls, parts: list[Self]) -> Self:
        return cls(
            *map(np.concatenate, zip(*((part.rows, part.xy, part.level) for part in parts), strict=True))
        )

    def only(self, picked: NDArray[Any]) -> Self:
        return type(self)(self.rows[picked], self.xy[picked], self.level[picked])


@dataclass(frozen=True)
class Truth:
    survey: Survey
    """With the test file's scans after its own, if there is one."""
    labels: Labels
    knows_levels: bool
    """False for a test file that does not say which of several floors its scans are on."""

    def errors_m(self, answers: Answers) -> Floats:
        """Of the scans with a fix. Named places have no distances."""
        if self.survey.names_places:
            return np.empty(0)
        return np.asarray(np.hypot(*(answers.xy - self.survey.xy[answers.rows]).T)[answers.level >= 0])

    def true_and_predicted(self, answers: Answers) -> tuple[Indices, Indices]:
        true = self.labels.of(self.survey.xy[answers.rows], self.survey.level[answers.rows].astype(np.int64))
        return true, self.labels.of(answers.xy, answers.level)

    def score(self, answers: Answers) -> Scores:
        errors_m = self.errors_m(answers)
        distances = {}
        if len(errors_m):
            distances = {name: np.percentile(errors_m, share) for name, share in PERCENTILES.items()}
            distances["mean_error_m"] = errors_m.mean()
        levels = self.survey.levels
        return Scores(
            scans=len(answers.rows),
            no_fix_rate=float(np.mean(answers.level < 0)),
            building_hit_rate=self._hit_rate(answers, [level.building for level in levels]),
            floor_hit_rate=self._hit_rate(answers, [(level.building, level.floor) for level in levels]),
            **distances,
            **class_scores(*self.true_and_predicted(answers)),
        )

    def _hit_rate(self, answers: Answers, name_of_level: list[Any]) -> float | None:
        if not self.knows_levels:
            return None
        numbers = {name: number for number, name in enumerate(name_of_level)}
        number = np.array([numbers[name] for name in name_of_level])
        same = number[answers.level] == number[self.survey.level[answers.rows]]
        return float(np.mean(same & (answers.level >= 0)))


def class_scores(true: Indices, predicted: Indices) -> dict[str, Any]:
    """Precision, recall and F1 are plain means over the labels that truly occur. Kappa is Cohen's."""
    size = max(true.max(), predicted.max()) + 1
    actual = np.bincount(true, minlength=size)
    occurs = actual > 0
    actual = actual[occurs]
    claimed = np.bincount(predicted[predicted >= 0], minlength=size)[occurs]
    right = np.bincount(true[true == predicted], minlength=size)[occurs]
    accuracy, by_chance = right.sum() / len(true), actual @ claimed / len(true) ** 2
    return {
        "accuracy": accuracy,
        "precision": np.mean(right / np.maximum(claimed, 1)),
        "recall": np.mean(right / actual),
        "f1": np.mean(2 * right / (actual + claimed)),
        "kappa": (accuracy - by_chance) / (1 - by_chance) if by_chance < 1 else None,
    }
