"""From a survey to a model."""

from collections.abc import Callable

import numpy as np

from models.locator import Locator
from twin.errors import InputError
from twin.radio.model import ExpectedError, RadioModel
from twin.radio.survey import Survey


def train(
    survey: Survey, name: str = "default", progress: Callable[[float, str], None] = lambda done, step: None
) -> RadioModel:
    if name != "default":
        raise InputError(f"There is no model named {name!r}. Choose from: default.")
    places, place = np.unique(np.column_stack([survey.xy, survey.level]), axis=0, return_inverse=True)
    dbm = survey.fingerprints.rssi_dbm.toarray()
    total, heard = np.zeros((2, len(places), dbm.shape[1]))
    np.add.at(total, place, dbm)
    np.add.at(heard, place, dbm < 0)
    locator = Locator(places[:, :2], places[:, 2].astype(np.int64), total / np.where(heard, heard, np.nan))
    progress(1.0, "Done")
    unmeasured = ExpectedError(0.0, 0.0, 0.0, 1.0, 0.0)
    return RadioModel(name, survey.fingerprints.transmitters, survey.levels, unmeasured, locator)
