"""Holds what one tag heard against what the survey heard where the tag is.

Each radio is judged mainly from the place that the others point to, as in the solution separation of
satellite receivers (Brown, A Baseline GPS RAIM Scheme, 1992). Otherwise a moved access point would drag the
position along and hide behind it.
"""

from collections.abc import Container, Mapping
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from models.locating.readings import Floats
from twin.radio.model import RadioModel
from twin.radio.workbench.surveyed import mean_dbm

TRIED_PLACES, NEAR_PLACES, SURE_PLACES = 100, 32, 5
"""Many are tried, so that a wrong position is not held against the radios."""
OWN_SAY = 0.5
"""A radio's weight in choosing the place that it is judged from. It settles what the others leave open."""
CLEAR_MARGIN_DB = 10.0
"""A radio is due where each of the nearest places heard it this far above the survey's weakest signals."""
SLIM_MARGIN_DB = 4.0
"""Enough where all the near places heard it, for then the limit of hearing is not close."""
LEAST_HEARD_SHARE = 0.25
"""Of the radios that were due. With fewer, the fault is more likely the tag's."""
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
        self._heard = np.isfinite(dbm)
        self._dbm = np.nan_to_num(dbm, nan=self._weakest_dbm)
        self._places = {
            level: np.flatnonzero(model.places.level == level) for level in set(model.places.level.tolist())
        }
        self._trees = {level: KDTree(model.places.xy[rows]) for level, rows in self._places.items()}

    def testify(
        self, heard_dbm: Mapping[str, float], xy: Floats, level: int, moved: Container[str]
    ) -> Testimony:
        """`heard_dbm` holds only radios of the model. Those known to have `moved` get no say on the place."""
        if level not in self._places or not heard_dbm:
            return Testimony([], {})
        places = self._places[level]
        nearest = self._trees[level].query(xy, k=range(1, min(TRIED_PLACES, len(places)) + 1))[1]
        rows = places[nearest]
        columns = [self._column[name] for name in heard_dbm]
        dbm, map_dbm = np.fromiter(heard_dbm.values(), float), self._dbm[np.ix_(rows, columns)]
        offset_db = np.median(dbm - map_dbm, axis=1, keepdims=True)

        deafness_db = min(float(offset_db[0, 0]), 0.0)
        needed_db = np.where(self._heard[rows[:NEAR_PLACES]].all(axis=0), SLIM_MARGIN_DB, CLEAR_MARGIN_DB)
        due = self._dbm[rows[:SURE_PLACES]].min(axis=0) + deafness_db > self._weakest_dbm + needed_db
        missed = [name for name in self._names[due] if name not in heard_dbm]
        if len(columns) < LEAST_HEARD_SHARE * due.sum():
            return Testimony([], {})
        if len(columns) < FEWEST_TO_COMPARE:
            return Testimony(missed, {})

        # Near the limit of hearing, the device's or the survey's, only lucky readings arrive.
        faint_dbm = self._weakest_dbm + SLIM_MARGIN_DB + offset_db.clip(min=0)
        misfit_db = np.maximum(dbm, faint_dbm) - np.maximum(map_dbm + offset_db, faint_dbm)
        cost = 3 * np.log1p((misfit_db / MISFIT_DB) ** 2 / 5)  # Student's t, which forgives one outlier
        cost[:, [name in moved for name in heard_dbm]] = 0
        by_the_others = cost.sum(axis=1, keepdims=True) - (1 - OWN_SAY) * cost
        weight = np.exp(by_the_others.min(axis=0) - by_the_others)
        judged_db = np.average(misfit_db, axis=0, weights=weight)
        tells = np.maximum(dbm, map_dbm[0] + offset_db[0]) > faint_dbm[0]
        return Testimony(
            missed, dict(zip(self._names[columns][tells], judged_db[tells].tolist(), strict=True))
        )
