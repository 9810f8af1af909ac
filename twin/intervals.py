"""How sure a mean of several simulated runs is."""

from collections.abc import Sequence
from statistics import fmean, stdev

from pydantic import BaseModel, ConfigDict


class Interval(BaseModel):
    """A mean with its 95% confidence interval."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    mean: float
    low: float
    high: float


def interval(values: Sequence[float]) -> Interval:
    """Student's, from two values or more."""
    from scipy.special import stdtrit

    mean = fmean(values)
    half = float(stdtrit(len(values) - 1, 0.975) * stdev(values) / len(values) ** 0.5)
    return Interval(mean=mean, low=mean - half, high=mean + half)
