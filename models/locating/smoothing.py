"""Spots at and between the surveyed places, and how much each place tells about them, by ordinary kriging.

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
SPOTS_AT_ONCE = 1000
"""Each takes 10 kB while its weights are solved for."""
RANGE_IN_SPACINGS = 4.0
"""Signals are alike over this many times the distance between neighbouring places."""
JOINED_NEIGHBOURS = 8
CLEARANCE_IN_SPACINGS = 0.35
GRID_IN_SPACINGS = 0.6
"""A midpoint keeps that clear of every place, and has a square this wide to itself."""


class Spots(NamedTuple):
    """Where a scan may have been taken: the places in their order, and then the midpoints between them."""

    xy: Floats
    level: Indices
    places: int


def spots_of(places: Places) -> Spots:
    numbers = np.unique(places.level)
    between = [_midpoints(places.xy[places.level == number]) for number in numbers]
    level = np.concatenate([places.level, numbers.repeat([len(xy) for xy in between])])
    return Spots(np.concatenate([places.xy, *between]), level, len(places.xy))


def smoothing_weights(spots: Spots, nugget: float) -> csr_array:
    """(spots, places): each row sums to 1, over nearby places of the same level.

    `nugget` is the noise of a place's readings, as a share of the signal's variance: more is smoother.
    """
    rows, columns, weights = [], [], []
    for number in np.unique(spots.level):
        members = np.flatnonzero(spots.level == number)
        surveyed = members[members < spots.places]
        near, weight = _krige_level(spots.xy[surveyed], spots.xy[members], nugget)
        rows.append(members.repeat(near.shape[1]))
        columns.append(surveyed[near].ravel())
        weights.append(weight.ravel())
    matrix = csr_array((np.concatenate(weights), (np.concatenate(rows), np.concatenate(columns))))
    matrix.eliminate_zeros()
    return matrix


def _nearest(tree: KDTree, xy: Floats, count: int) -> tuple[Floats, Indices]:
    distance_m, near = tree.query(xy, k=range(1, min(count, tree.n) + 1))
    return distance_m, near


def _spacing_m(tree: KDTree) -> float:
    return float(np.median(_nearest(tree, tree.data, 5)[0][:, -1])) or 1.0


def _midpoints(xy: Floats) -> Floats:
    tree = KDTree(xy)
    spacing_m = _spacing_m(tree)
    distance_m, near = _nearest(tree, xy, 1 + JOINED_NEIGHBOURS)
    middle = ((xy[:, None] + xy[near]) / 2)[distance_m < RANGE_IN_SPACINGS * spacing_m]
    middle = middle[tree.query(middle)[0] > CLEARANCE_IN_SPACINGS * spacing_m]
    square = np.round((middle - xy[0]) / (GRID_IN_SPACINGS * spacing_m)) @ [1, 1j]
    return np.asarray(middle[np.unique(square, return_index=True)[1]])


def _krige_level(place_xy: Floats, spot_xy: Floats, nugget: float) -> tuple[Indices, Floats]:
    tree = KDTree(place_xy)
    _, near = _nearest(tree, spot_xy, NEIGHBOURS)
    around = (place_xy[near] - spot_xy[:, None]) / (RANGE_IN_SPACINGS * _spacing_m(tree))
    batches = np.array_split(around, 1 + len(spot_xy) // SPOTS_AT_ONCE)
    return near, np.concatenate([_krige_centres(batch, nugget) for batch in batches])


def _krige_centres(around: Floats, nugget: float) -> Floats:
    """`around` is (spots, neighbours, 2), from each spot and in units of the range."""
    x, y = around.transpose(2, 0, 1)
    apart = np.sqrt((x[:, :, None] - x[:, None]) ** 2 + (y[:, :, None] - y[:, None]) ** 2)
    covariance = np.exp(-apart)

    targets = np.stack([np.exp(-np.hypot(x, y)), np.ones_like(x)], axis=2)
    simple, mean = np.linalg.solve(covariance + nugget * np.eye(x.shape[1]), targets).transpose(2, 0, 1)
    weight = simple + mean * ((1 - simple.sum(axis=1)) / mean.sum(axis=1))[:, None]
    weight = weight.clip(min=0)  # a negative weight could make a negative rate
    return np.asarray(weight / weight.sum(axis=1, keepdims=True))
