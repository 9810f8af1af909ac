"""A value that changes at moments and holds between them, such as a state or a power reading."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]


class Steps(NamedTuple):
    starts_s: Floats
    """Rising. Before the first, the value is 0."""
    values: NDArray[Any]

    def at(self, times_s: Floats) -> NDArray[Any]:
        return led_by(0, self.values)[np.searchsorted(self.starts_s, times_s, "right")]

    def just_before(self, times_s: Floats) -> NDArray[Any]:
        return led_by(0, self.values)[np.searchsorted(self.starts_s, times_s, "left")]

    def integral(self, times_s: Floats) -> Floats:
        """Up to each of the times, which may have any shape. The last value must be 0."""
        if not self.values.any():
            return np.zeros_like(times_s)
        areas = np.cumsum(self.values[:-1] * np.diff(self.starts_s))
        return np.asarray(np.interp(times_s, self.starts_s, led_by(0, areas)))

    def within(self, windows_s: Floats) -> Floats:
        """The integral over each (start, end) row."""
        return np.diff(self.integral(windows_s))[:, 0]

    def merged(self) -> "Steps":
        changes = self.values != led_by(0, self.values)[:-1]
        return Steps(self.starts_s[changes], self.values[changes])

    def cut(self, since_s: float, until_s: float) -> "Steps":
        """The steps of a period, the first of which starts with it."""
        inside = self.starts_s[(self.starts_s > since_s) & (self.starts_s < until_s)]
        starts_s = led_by(since_s, inside)
        return Steps(starts_s, self.at(starts_s))


def from_stretches(starts_s: Floats, ends_s: Floats, values: NDArray[Any]) -> Steps:
    """0 between the stretches, which are sorted by start. Where they overlap, the earlier one holds."""
    starts_s = np.maximum(starts_s, led_by(-np.inf, np.maximum.accumulate(ends_s))[:-1])
    kept = ends_s > starts_s
    edges_s, levels = np.empty(2 * kept.sum()), np.zeros(2 * kept.sum(), values.dtype)
    edges_s[::2], edges_s[1::2], levels[::2] = starts_s[kept], ends_s[kept], values[kept]
    lasts = np.diff(edges_s, append=np.inf) > 0
    return Steps(edges_s[lasts], levels[lasts]).merged()


def from_spans(spans_s: Sequence[tuple[float, float]]) -> Steps:
    """True inside any of the (start, end) pairs."""
    starts_s, ends_s = np.array(sorted(spans_s), float).reshape(-1, 2).T
    return from_stretches(starts_s, ends_s, np.ones(len(starts_s), bool))


def shared_starts(*all_steps: Steps) -> Floats:
    return np.unique(np.concatenate([each.starts_s for each in all_steps]))


def led_by(first: float, values: NDArray[Any]) -> NDArray[Any]:
    """Of the values' own type. A report does this thousands of times, and `np.insert` is slow."""
    return np.concatenate((np.array([first], values.dtype), values))
