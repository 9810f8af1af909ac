"""What every published method is given, and what it gives back."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from models.arrays import Arrays
from models.locating.readings import Floats, Indices
from models.published.strengths import Strengths

SEED = 0


class Examples(NamedTuple):
    """Scans at known positions. Where places are only named, each is a level and `xy` is zero."""

    strengths: Strengths
    xy: Floats
    level: Indices

    def take(self, rows: Indices) -> "Examples":
        return Examples(self.strengths[rows], self.xy[rows], self.level[rows])


class Guesses(NamedTuple):
    xy: Floats
    """(scans, 2)"""
    level: Indices
    """(scans,)"""


class Predictor(Protocol):
    """A fitted method: plain arrays, and the NumPy that evaluates them."""

    def predict(self, strengths: Strengths) -> Guesses: ...

    def to_arrays(self) -> Arrays: ...


@dataclass(frozen=True)
class FitLog:
    """Where a fit tells how it is going."""

    progress: Callable[[float], None] = lambda done: None
    losses: list[tuple[float, float]] = field(default_factory=list)
    """A network adds its training and validation loss after each epoch."""
