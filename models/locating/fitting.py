"""Choose a locator's settings, measure its error and size its radius, all on places that it has not seen.

Roberts et al., Cross-validation Strategies for Data with Temporal, Spatial, Hierarchical, or Phylogenetic
Structure (2017). Scans of one place are near copies, so a random split would promise far too much.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from models.locating.blend import Estimates, blend
from models.locating.interpolation import kriging_weights, signatures_of
from models.locating.likelihood import Shortlist, shortlist
from models.locating.locator import Locator, Settings
from models.locating.places import Places, cell_numbers, place_size_m, shuffled_blocks, summarise
from models.locating.radio_map import smooth_map
from models.locating.radius import FEW_READINGS, fit_radius
from models.locating.readings import Floats, Indices, Readings
from models.locating.redundancy import transmitter_weights
from models.locating.smoothing import Spots, spots_of

FEWEST_PLACES = 3
FOLDS = 10
TRIAL_SCANS = 1500
"""Held-out scans are sampled down to this many, which keeps the cost linear in the survey's size."""
ENOUGH_PLACES = 600
"""No more folds are tried once this many places have been held out."""

NUGGETS = (0.08, 0.3, 1.2)
TEMPERATURES = (0.15, 0.25, 0.4, 0.6, 1.0)
KRIGING_SHARES = (0.15, 0.35, 0.6)

# A survey is one device on one day. These imitate another device, months later.
DEVICE_OFFSET_DB = 4.0
DRIFT_DB = 3.0
LOST_SHARE = 0.15

AS_SURVEYED, AGED, FRAGMENT = range(3)


class TooFewPlaces(ValueError):
    """Nothing would be left to learn from once a place is held out."""


@dataclass(frozen=True)
class ExpectedError:
    """Of single scans at places that were held out of the survey."""

    mean_m: float
    median_m: float
    p90_m: float
    level_hit_rate: float
    no_fix_rate: float


class _Fold(NamedTuple):
    known: Places
    """The places that were not held out."""
    spots: Spots
    scans: Readings
    survey_row: Indices
    condition: Indices


class _Trial(NamedTuple):
    """All that blending needs of one fold, so that its settings can be tried cheaply."""

    spots: Spots
    best: Shortlist
    kriged: Floats
    mismatch: Floats


def fit_locator(
    rssi_dbm: csr_array, xy: Floats, level: Indices, progress: Callable[[float], None] = lambda done: None
) -> tuple[Locator, ExpectedError]:
    """`rssi_dbm` is (scans, transmitters) and every scan heard something. Repeats exactly."""
    place = cell_numbers(xy, level, place_size_m(xy))
    if place.max() + 1 < FEWEST_PLACES:
        raise TooFewPlaces(f"it has {place.max() + 1} of the {FEWEST_PLACES} places that are needed")
    places = summarise(rssi_dbm, xy, level, place)
    floor_dbm = float(np.percentile(rssi_dbm.data, 1))
    weight = transmitter_weights(places)

    folds = list(_hold_out(places, place, rssi_dbm))
    row = np.concatenate([fold.survey_row for fold in folds])
    condition = np.concatenate([fold.condition for fold in folds])
    true_xy, true_level = xy[row], level[row]

    def judge(trials: list[_Trial], settings: Settings) -> tuple[Estimates, Floats]:
        parts = [
            blend(trial.best, trial.kriged, trial.spots, settings.temperature, settings.kriging_share)
            for trial in trials
        ]
        found = Estimates(*map(np.concatenate, zip(*parts, strict=True)))
        return found, np.hypot(*(found.xy - true_xy).T)

    trials, total_error_m = {}, {}
    for step, nugget in enumerate(NUGGETS):
        progress(step / len(NUGGETS))
        trials[nugget] = [_try_fold(fold, weight, nugget, floor_dbm) for fold in folds]
        for temperature, kriging_share in product(TEMPERATURES, KRIGING_SHARES):
            settings = Settings(floor_dbm, nugget, temperature, kriging_share)
            total_error_m[settings] = np.nansum(judge(trials[nugget], settings)[1][condition != FRAGMENT])
    settings = min(total_error_m, key=total_error_m.__getitem__)

    chosen = trials[settings.nugget]
    found, error_m = judge(chosen, settings)
    fixed, surveyed = found.level >= 0, condition == AS_SURVEYED
    if not (fixed & surveyed).any():
        raise TooFewPlaces("no two of its places hear the same transmitter")
    radius = fit_radius(
        error_m[fixed],
        found.spread_m[fixed],
        np.concatenate([trial.mismatch for trial in chosen])[fixed],
        np.concatenate([trial.best.heard for trial in chosen])[fixed],
        ordinary=np.flatnonzero((condition != FRAGMENT)[fixed]),
    )
    expected = _expected_error(error_m[surveyed], (found.level == true_level)[surveyed])
    return Locator(places, settings, radius), expected


def _hold_out(places: Places, place: Indices, rssi_dbm: csr_array) -> Iterator[_Fold]:
    random = np.random.default_rng(0)
    block = shuffled_blocks(places.xy, places.level, random)
    fold_of_place = block % FOLDS
    folds = min(FOLDS, block.max() + 1, -(-ENOUGH_PLACES * FOLDS // len(block)))
    for fold in range(folds):
        rows = random.permutation(np.flatnonzero(fold_of_place[place] == fold))[: TRIAL_SCANS // folds]
        # Every scan is tried as it was and aged; every third also as a fragment, to teach the radius.
        survey_row = np.concatenate([rows, rows, rows[::3]])
        condition = np.repeat([AS_SURVEYED, AGED, FRAGMENT], [len(rows), len(rows), len(rows[::3])])
        scans = _degrade(Readings.from_matrix(rssi_dbm[survey_row]), condition, random)
        known = places.take(np.flatnonzero(fold_of_place != fold))
        yield _Fold(known, spots_of(known), scans, survey_row, condition)


def _degrade(scans: Readings, condition: Indices, random: np.random.Generator) -> Readings:
    count = len(condition)
    readings = np.diff(scans.starts)
    scan = np.arange(count).repeat(readings)
    fragment_size = random.uniform(1, FEW_READINGS, count)
    change_db = random.normal(0, DEVICE_OFFSET_DB, count)[scan] + random.normal(0, DRIFT_DB, len(scan))
    lost_share = np.choose(condition, [0.0, LOST_SHARE, 1 - fragment_size / readings])
    aged = scans._replace(dbm=scans.dbm + change_db * (condition == AGED)[scan])
    return aged.keep(random.random(len(scan)) >= lost_share[scan])


def _try_fold(fold: _Fold, weight: Floats, nugget: float, floor_dbm: float) -> _Trial:
    best = shortlist(fold.scans, smooth_map(fold.known, fold.spots, weight, nugget, floor_dbm))
    kriged, mismatch = kriging_weights(fold.scans, signatures_of(fold.known, weight, floor_dbm), best)
    return _Trial(fold.spots, best, kriged, mismatch)


def _expected_error(error_m: Floats, on_right_level: Floats) -> ExpectedError:
    fixed = ~np.isnan(error_m)
    return ExpectedError(
        mean_m=float(error_m[fixed].mean()),
        median_m=float(np.median(error_m[fixed])),
        p90_m=float(np.quantile(error_m[fixed], 0.9)),
        level_hit_rate=float(on_right_level[fixed].mean()),
        no_fix_rate=float(1 - fixed.mean()),
    )
