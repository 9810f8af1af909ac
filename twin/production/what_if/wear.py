"""Failures that are forecast for machines, which a simulation lets happen unless maintenance comes first."""

import math

import numpy as np
from pydantic import Field

from twin.production.shop import Part
from twin.production.standing import Standing


class ComingFailure(Part):
    """The chance that a machine has failed by each of some moments. It rises evenly between them."""

    moments_s: tuple[float, ...]
    chances: tuple[float, ...]
    words: str
    """The forecast that it comes from."""

    def moment_s(self, chance: float) -> float:
        """Infinite for a chance that is never reached."""
        return float(np.interp(chance, self.chances, self.moments_s, right=math.inf))


class WornStanding(Standing):
    """A site's standing, where live forecasts tell more than a shop's tables can."""

    failures: dict[str, ComingFailure] = Field(default_factory=dict)
