"""k nearest neighbours (Bahl and Padmanabhan, RADAR, 2000), and MKNN, which weights them by distance.

The neighbours vote on the level, and those on it are averaged. MKNN was published with a k-d tree, which
is no help in hundreds of dimensions. An index by transmitter finds the same neighbours sooner.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal, Self

import numpy as np
from scipy.sparse import csr_array

from models.arrays import Arrays, floats, indices, require, sparse, sparse_parts
from models.locating.readings import Floats, Indices
from models.published.predictor import Examples, FitLog, Guesses
from models.published.strengths import Strengths

Power = Literal[1, 2]
MANHATTAN: Power = 1
EUCLIDEAN: Power = 2

SAME_SCAN_DB = 1e-9
"""An exact match is taken to be this far away, so that it outweighs all others."""


@dataclass(frozen=True, eq=False)
class Neighbours:
    by_transmitter: csr_array
    """(transmitters, surveyed scans), their strengths."""
    xy: Floats
    level: Indices
    k: int
    power: Power
    weighted: bool

    @classmethod
    def fit(cls, examples: Examples, log: FitLog, *, k: int, power: Power, weighted: bool) -> Self:
        strengths, xy, level = examples
        return cls(csr_array(strengths.T), xy, level, min(k, len(xy)), power, weighted)

    def predict(self, strengths: Strengths) -> Guesses:
        xy, level = np.empty((len(strengths), 2)), np.empty(len(strengths), np.int64)
        for row, scan in enumerate(strengths):
            nearest, distance_db = self.nearest(scan)
            weight = 1 / distance_db.clip(min=SAME_SCAN_DB) if self.weighted else np.ones(self.k)
            votes = np.bincount(self.level[nearest], weight)[self.level[nearest]]
            level[row] = self.level[nearest[votes.argmax()]]  # a tie goes to the nearer
            weight *= self.level[nearest] == level[row]
            xy[row] = (weight / weight.sum()) @ self.xy[nearest]
        return Guesses(xy, level)

    def nearest(self, scan: Strengths) -> tuple[Indices, Floats]:
        """The k nearest surveyed scans and their distances, nearest first. Ties go to the earlier."""
        # Start as if no transmitter were shared, then correct for those that are.
        heard = np.flatnonzero(scan)
        shared = self.by_transmitter[heard]
        own = scan[heard].astype(np.float64)
        ours, theirs = own.repeat(np.diff(shared.indptr)), shared.data
        overlap = np.minimum(ours, theirs) if self.power == MANHATTAN else ours * theirs
        total = self._sizes + np.sum(own**self.power)
        total -= 2 * np.bincount(shared.indices, overlap, len(total))

        close = np.flatnonzero(total <= np.partition(total, self.k - 1)[self.k - 1])
        nearest = close[np.argsort(total[close], kind="stable")[: self.k]]
        return nearest, total[nearest].clip(min=0) ** (1 / self.power)

    @cached_property
    def _sizes(self) -> Floats:
        return np.asarray(self.by_transmitter.astype(np.float64).power(self.power).sum(axis=0))

    def to_arrays(self) -> Arrays:
        survey = sparse_parts("strengths", self.by_transmitter)
        return {**survey, "xy": self.xy, "level": self.level, "k": np.array(self.k)}

    @classmethod
    def from_arrays(
        cls, arrays: Arrays, transmitters: int, levels: int, *, power: Power, weighted: bool
    ) -> Self:
        xy = floats(arrays, "xy", None, 2)
        level = indices(arrays, "level", len(xy), below=levels)
        k = int(indices(arrays, "k", below=len(xy) + 1))
        require(k > 0, "a neighbour")
        return cls(sparse(arrays, "strengths", transmitters, len(xy)), xy, level, k, power, weighted)
