"""A published method as an `Estimator`: scans in, fixes out."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from models.arrays import Arrays, floats, indices, require, sparse, sparse_parts
from models.locating.locator import Fixes
from models.locating.places import Places
from models.locating.readings import Floats, Readings
from models.published.catalogue import Method
from models.published.predictor import Guesses, Predictor
from models.published.strengths import FULL_SCALE_DB, Strengths, strengths_of

BATCH_SCANS = 256
"""Bounds the memory that a long file takes."""


@dataclass(frozen=True, eq=False)
class PublishedLocator:
    places: Places
    predictor: Predictor
    shift_db: float
    radius_m: float
    """These methods cannot tell a hard scan from an easy one, so one radius serves all."""

    @cached_property
    def corners(self) -> tuple[Floats, Floats]:
        return self.places.xy.min(axis=0), self.places.xy.max(axis=0)

    def locate(self, scans: Readings) -> Fixes:
        heard = np.diff(scans.starts) > 0
        strengths = strengths_of(scans, self.places.mean_dbm.shape[1], self.shift_db)
        xy, level = predict_in_batches(self.predictor, strengths)
        return Fixes(xy.clip(*self.corners), level, np.where(heard, self.radius_m, np.nan))

    def to_arrays(self) -> Arrays:
        return {
            **self.predictor.to_arrays(),
            **sparse_parts("place_dbm", self.places.mean_dbm),
            "place_heard_rate": self.places.heard_rate.data,
            "place_xy": self.places.xy,
            "place_level": self.places.level,
            "shift_db": np.array(self.shift_db),
            "radius_m": np.array(self.radius_m),
        }

    @classmethod
    def from_arrays(cls, method: Method, arrays: Arrays, transmitters: int, levels: int) -> Self:
        """Raises `ValueError` unless the arrays fit each other and the two counts."""
        shift_db, radius_m = float(floats(arrays, "shift_db")), float(floats(arrays, "radius_m"))
        require(FULL_SCALE_DB <= shift_db < 1000 and radius_m >= 0, "a shift and a radius")
        places = _stored_places(arrays, transmitters, levels)
        return cls(places, method.from_arrays(arrays, transmitters, levels), shift_db, radius_m)


def predict_in_batches(predictor: Predictor, strengths: Strengths) -> Guesses:
    """A scan that heard nothing gets NaN and level -1."""
    found = Guesses(np.full((len(strengths), 2), np.nan), np.full(len(strengths), -1))
    heard = np.flatnonzero(strengths.any(axis=1))
    for start in range(0, len(heard), BATCH_SCANS):
        rows = heard[start : start + BATCH_SCANS]
        found.xy[rows], found.level[rows] = predictor.predict(strengths[rows])
    return found


def _stored_places(arrays: Arrays, transmitters: int, levels: int) -> Places:
    xy = floats(arrays, "place_xy", None, 2)
    require(len(xy) > 0, "a place")
    mean_dbm = sparse(arrays, "place_dbm", len(xy), transmitters)
    heard_rate = mean_dbm.copy()
    heard_rate.data = floats(arrays, "place_heard_rate", mean_dbm.nnz)
    return Places(xy, indices(arrays, "place_level", len(xy), below=levels), mean_dbm, heard_rate)
