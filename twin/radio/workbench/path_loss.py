"""The log-distance law of one transmitter, RSSI = A − 10 n log10(d), and its position where none is given.

Rappaport, Wireless Communications (2002), section 4.9.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.distance import cdist

from models.locating.readings import Floats
from twin.levels import LevelName
from twin.radio.maps import places_on
from twin.radio.model import RadioModel
from twin.radio.workbench.propagation import LAW_SPREAD, SHADOWING_DB, TYPICAL_LAW, spreading_db

REFERENCE_M = 1.0
"""The law holds from here outwards. Nearer readings count as taken at this distance."""
FEWEST_PLACES = 3
MOST_PLACES = 400
"""The search for a position listens to the strongest places only."""
INDEPENDENT_PLACES = 40
"""Neighbours share their shadows, so that more places than this are no more evidence."""
NEAR_LOUDEST_M = 3.0
"""Before the law is consulted, a source is believed to be about this near one of its loudest places."""
TRIALS_ACROSS = 41


@dataclass(frozen=True)
class AccessPoint:
    name: str
    x: float
    y: float
    floor: LevelName = 0


@dataclass(frozen=True)
class PathLoss:
    dbm_at_1_m: float
    exponent: float
    residual_db: float
    """The root mean square of what the law leaves unexplained."""
    x: float
    y: float
    floor: LevelName
    estimated: bool
    """The position comes from the readings."""
    distance_m: Floats
    """Along the floor, to each surveyed place of that floor that heard the transmitter."""
    dbm: Floats
    """The mean reading at each of those places."""

    def dbm_at(self, distance_m: ArrayLike) -> Floats:
        return self.dbm_at_1_m + self.exponent * _per_exponent_db(distance_m)


def fit_path_loss(model: RadioModel, transmitter: str, known: AccessPoint | None = None) -> PathLoss | None:
    """None where too few places heard the transmitter, or all of them at one distance."""
    all_dbm = model.radio_map(transmitter)
    heard = np.isfinite(all_dbm)
    if not heard.any():
        return None
    floor = known.floor if known else _loudest_floor(model, all_dbm)
    used = heard & places_on(model, floor)
    if used.sum() < FEWEST_PLACES:
        return None
    xy, dbm = model.places.xy[used], all_dbm[used]
    x, y = (known.x, known.y) if known else estimate_position(xy, dbm).tolist()

    distance_m = np.hypot(*(xy - (x, y)).T).clip(min=REFERENCE_M)
    terms = np.column_stack([np.ones(len(dbm)), _per_exponent_db(distance_m)])
    law, _, rank, _ = np.linalg.lstsq(terms, dbm, rcond=1e-6)
    if rank < 2:
        return None
    residual_db = float(np.sqrt(np.mean((dbm - terms @ law) ** 2)))
    return PathLoss(float(law[0]), float(law[1]), residual_db, x, y, floor, known is None, distance_m, dbm)


def estimate_position(xy: Floats, dbm: Floats) -> Floats:
    """The mean of trial positions, each weighed by how well a believable law fits from there.

    The best fit alone runs off to a distant, loud source whenever the readings lie to one side.
    """
    strongest = np.argsort(-dbm, kind="stable")[:MOST_PLACES]
    xy, dbm = xy[strongest], dbm[strongest]
    centre = xy[0]
    half_width_m = max(float(np.ptp(xy, axis=0).max()) / 2, REFERENCE_M)
    for _ in range(2):
        steps_m = np.linspace(-half_width_m, half_width_m, TRIALS_ACROSS)
        trials = centre + np.stack(np.meshgrid(steps_m, steps_m), axis=-1).reshape(-1, 2)
        weight = _plausibility(cdist(trials, xy), dbm)
        centre = weight @ trials
        spread_m = np.sqrt(weight @ np.sum((trials - centre) ** 2, axis=1))
        half_width_m = min(half_width_m, 3 * spread_m + steps_m[1] - steps_m[0])
    return np.asarray(centre)


def _plausibility(distance_m: Floats, dbm: Floats) -> Floats:
    """For each row of distances, which has the loudest place first. They sum to one."""
    spreading = spreading_db(distance_m)
    spreading -= spreading.mean(axis=1, keepdims=True)
    unexplained_db = dbm - dbm.mean() - TYPICAL_LAW[1] * spreading
    witnesses = min(len(dbm), INDEPENDENT_PLACES)
    # Ridge regression holds the exponent near the typical one where the readings cannot tell.
    ridge = (SHADOWING_DB / LAW_SPREAD[1]) ** 2 / witnesses
    explained_db2 = np.mean(spreading * unexplained_db, axis=1) ** 2 / (np.mean(spreading**2, axis=1) + ridge)
    misfit_db2 = np.mean(unexplained_db**2, axis=1) - explained_db2 + SHADOWING_DB**2 / witnesses
    weight = (misfit_db2.min() / misfit_db2) ** (witnesses / 2)
    weight /= (1 + (distance_m[:, :FEWEST_PLACES].min(axis=1) / NEAR_LOUDEST_M) ** 2) ** 2
    return np.asarray(weight / weight.sum())


def _per_exponent_db(distance_m: ArrayLike) -> Floats:
    return np.asarray(-10 * np.log10(np.maximum(distance_m, REFERENCE_M)))


def _loudest_floor(model: RadioModel, dbm: Floats) -> LevelName:
    def loudness_dbm(floor: LevelName) -> float:
        heard_dbm = np.sort(dbm[np.isfinite(dbm) & places_on(model, floor)])
        return float(heard_dbm[-FEWEST_PLACES:].mean()) if len(heard_dbm) >= FEWEST_PLACES else -np.inf

    return max(dict.fromkeys(level.floor for level in model.levels), key=loudness_dbm)
