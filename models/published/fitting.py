"""Fit a published method, choose its settings and measure its error, on scans that it has not seen."""

import math
import warnings
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from models.locating.fitting import ExpectedError, TooFewPlaces
from models.locating.places import cell_numbers, place_size_m, summarise
from models.locating.readings import Floats, Indices, Readings
from models.published.catalogue import Method, Settings
from models.published.locator import PublishedLocator, predict_in_batches
from models.published.predictor import SEED, Examples, FitLog, Predictor
from models.published.strengths import shift_for, strengths_of

TRIAL_SCANS = 2000
"""Held-out scans are sampled down to this many."""
ENOUGH_PLACES = 150
"""No more folds are tried once this many places have been held out."""
SMALLEST_RADIUS_M = 0.01

UNMEASURED = ExpectedError(math.nan, math.nan, math.nan, math.nan, math.nan)


class Fitted(NamedTuple):
    expected: ExpectedError
    locator: PublishedLocator
    settings: Settings
    learning_curve: tuple[tuple[float, float], ...]


class _Split(NamedTuple):
    known: Indices
    held_out: Indices


def fit_published(
    method: Method,
    rssi_dbm: csr_array,
    xy: Floats,
    level: Indices,
    *,
    fold: Indices | None,
    grid_search: bool,
    progress: Callable[[float], None],
) -> Fitted:
    """`rssi_dbm` is (scans, transmitters) and every scan heard something. Repeats exactly.

    Without `fold`, this is a single fit with the usual settings, and its error and radius are NaN.
    """
    place = cell_numbers(xy, level, place_size_m(xy))
    if place.max() == 0:
        raise TooFewPlaces("it has only one place")
    shift_db = shift_for(rssi_dbm.data)
    examples = Examples(strengths_of(Readings.from_matrix(rssi_dbm), rssi_dbm.shape[1], shift_db), xy, level)
    splits = [] if fold is None else _splits(fold, place, method.most_folds)
    candidates = method.candidates if grid_search else method.candidates[:1]

    fits = len(candidates) * len(splits) + 1
    logs = (FitLog(_within(progress, number, fits)) for number in range(fits))
    settings, expected = candidates[0], UNMEASURED
    if splits:
        trials = [
            (each, _measure(method, each, examples, [(split, next(logs)) for split in splits]))
            for each in candidates
        ]
        # Named places all have an error of zero, so there the hit rate decides.
        settings, expected = min(trials, key=lambda trial: (trial[1].mean_m, -trial[1].level_hit_rate))

    log = next(logs)
    predictor = _fit(method, settings, examples, log)
    radius_m = float(np.maximum(expected.p90_m, SMALLEST_RADIUS_M if xy.any() else 0.0))
    locator = PublishedLocator(summarise(rssi_dbm, xy, level, place), predictor, shift_db, radius_m)
    return Fitted(expected, locator, settings, tuple(log.losses))


def _fit(method: Method, settings: Settings, examples: Examples, log: FitLog) -> Predictor:
    log.progress(0.0)
    with warnings.catch_warnings():
        # One scan a place is a usual survey, but makes scikit-learn suspect a mistake.
        warnings.filterwarnings("ignore", "The number of unique classes")
        return method.fit(examples, log, **settings)


def _within(progress: Callable[[float], None], step: int, steps: int) -> Callable[[float], None]:
    return lambda done: progress((step + done) / steps)


def _splits(fold: Indices, place: Indices, most: int) -> list[_Split]:
    """The folds worth trying: those that leave two places to learn from, until enough is held out."""
    splits, places_held_out = [], 0
    for number in np.unique(fold):
        split = _Split(np.flatnonzero(fold != number), np.flatnonzero(fold == number))
        if len(np.unique(place[split.known])) >= 2 and places_held_out < ENOUGH_PLACES:
            splits.append(split)
            places_held_out += len(np.unique(place[split.held_out]))
    if not splits:
        raise TooFewPlaces("nothing is left to learn from once a part is held out")
    splits = splits[:most]
    random = np.random.default_rng(SEED)
    return [_Split(known, random.permutation(rows)[: TRIAL_SCANS // len(splits)]) for known, rows in splits]


def _measure(
    method: Method, settings: Settings, examples: Examples, trials: list[tuple[_Split, FitLog]]
) -> ExpectedError:
    errors_m, hits = [], []
    for split, log in trials:
        known, truth = examples.take(split.known), examples.take(split.held_out)
        found = predict_in_batches(_fit(method, settings, known, log), truth.strengths)
        inside_xy = found.xy.clip(known.xy.min(axis=0), known.xy.max(axis=0))
        errors_m.append(np.hypot(*(inside_xy - truth.xy).T))
        hits.append(found.level == truth.level)
    error_m = np.concatenate(errors_m)
    return ExpectedError(
        mean_m=float(error_m.mean()),
        median_m=float(np.median(error_m)),
        p90_m=float(np.quantile(error_m, 0.9)),
        level_hit_rate=float(np.concatenate(hits).mean()),
        no_fix_rate=0.0,
    )
