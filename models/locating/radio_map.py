"""What a scan at each place should hear, smoothed over the places around it by ordinary kriging.

Cressie, Statistics for Spatial Data (1993), chapter 3. For signal strength: Ferris, Hähnel and Fox,
Gaussian Processes for Signal Strength-Based Location Estimation (2006).

One set of weights serves every transmitter, so the cost grows linearly with the places.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.spatial import KDTree

from models.locating.places import Places
from models.locating.readings import Floats, Indices

NEIGHBOURS = 16
PLACES_AT_ONCE = 1000
"""Each takes 10 kB while its weights are solved for."""
RANGE_IN_SPACINGS = 4.0
"""Signals are alike over this many times the distance between neighbouring places."""
CENSORED_PULL = 0.3
"""A transmitter that is seldom heard is heard on its good days: its mean moves this far towards the floor."""
STRAY_RATE = 0.03
"""The chance of hearing a transmitter where the survey never did."""
SURE_RATE = 0.9
"""The chance of hearing a transmitter where the survey always did."""


class RadioMap(NamedTuple):
    """Indexed by transmitter: entries `starts[t]:starts[t + 1]` are the places where `t` can be heard."""

    starts: Indices
    place: Indices
    mean_dbm: Floats
    heard_rate: Floats
    heard_evidence: Floats
    """Log-odds in favour of the place when the transmitter is heard."""
    miss_cost: Floats
    """Log-odds against the place when it is not."""
    silence_cost: Floats
    """(places,), the sum of `miss_cost`: the cost of hearing nothing at all."""
    floor_dbm: float
    """About the weakest signal that the survey's devices report."""


def smooth_map(places: Places, nugget: float, floor_dbm: float) -> RadioMap:
    """`nugget` is the noise of a place's readings, as a share of the signal's variance: more is smoother."""
    weights = smoothing_weights(places.xy, places.level, nugget)
    rate = (weights @ places.heard_rate).tocsc()
    total_dbm = (weights @ (places.heard_rate * places.mean_dbm)).tocsc()
    mean_dbm = total_dbm.data / rate.data
    miss_cost = -np.log1p(-SURE_RATE * rate.data)
    return RadioMap(
        starts=rate.indptr.astype(np.int64),
        place=rate.indices.astype(np.int64),
        mean_dbm=mean_dbm - CENSORED_PULL * (1 - rate.data) * (mean_dbm - floor_dbm),
        heard_rate=rate.data,
        heard_evidence=np.log1p(rate.data / STRAY_RATE),
        miss_cost=miss_cost,
        silence_cost=np.bincount(rate.indices, miss_cost, len(places.xy)).astype(np.float64),
        floor_dbm=floor_dbm,
    )


def smoothing_weights(xy: Floats, level: Indices, nugget: float) -> csr_array:
    """(places, places): each row sums to 1, over nearby places of the same level."""
    rows, columns, weights = [], [], []
    for number in np.unique(level):
        members = np.flatnonzero(level == number)
        near, weight = _krige_level(xy[members], nugget)
        rows.append(members.repeat(near.shape[1]))
        columns.append(members[near].ravel())
        weights.append(weight.ravel())
    matrix = csr_array((np.concatenate(weights), (np.concatenate(rows), np.concatenate(columns))))
    matrix.eliminate_zeros()
    return matrix


def _krige_level(xy: Floats, nugget: float) -> tuple[Indices, Floats]:
    count = min(NEIGHBOURS, len(xy))
    distance_m, near = KDTree(xy).query(xy, k=range(1, count + 1))
    spacing_m = np.median(distance_m[:, :5].max(axis=1)) or 1.0
    around = (xy[near] - xy[:, None]) / (RANGE_IN_SPACINGS * spacing_m)
    batches = np.array_split(around, 1 + len(xy) // PLACES_AT_ONCE)
    return near, np.concatenate([_krige_centres(batch, nugget) for batch in batches])


def _krige_centres(around: Floats, nugget: float) -> Floats:
    """`around` is (places, neighbours, 2), in units of the range. Each place is its own first neighbour."""
    x, y = around.transpose(2, 0, 1)
    apart = np.sqrt((x[:, :, None] - x[:, None]) ** 2 + (y[:, :, None] - y[:, None]) ** 2)
    covariance = np.exp(-apart)

    targets = np.stack([covariance[:, 0], np.ones_like(x)], axis=2)
    simple, mean = np.linalg.solve(covariance + nugget * np.eye(x.shape[1]), targets).transpose(2, 0, 1)
    weight = simple + mean * ((1 - simple.sum(axis=1)) / mean.sum(axis=1))[:, None]
    weight = weight.clip(min=0)  # a negative weight could make a negative rate
    return np.asarray(weight / weight.sum(axis=1, keepdims=True))
