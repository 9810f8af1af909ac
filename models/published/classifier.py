"""Locating by classification: one label for each surveyed place, and the fix is the best-scoring place."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from models.arrays import Arrays, floats, indices, require
from models.locating.places import cell_numbers, place_size_m
from models.locating.readings import Floats, Indices
from models.published.predictor import Examples, FitLog, Guesses
from models.published.strengths import Strengths

MOST_LABELS = 1000
"""A classifier's cost grows with its labels, an SVM's with their square. Beyond this, neighbours merge."""


class Scorer(Protocol):
    def scores(self, strengths: Strengths) -> NDArray[Any]:
        """(scans, labels), highest for the predicted label."""

    def to_arrays(self) -> Arrays: ...


@dataclass(frozen=True, eq=False)
class PlaceClassifier:
    scorer: Scorer
    xy: Floats
    """(labels, 2)"""
    level: Indices
    """(labels,)"""

    @classmethod
    def fit(
        cls, fit_scorer: Callable[..., Scorer], examples: Examples, log: FitLog, **settings: float
    ) -> Self:
        label = place_labels(examples.xy, examples.level)
        _, first, scans = np.unique(label, return_index=True, return_counts=True)
        xy = np.column_stack([np.bincount(label, axis) / scans for axis in examples.xy.T])
        return cls(fit_scorer(examples.strengths, label, log, **settings), xy, examples.level[first])

    def predict(self, strengths: Strengths) -> Guesses:
        label = self.scorer.scores(strengths).argmax(axis=1)
        return Guesses(self.xy[label], self.level[label])

    def to_arrays(self) -> Arrays:
        return {**self.scorer.to_arrays(), "label_xy": self.xy, "label_level": self.level}

    @classmethod
    def from_arrays(
        cls, load_scorer: Callable[[Arrays, int, int], Scorer], arrays: Arrays, transmitters: int, levels: int
    ) -> Self:
        xy = floats(arrays, "label_xy", None, 2)
        require(len(xy) > 0, "a label")
        level = indices(arrays, "label_level", len(xy), below=levels)
        return cls(load_scorer(arrays, transmitters, len(xy)), xy, level)


def place_labels(xy: Floats, level: Indices) -> Indices:
    """(scans,), numbered from 0 without gaps."""
    most = max(MOST_LABELS, len(np.unique(level)))
    size_m = place_size_m(xy)
    while (label := cell_numbers(xy, level, size_m)).max() >= most:
        size_m *= 1.2
    return label
