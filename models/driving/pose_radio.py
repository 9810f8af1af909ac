"""Reads a scan against the slopes of the radio map around a robot that roughly knows where it is.

A locator's fix leans towards the middle of the surveyed floor, so no number of them shows a robot that it is
nearing a corridor's wall. This fix does not lean. The map is a Gaussian process over the nearest places:
Ferris, Hähnel and Fox, Gaussian Processes for Signal Strength-Based Location Estimation (2006).
"""

import math
from functools import lru_cache
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.spatial import KDTree

from models.driving.pose_guesses import Fix
from models.locating.places import Places, cell_numbers
from models.locating.readings import Floats, Indices

CELL_M = 0.7
"""Places closer than this are averaged."""
CELLS_IN_A_PATCH, PATCHES_KEPT, PATCHES_TRIED = 64, 256, 5
HEARD_IN_SHARE = 0.85
FEWEST_TRANSMITTERS = 4
LENGTHS_M, NOISE_SHARES = (1.5, 2.2, 3.2, 4.6, 7.0), (0.003, 0.01, 0.03, 0.1, 0.3, 1.0)
TREND_LENGTHS, TREND_VARIANCE = 4.0, 4.0
OUTLIER_DEVIATIONS = 3.0
LEAST_BIAS, BLUNTEST_M = 0.2, 3.0
"""The map errs by at least this share of a scan's noise. That noise counts as no more than these metres."""
LEAST_INFORMATION = 1e-3


class _Patch(NamedTuple):
    xy: Floats
    transmitters: Indices
    usual_dbm: Floats
    weights: Floats
    """(cells, transmitters)"""
    inverse: Floats
    variance_db2: float
    misfit: float
    """The negative log-likelihood of the survey."""


def _likeness(squared_m2: Floats, length_m: float) -> tuple[Floats, Floats]:
    """The kernel, and its derivative by half the squared distance, negated."""
    trend_m = TREND_LENGTHS * length_m
    near = np.exp(squared_m2 * (-0.5 / length_m**2))
    trend = TREND_VARIANCE * np.exp(squared_m2 * (-0.5 / trend_m**2))
    return near + trend, near / length_m**2 + trend / trend_m**2


class RadioSlopes:
    """Of one level. Any number of threads may use it."""

    def __init__(self, places: Places) -> None:
        cell = cell_numbers(places.xy, places.level, CELL_M)
        members = csr_array((np.ones(len(cell)), (cell, np.arange(len(cell)))))
        self._counts = np.bincount(cell)
        self._xy = members @ places.xy / self._counts[:, None]
        self._total_dbm, self._heard = members @ places.mean_dbm, members @ (places.mean_dbm < 0)
        self._tree = KDTree(self._xy)
        tried = np.linspace(0, len(self._xy) - 1, PATCHES_TRIED).astype(int).tolist()
        surveys = [self._around(cell) for cell in tried]
        self._length_m, noise_share = min(
            product(LENGTHS_M, NOISE_SHARES),
            key=lambda settings: sum(self._fit(*survey, *settings).misfit for survey in surveys),
        )
        self._patch_at = lru_cache(PATCHES_KEPT)(
            lambda cell: self._fit(*self._around(cell), self._length_m, noise_share)
        )

    def fix(self, dbm: Floats, x: float, y: float, noise_db: float) -> tuple[Fix, float] | None:
        """`dbm` has NaN for each transmitter that was not heard, and was measured near `x`, `y`.

        Also gives the variance in dB² that the map leaves unexplained. None if too little was heard.
        """
        patch = self._patch_at(int(((self._xy - (x, y)) ** 2).sum(axis=1).argmin()))
        above_db = dbm[patch.transmitters] - patch.usual_dbm
        heard = ~np.isnan(above_db)
        if (count := int(heard.sum())) < FEWEST_TRANSMITTERS:
            return None
        towards = patch.xy - (x, y)
        likeness, steepness = _likeness((towards**2).sum(axis=1), self._length_m)
        weights = patch.weights[:, heard]
        slopes, surprise_db = (towards.T * steepness) @ weights, above_db[heard] - likeness @ weights
        # Each device hears everything louder or softer by an amount of its own.
        slopes -= slopes.sum(axis=1, keepdims=True) / count
        surprise_db -= surprise_db.sum() / count
        surprise_db = surprise_db.clip(-OUTLIER_DEVIATIONS * noise_db, OUTLIER_DEVIATIONS * noise_db)

        information = slopes @ slopes.T / noise_db**2 + LEAST_INFORMATION * np.eye(2)
        (xx, xy), (_, yy) = information.tolist()
        determinant = xx * yy - xy * xy
        pull_x, pull_y = (slopes @ surprise_db / noise_db**2).tolist()
        root = math.sqrt(determinant)
        map_db2 = patch.variance_db2 * max(1 + TREND_VARIANCE - float(likeness @ patch.inverse @ likeness), 0)
        fix = Fix(
            x + (yy * pull_x - xy * pull_y) / determinant,
            y + (xx * pull_y - xy * pull_x) / determinant,
            (information + root * np.eye(2)) / math.sqrt(xx + yy + 2 * root),
            max(map_db2 / noise_db**2, LEAST_BIAS**2)
            * np.linalg.inv(information + np.eye(2) / BLUNTEST_M**2),
        )
        return fix, float(surprise_db @ surprise_db) / (count - 1)

    def _around(self, cell: int) -> tuple[Indices, Indices, Floats]:
        """The nearest cells, the transmitters that are heard nearly all over them, and their dB.

        Those are above each cell's own mean, which only tells which device surveyed it.
        """
        cells = np.atleast_1d(self._tree.query(self._xy[cell], min(CELLS_IN_A_PATCH, len(self._xy)))[1])
        heard = self._heard[cells].toarray()
        transmitters = np.flatnonzero((heard > 0).mean(axis=0) >= HEARD_IN_SHARE)
        heard = heard[:, transmitters]
        dbm = self._total_dbm[cells].toarray()[:, transmitters] / np.maximum(heard, 1)
        dbm = np.where(heard > 0, dbm, dbm.min(axis=0))
        return cells, transmitters, dbm - dbm.sum(axis=1, keepdims=True) / max(len(transmitters), 1)

    def _fit(
        self, cells: Indices, transmitters: Indices, dbm: Floats, length_m: float, noise_share: float
    ) -> _Patch:
        xy, usual_dbm = self._xy[cells], dbm.mean(axis=0)
        likeness = _likeness(((xy - xy[:, None]) ** 2).sum(axis=2), length_m)[0]
        likeness += np.diag(noise_share * self._counts.mean() / self._counts[cells])
        inverse = np.asarray(np.linalg.inv(likeness), float)
        weights = inverse @ (dbm - usual_dbm)
        variance_db2 = max(float(((dbm - usual_dbm) * weights).sum()) / max(dbm.size, 1), 1e-6)
        misfit = dbm.size * math.log(variance_db2) + len(transmitters) * np.linalg.slogdet(likeness)[1]
        return _Patch(xy, transmitters, usual_dbm, weights, inverse, variance_db2, float(misfit) / 2)
