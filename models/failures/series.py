"""Readings in order, and what can be said of each from those before it."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from models.locating.readings import Floats, Indices

Flags = NDArray[np.bool_]

SLOPE_DAMPING = 8.0
"""Added to the variance of a window's positions, so that a few noisy readings make no steep trend."""


class Series(NamedTuple):
    """Stretches of readings laid end to end, each oldest first. A stretch is a machine, or one life of it."""

    values: Floats
    """(rows, inputs), with nothing missing."""
    first: Indices
    """(rows,), the row at which each row's stretch begins."""
    age: Floats
    """(rows,)"""


class Sums:
    """Running sums, from which any window's mean and trend come in constant time."""

    def __init__(self, values: Floats, first: Indices) -> None:
        self._first = first
        position = np.arange(len(values)) - first
        start = np.zeros((1, values.shape[1]))
        self._plain = np.concatenate([start, values.cumsum(axis=0)])
        self._weighted = np.concatenate([start, (values * position[:, None]).cumsum(axis=0)])

    def opening(self, rows: Indices, window: int) -> Floats:
        """(rows, inputs), the mean of the stretch's first readings, none of them after the row."""
        first = self._first[rows]
        return _mean(self._plain, first, np.minimum(first + window, rows + 1))

    def mean(self, rows: Indices, window: int) -> Floats:
        return _mean(self._plain, self._since(rows, window), rows + 1)

    def trend(self, rows: Indices, window: int) -> Floats:
        """The rise of a least-squares line over a whole window."""
        since = self._since(rows, window)
        middle = ((since + rows) / 2 - self._first[rows])[:, None]
        covariance = _mean(self._weighted, since, rows + 1) - middle * self.mean(rows, window)
        variance = ((rows + 1 - since) ** 2 - 1)[:, None] / 12
        rise: Floats = window * covariance / (variance + SLOPE_DAMPING)
        return rise

    def _since(self, rows: Indices, window: int) -> Indices:
        return np.maximum(self._first[rows], rows + 1 - window)


def first_rows(begins: Flags) -> Indices:
    """For each row, the latest row up to it at which a stretch begins."""
    return np.maximum.accumulate(np.arange(len(begins)) * begins)


def _mean(sums: Floats, since: Indices, until: Indices) -> Floats:
    return (sums[until] - sums[since]) / (until - since)[:, None]
