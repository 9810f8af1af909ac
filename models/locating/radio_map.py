"""What a scan at each spot should hear, laid out for the likelihood's kernel.

The layout is block compressed rows (Im, Yelick and Vuduc, Sparsity, 2004): a transmitter lists only the
tiles of neighbouring spots that hear it, and the processor scores a whole tile at once.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from models.locating.places import Places
from models.locating.readings import Floats, Indices
from models.locating.smoothing import Spots, smoothing_weights

Singles = NDArray[np.float32]

TILE = 32
NOISE_DB = 4.0
LOCAL_NOISE_SHARE = 0.3
"""This much of a reading's variance follows how much the places around the spot disagree."""
CENSORED_PULL = 0.2
"""A transmitter that is seldom heard is heard on its good days: its mean moves this far towards the floor."""
STRAY_RATE = 0.02
"""The chance of hearing a transmitter where the survey never did."""
SURE_RATE = 0.9
"""The chance of hearing a transmitter where the survey always did."""
MISS_WEIGHT = 0.45
"""Misses come in groups (a short scan, a dead switch), so each counts as less than a whole observation."""


class RadioMap(NamedTuple):
    """Rows `starts[t]:starts[t + 1]` are transmitter `t`'s. Row `r` covers `TILE` spots from `first[r]`."""

    starts: Indices
    first: Indices
    heard_rate: Singles
    """(rows, TILE), as are the next three. All are zero where the transmitter cannot be heard."""
    mean_dbm: Singles
    sharpness: Singles
    """1 / (2 × variance)"""
    heard_evidence: Singles
    """Log-odds that the spot gains if the transmitter is heard at its mean, rather than missed."""
    silence_cost: Singles
    """Of hearing nothing at all, for each spot and on to the end of the last tile."""
    weight: Singles
    """(transmitters,)"""
    places: int
    """This many of the spots, the first, were surveyed."""
    floor_dbm: float
    """About the weakest signal that the survey's devices report."""


def smooth_map(places: Places, spots: Spots, weight: Floats, nugget: float, floor_dbm: float) -> RadioMap:
    smooth = smoothing_weights(spots, nugget)
    heard = (smooth @ places.heard_rate).tocsc()
    rate, spot = heard.data, heard.indices.astype(np.int64)
    mean_dbm, square = (
        (smooth @ (places.heard_rate * places.mean_dbm.power(power))).tocsc().data / rate for power in (1, 2)
    )
    disagreement = (square - mean_dbm**2).clip(min=0) + 0.01
    noisiness = 1 + LOCAL_NOISE_SHARE * (disagreement / np.average(disagreement, weights=rate) - 1)
    miss_cost = -MISS_WEIGHT * np.log1p(-SURE_RATE * rate)

    transmitter = np.arange(len(weight)).repeat(np.diff(heard.indptr))
    opens_row = (np.diff(transmitter, prepend=-1) != 0) | (np.diff(spot // TILE, prepend=-1) != 0)
    entry = (opens_row.cumsum() - 1) * TILE + spot % TILE

    def tiled(values: Floats) -> Singles:
        rows = np.zeros((opens_row.sum(), TILE), np.float32)
        rows.ravel()[entry] = values
        return rows

    silence_cost = np.bincount(spot, miss_cost * weight[transmitter], -(-len(spots.xy) // TILE) * TILE)
    return RadioMap(
        starts=transmitter[opens_row].searchsorted(np.arange(len(weight) + 1)),
        first=spot[opens_row] // TILE * TILE,
        heard_rate=tiled(rate),
        mean_dbm=tiled(mean_dbm - CENSORED_PULL * (1 - rate) * (mean_dbm - floor_dbm)),
        sharpness=tiled(1 / (2 * NOISE_DB**2 * noisiness)),
        heard_evidence=tiled(np.log1p(rate / STRAY_RATE) + miss_cost - np.log(noisiness) / 2),
        silence_cost=silence_cost.astype(np.float32),
        weight=weight.astype(np.float32),
        places=spots.places,
        floor_dbm=floor_dbm,
    )
