"""Gaussian naive Bayes: at each place, each transmitter's strength is a bell curve of its own."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from models.arrays import Arrays, floats
from models.locating.readings import Floats, Indices
from models.published.predictor import FitLog
from models.published.strengths import Strengths

LEAST_VARIANCE_DB2 = 1e-6


@dataclass(frozen=True, eq=False)
class NaiveBayes:
    """The log likelihood, multiplied out into a quadratic in the strengths."""

    quadratic: Floats
    """(transmitters, labels)"""
    linear: Floats
    """(transmitters, labels)"""
    constant: Floats
    """(labels,)"""

    @classmethod
    def fit(cls, strengths: Strengths, label: Indices, log: FitLog, *, smoothing: float) -> Self:
        """`smoothing` is the share of the survey's largest variance that is added to every variance."""
        from sklearn.naive_bayes import GaussianNB

        fitted = GaussianNB(var_smoothing=smoothing).fit(strengths.astype(np.float64), label)
        mean, variance = fitted.theta_.T, fitted.var_.T.clip(min=LEAST_VARIANCE_DB2)
        at_silence = -0.5 * (np.log(2 * np.pi * variance) + mean**2 / variance).sum(axis=0)
        return cls(-0.5 / variance, mean / variance, np.log(fitted.class_prior_) + at_silence)

    def scores(self, strengths: Strengths) -> Floats:
        exact = strengths.astype(np.float64)
        return exact**2 @ self.quadratic + exact @ self.linear + self.constant

    def to_arrays(self) -> Arrays:
        return {"quadratic": self.quadratic, "linear": self.linear, "constant": self.constant}

    @classmethod
    def from_arrays(cls, arrays: Arrays, transmitters: int, labels: int) -> Self:
        return cls(
            floats(arrays, "quadratic", transmitters, labels),
            floats(arrays, "linear", transmitters, labels),
            floats(arrays, "constant", labels),
        )
