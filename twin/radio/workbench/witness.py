"""Holds what one tag heard against what the survey heard where the tag is.

Each radio is judged from the place that the other radios point to, as in the solution separation of
satellite receivers (Brown, A Baseline GPS RAIM Scheme, 1992). Otherwise a moved access point would drag the
position along and hide behind it.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from models.locating.readings import Floats
from twin.radio.model import RadioModel
from twin.radio.workbench.surveyed import mean_dbm

NEAR_PLACES, SURE_PLACES = 32, 5
CLEAR_MARGIN_DB = 10.0
"""A radio is due where each of the nearest places heard it this far above the survey's weakest signals."""
FEWEST_TO_COMPARE = 4
MISFIT_DB = 4.0


class Testimony(NamedTuple):
    missed: list[str]
    """Radios that were due and silent."""
    misfit_db: dict[str, float]
    """How much louder than the map each radio was, beyond the device's own offset."""


class Witness:
    def __init__(self, model: RadioModel) -> None:
        self._names = np.array(model.radios, object)
        self._column = {name: column for column, name in enumerate(model.radios)}
        dbm = mean_dbm(model)
        self._weakest_dbm = float(np.nanpercentile(dbm, 1))
        self._dbm = np.nan_to_num(dbm, nan=self._weakest_dbm)
        self._places = {
            level: np.flatnonzero(model.places.level == level) for level in set(model.places.level.tolist())
        }
        self._trees = {level: KDTree(model.places.xy[rows]) for level, rows in self._places.items()}

    def testify(self, heard_dbm: Mapping[str, float], xy: Floats, level: int) -> Testimony:
        """`heard_dbm` holds only radios of the model."""
        if level not in self._places or not heard_dbm:
            return Testimony([], {})
        places = self._places[level]
        nearest = self._trees[level].query(xy, k=range(1, min(NEAR_PLACES, len(places)) + 1))[1]
        map_dbm = self._dbm[places[nearest]]
        columns = [self._column[name] for name in heard_dbm]
        misfit_db = np.fromiter(heard_dbm.values(), float) - map_dbm[:, columns]
        offset_db = np.median(misfit_db, axis=1, keepdims=True)

        deafness_db = min(float(offset_db[0, 0]), 0.0)
        due = map_dbm[:SURE_PLACES].min(axis=0) + deafness_db > self._weakest_dbm + CLEAR_MARGIN_DB
        missed = [name for name in self._names[due] if name not in heard_dbm]
        if len(columns) < FEWEST_TO_COMPARE:
            return Testimony(missed, {})

        misfit_db -= offset_db
        cost = 3 * np.log1p((misfit_db / MISFIT_DB) ** 2 / 5)  # Student's t, which forgives one outlier
        by_the_others = cost.sum(axis=1, keepdims=True) - cost
        weight = np.exp(by_the_others.min(axis=0) - by_the_others)
        judged_db = np.average(misfit_db, axis=0, weights=weight)
        return Testimony(missed, dict(zip(heard_dbm, judged_db.tolist(), strict=True)))
