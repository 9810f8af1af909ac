"""From a survey and a recipe to a model."""

from collections.abc import Callable
from dataclasses import replace
from itertools import compress

import numpy as np

from models.locating.fitting import FEWEST_PLACES, TooFewPlaces, fit_locator
from models.published.catalogue import METHODS
from models.published.fitting import fit_published
from twin.errors import InputError
from twin.radio.features import chosen_features
from twin.radio.model import RadioModel
from twin.radio.recipe import MODEL_TITLES, Recipe
from twin.radio.splits import held_out_folds
from twin.radio.survey import Survey

Progress = Callable[[float, str], None]
"""Is told the share of the work that is done, and the step under way."""

NO_OPTIONS = Recipe()


def train(
    survey: Survey, recipe: Recipe = NO_OPTIONS, progress: Progress = lambda done, step: None
) -> RadioModel:
    """A model to use, with its expected error and radius measured on parts of the survey held out."""
    return _make(survey, recipe, progress, hold_out=True)


def fit(survey: Survey, recipe: Recipe, progress: Progress = lambda done, step: None) -> RadioModel:
    """A model to compare: as `train`, but as few fits as possible, so it may not be `measured`."""
    return _make(survey, recipe, progress, hold_out=recipe.grid_search)


def _make(survey: Survey, recipe: Recipe, progress: Progress, hold_out: bool) -> RadioModel:
    progress(0.0, "Choosing the readings to learn from")
    features = chosen_features(survey, recipe)
    rows = np.flatnonzero(features.rssi_dbm.count_nonzero(axis=1))
    scans = features.rssi_dbm[rows], survey.xy[rows].astype(np.float64), survey.level[rows].astype(np.int64)
    method = recipe.method(names_places=survey.names_places)
    step = "Trying settings on places held out" if method == "default" else f"Fitting: {MODEL_TITLES[method]}"

    def report(done: float) -> None:
        progress(0.05 + 0.9 * done, step)

    try:
        if method == "default":
            locator, expected = fit_locator(*scans, report)
            model = RadioModel(recipe, features.transmitters, survey.levels, expected, locator)
        else:
            fold = held_out_folds(survey)[rows] if hold_out else None
            fitted = fit_published(
                METHODS[method], *scans, fold=fold, grid_search=recipe.grid_search, progress=report
            )
            model = RadioModel(recipe, features.transmitters, survey.levels, *fitted)
    except TooFewPlaces as error:
        raise InputError(
            f"The survey is too small to learn from: {error}. "
            f"Record several scans at each of {FEWEST_PLACES} or more places, a few metres apart."
        ) from error
    progress(1.0, "Trained")
    # Scans that the recipe's filters emptied get no fix either.
    emptied_share = 1 - len(rows) / np.count_nonzero(survey.fingerprints.rssi_dbm.count_nonzero(axis=1))
    no_fix_rate = float(emptied_share + (1 - emptied_share) * model.expected.no_fix_rate)
    heard = compress(survey.fingerprints.transmitters, survey.fingerprints.rssi_dbm.count_nonzero(axis=0))
    filtered_out = tuple(sorted(set(heard) - set(model.transmitters)))
    return replace(
        model, expected=replace(model.expected, no_fix_rate=no_fix_rate), filtered_out=filtered_out
    )
