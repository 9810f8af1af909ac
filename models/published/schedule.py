"""How every network is fed: which scans it trains on, which check it, and for how long."""

from typing import NamedTuple, Self

import numpy as np

from models.locating.readings import Indices
from models.published.network import Singles
from models.published.predictor import SEED
from models.published.strengths import FULL_SCALE_DB

VALIDATION_SHARE = 0.1
MOST_VALIDATION_SCANS = 500
FEWEST_EPOCH_SCANS = 1024
"""A smaller survey is repeated to fill an epoch."""
SCAN_BUDGET = 200_000
"""Epochs × scans."""
FEWEST_EPOCHS, MOST_EPOCHS = 3, 30
BATCH_SCANS = 64


class Schedule(NamedTuple):
    training: Indices
    validation: Indices
    """A random sample, which only draws the learning curve."""
    epochs: int

    @classmethod
    def for_places(cls, place: Indices) -> Self:
        """No place gives up its last scan. If none can spare one, the training scans check themselves."""
        shuffled = np.random.default_rng(SEED).permutation(len(place))
        spare = np.delete(shuffled, np.unique(place[shuffled], return_index=True)[1])
        validation = spare[: min(MOST_VALIDATION_SCANS, int(VALIDATION_SHARE * len(place)))]
        training = np.setdiff1d(shuffled, validation)
        training = np.tile(training, -(-FEWEST_EPOCH_SCANS // len(training)))
        epochs = int(np.clip(SCAN_BUDGET // len(training), FEWEST_EPOCHS, MOST_EPOCHS))
        return cls(training, validation if len(validation) else shuffled[:MOST_VALIDATION_SCANS], epochs)


def plain_gain(transmitters: int) -> Singles:
    """A scan as one row of pixels from 0 to 1."""
    return np.full((1, transmitters), 1 / FULL_SCALE_DB, np.float32)
