"""From a survey to a model, with no settings for the user to choose."""

from collections.abc import Callable

import numpy as np

from models.locating.fitting import FEWEST_PLACES, TooFewPlaces, fit_locator
from twin.errors import InputError
from twin.radio.model import RadioModel
from twin.radio.survey import Survey

MODEL_NAMES = ("default",)


def train(
    survey: Survey, name: str = "default", progress: Callable[[float, str], None] = lambda done, step: None
) -> RadioModel:
    """`progress` is told the share of the work that is done, and the step under way."""
    if name not in MODEL_NAMES:
        raise InputError(f"There is no model named {name!r}. Choose from: {', '.join(MODEL_NAMES)}.")

    progress(0.0, "Averaging the scans of each place")
    rssi_dbm = survey.fingerprints.rssi_dbm
    rows, columns = (np.flatnonzero(rssi_dbm.count_nonzero(axis=axis)) for axis in (1, 0))
    if len(rows) == 0:
        raise InputError("No scan of the survey heard a transmitter. Check its signal strength columns.")
    heard_dbm = rssi_dbm[rows][:, columns].astype(np.float64)
    heard_dbm.eliminate_zeros()

    try:
        locator, expected = fit_locator(
            heard_dbm,
            survey.xy[rows].astype(np.float64),
            survey.level[rows].astype(np.int64),
            lambda done: progress(0.1 + 0.8 * done, "Trying settings on places held out"),
        )
    except TooFewPlaces as error:
        raise InputError(
            f"The survey is too small to learn from: {error}. "
            f"Record scans at {FEWEST_PLACES} or more places, a few metres apart."
        ) from error
    progress(1.0, "Trained")
    transmitters = tuple(survey.fingerprints.transmitters[column] for column in columns)
    return RadioModel(name, transmitters, survey.levels, expected, locator)
