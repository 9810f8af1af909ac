"""Carries a prediction's misses from the measured places to the points around them.

Simple kriging: Rasmussen and Williams, Gaussian Processes for Machine Learning (2006), algorithm 2.1.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import solve
from scipy.spatial.distance import cdist

from models.locating.readings import Floats
from twin.radio.workbench.propagation import FADING_DB, SHADOWING_DB, shadowing_correlation

GAIN_DB = 3.0
"""How much one access point differs from the next, all over the floor."""
MULTIPATH_DB = 2.5
"""What belongs to the very spot, so that neither more scans nor a neighbour can tell it."""


class Correction(NamedTuple):
    db: Floats
    """(points, transmitters)"""
    doubt_db: Floats
    """(points,), the standard deviation of what is still unknown."""


def krige(places: Floats, scans: Floats, miss_db: Floats, points: Floats) -> Correction:
    """`miss_db` is (places, transmitters), each a mean of that place's number of `scans`."""
    noise_db2 = MULTIPATH_DB**2 + FADING_DB**2 / scans
    shared_db2 = _covariance_db2(cdist(places, points))
    weight = solve(_covariance_db2(cdist(places, places)) + np.diag(noise_db2), shared_db2, assume_a="pos")
    unknown_db2 = GAIN_DB**2 + SHADOWING_DB**2 - np.sum(weight * shared_db2, axis=0)
    return Correction(weight.T @ miss_db, np.sqrt(unknown_db2 + MULTIPATH_DB**2))


def _covariance_db2(distance_m: Floats) -> Floats:
    return GAIN_DB**2 + SHADOWING_DB**2 * shadowing_correlation(distance_m)
