"""90% intervals, from how forecasts fared on held-out readings."""

from typing import NamedTuple, Self

import numpy as np
from scipy.special import bdtr, bdtrc, betaincinv

from models.arrays import Arrays, floats, require
from models.failures.series import Flags
from models.locating.readings import Floats, Indices

TAIL = 0.05
RISK_EDGES = np.array([0, 0.003, 0.01, 0.03, 0.1, 0.3, 0.6, 0.9])
"""Where each band of risks begins."""
LIFE_KNOTS = 11
FEWEST_NEIGHBOURS = 60


class Intervals(NamedTuple):
    """The ends of the interval at some forecasts, between which they are interpolated."""

    forecast: Floats
    low: Floats
    high: Floats

    @classmethod
    def of_life(cls, forecast: Floats, truth: Floats, horizon: float, lives: int) -> Self:
        """For the true time left: the errors of the most similar held-out forecasts.

        Readings with the whole horizon left are many and easy, and would narrow it for those that matter.
        """
        if (within := truth < horizon).any():
            forecast, truth = forecast[within], truth[within]
        knots = np.linspace(0, horizon, LIFE_KNOTS)
        count = max(len(forecast) // 12, FEWEST_NEIGHBOURS)
        errors = [(truth - forecast)[np.argsort(np.abs(forecast - knot))[:count]] for knot in knots]
        # One life's errors are alike, so a few lives show less than the whole spread.
        tail = max(TAIL * (1 - 5 / lives), TAIL / 10)
        low, high = knots + np.quantile(errors, [tail, 1 - tail], axis=1)
        high[high > 0.97 * horizon] = 1.03 * horizon  # so near the horizon, the truth may lie beyond it
        return cls(knots, low, high)

    @classmethod
    def of_risk(cls, forecast: Floats, failed: Flags) -> Self:
        """For the share of failures among readings in the same band of risk: Jeffreys' interval."""
        readings, failures = _tally(forecast, failed)
        low, high = (betaincinv(failures + 0.5, readings - failures + 0.5, q) for q in (TAIL, 1 - TAIL))
        low[failures == 0], high[failures == readings] = 0, 1
        ends = np.append(RISK_EDGES[1:] - 1e-12, 1)
        return cls(np.column_stack([RISK_EDGES, ends]).ravel(), low.repeat(2), high.repeat(2))

    def around(self, forecast: Floats) -> tuple[Floats, Floats]:
        low, high = (np.interp(forecast, self.forecast, end) for end in (self.low, self.high))
        return low.clip(0, forecast), high.clip(forecast, self.forecast[-1])

    def holds(self, forecast: Floats, truth: Floats) -> Flags:
        low, high = self.around(forecast)
        return (low <= truth) & (truth <= high)

    def bands_hold(self, forecast: Floats, failed: Flags) -> Flags:
        """For each band of risk in use: whether some rate in its interval explains its count of failures."""
        readings, failures = _tally(forecast, failed)
        too_few = bdtr(failures, readings, self.low[::2]) < TAIL
        too_many = bdtrc(failures - 1, readings, self.high[::2]) < TAIL
        holds: Flags = ~(too_few | too_many)[readings > 0]
        return holds

    def to_arrays(self) -> Arrays:
        return {"intervals": np.array(self)}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        forecast, low, high = floats(arrays, "intervals", 3, None)
        require(len(forecast) > 0 and (np.diff(forecast) > 0).all(), "intervals in order")
        return cls(forecast, low, high)


def _tally(forecast: Floats, failed: Flags) -> tuple[Indices, Indices]:
    band = np.searchsorted(RISK_EDGES, forecast, side="right") - 1
    return np.bincount(band, minlength=len(RISK_EDGES)), np.bincount(band[failed], minlength=len(RISK_EDGES))
