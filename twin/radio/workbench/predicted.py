"""A survey that nobody walked, from the plan and the positions of the access points.

Bahl and Padmanabhan, RADAR (2000), section 4.2. Measured scans calibrate the law, correct it around them, and
replace it where they are dense. Each made-up scan errs by all that is still unknown, so that a model
trained on them promises the error that real scans will have.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, vstack
from scipy.spatial import KDTree

from models.locating.places import cell_numbers, summarise
from models.locating.readings import Floats
from twin.errors import InputError
from twin.levels import Level, LevelName
from twin.plan.model import Plan
from twin.radio.survey import Fingerprints, Survey, SurveyReport
from twin.radio.workbench.grid import Grid
from twin.radio.workbench.kriging import krige
from twin.radio.workbench.path_loss import AccessPoint
from twin.radio.workbench.propagation import (
    FADING_DB,
    LAW_SPREAD,
    SHADOWING_DB,
    TYPICAL_LAW,
    WEAKEST_DBM,
    law_terms,
)
from twin.radio.workbench.walls import wall_faces

SPACING_M, FEWEST_PLACES, MOST_PLACES = 1.2, 60, 1200
SCAN_PAIRS = 4
DENSE_PLACES, DENSE_M = 3, 2.5
"""The prediction gives way where this many measured places are this near."""
MISSED_SHARE = 0.5
"""A generous chance that one scan misses a signal that is there."""
STRONGEST_DBM = -10.0


class _Samples(NamedTuple):
    """The measured scans of one floor, with the access points as the first columns."""

    names: tuple[str, ...]
    rssi_dbm: csr_array
    xy: Floats
    level: Level


def predicted_survey(plan: Plan, access_points: Sequence[AccessPoint], measured: Survey | None) -> Survey:
    """For the floor of the access points. The same input always gives the same survey."""
    samples = _samples(access_points, measured)
    count = int(np.clip(plan.footprint.area / SPACING_M**2, FEWEST_PLACES, MOST_PLACES))
    grid = Grid.over(plan.footprint, count)
    places = _summarise(samples, grid.cell_m)
    points = grid.points[~_is_measured(grid, places.xy)]

    sources = np.array([(point.x, point.y) for point in access_points], float)
    terms = law_terms(wall_faces(plan), sources, np.vstack([places.xy, points]))
    terms = np.pad(terms, [(0, 0), (0, len(samples.names) - len(sources)), (0, 0)])
    at_places, at_points = np.split(terms, [len(places.xy)])
    weakest_dbm = float(samples.rssi_dbm.data.min(initial=WEAKEST_DBM))
    law, law_doubt = _calibrate(at_places[:, : len(sources)], places.dbm[:, : len(sources)])

    # A transmitter that has no position gets no law, and is as loud everywhere as it was on average.
    level_dbm = np.nan_to_num(places.dbm, nan=weakest_dbm).sum(axis=0) / max(len(places.xy), 1)
    level_dbm[: len(sources)] = 0
    miss_db = _misses_db(places, at_places @ law + level_dbm, weakest_dbm)
    correction = krige(places.xy, places.scans, miss_db, points)

    random = np.random.default_rng(0)
    law_errors = random.multivariate_normal(np.zeros(3), law_doubt, (SCAN_PAIRS, len(points)))
    error_db = np.einsum("ptk,spk->spt", at_points, law_errors)
    error_db += np.hypot(correction.doubt_db, FADING_DB)[:, None] * random.normal(size=error_db.shape)
    # Scans come in pairs with opposite errors, which leaves the mean of each place exact.
    dbm = at_points @ law + level_dbm + correction.db + np.concatenate([error_db, -error_db])
    made_up = np.where(dbm < weakest_dbm, 0, dbm.clip(max=STRONGEST_DBM)).reshape(-1, len(samples.names))

    rssi_dbm = csr_array(vstack([samples.rssi_dbm, csr_array(made_up.round(1))]), dtype=np.float32)
    xy = np.vstack([samples.xy, np.tile(points, (2 * SCAN_PAIRS, 1))])
    notes = _notes(len(points), len(sources), len(places.xy), law)
    if len(places.xy) and np.isnan(places.dbm[:, : len(sources)]).all():
        notes += ("No measured scan heard any of the access points. Check that their names match the scans.",)
    if measured and len(measured.xy) > len(samples.xy):
        notes += (f"Left out {len(measured.xy) - len(samples.xy):,} measured scans of other floors.",)
    report = SurveyReport(len(xy), len(xy), len(points) + len(places.xy), 1, len(samples.names), notes)
    return Survey(
        Fingerprints(samples.names, rssi_dbm), xy, np.zeros(len(xy), np.int32), (samples.level,), report
    )


class _Places(NamedTuple):
    xy: Floats
    scans: Floats
    dbm: Floats
    """(places, transmitters), NaN where never heard."""


def _samples(access_points: Sequence[AccessPoint], measured: Survey | None) -> _Samples:
    floor = _only_floor(access_points)
    names = tuple(point.name for point in access_points)
    if len(set(names)) < len(names):
        raise InputError("Two access points have the same name. Give each the name that scans report it by.")
    levels = [level for level in measured.levels if level.floor == floor] if measured else []
    if measured is None or measured.names_places or not levels:
        return _Samples(names, csr_array((0, len(names))), np.empty((0, 2)), Level(floor=floor))

    rows = np.flatnonzero(np.array([level.floor == floor for level in measured.levels])[measured.level])
    theirs = measured.fingerprints.transmitters
    column = {name: number for number, name in enumerate(dict.fromkeys(names + theirs))}
    heard = measured.fingerprints.rssi_dbm[rows]
    columns = np.array([column[name] for name in theirs], np.int64)[heard.indices]
    rssi_dbm = csr_array((heard.data, columns, heard.indptr), (len(rows), len(column)))
    return _Samples(tuple(column), rssi_dbm.sorted_indices(), measured.xy[rows], levels[0])


def _only_floor(access_points: Sequence[AccessPoint]) -> LevelName:
    floors = {point.floor for point in access_points}
    if not floors:
        raise InputError("There are no access points to predict from. Place them on the plan first.")
    if len(floors) > 1:
        raise InputError("The access points are on several floors. Predict one floor at a time.")
    return floors.pop()


def _summarise(samples: _Samples, cell_m: float) -> _Places:
    if len(samples.xy) == 0:
        return _Places(samples.xy, np.empty(0), np.empty((0, len(samples.names))))
    level = np.zeros(len(samples.xy), np.int64)
    place = cell_numbers(samples.xy, level, cell_m)
    places = summarise(samples.rssi_dbm.astype(np.float64), samples.xy, level, place)
    dbm = places.mean_dbm.toarray()
    return _Places(places.xy, np.bincount(place).astype(float), np.where(dbm < 0, dbm, np.nan))


def _is_measured(grid: Grid, places: Floats) -> NDArray[np.bool_]:
    nearest_m, crowd_m = KDTree(places).query(grid.points, k=[1, DENSE_PLACES])[0].T
    return np.asarray((nearest_m < grid.cell_m / 2) | (crowd_m < max(DENSE_M, grid.cell_m)))


def _calibrate(terms: Floats, dbm: Floats) -> tuple[Floats, Floats]:
    """The site's law and its covariance, by Bayesian linear regression from the typical law."""
    heard = np.isfinite(dbm)
    noise_db2 = SHADOWING_DB**2 + FADING_DB**2
    doubt = np.linalg.inv(np.diag(LAW_SPREAD**-2) + terms[heard].T @ terms[heard] / noise_db2)
    miss_db = dbm[heard] - terms[heard] @ TYPICAL_LAW
    return TYPICAL_LAW + doubt @ terms[heard].T @ miss_db / noise_db2, doubt


def _misses_db(places: _Places, predicted_dbm: Floats, weakest_dbm: float) -> Floats:
    """Silence says that a signal is too weak, the more surely the more scans there were."""
    silence_db = (weakest_dbm - predicted_dbm).clip(max=0) * (1 - MISSED_SHARE ** places.scans[:, None])
    return np.where(np.isfinite(places.dbm), places.dbm - predicted_dbm, silence_db)


def _notes(predicted: int, access_points: int, measured: int, law: Floats) -> tuple[str, ...]:
    origin = (
        f"calibrated on {measured:,} measured places" if measured else "typical, as nothing is measured yet"
    )
    return (
        f"{predicted:,} places are predicted from the plan and {access_points:,} access points.",
        f"The path loss is {origin}: {law[0]:.0f} dBm at 1 m, exponent {law[1]:.1f}, {law[2]:.1f} dB a wall.",
    )
