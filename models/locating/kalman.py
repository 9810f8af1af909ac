"""One Kalman filter of a tag on a plane, with each point or vector as a complex number.

Schreier and Scharf, Statistical Signal Processing of Complex-Valued Data (2010). Turning a vector is then
a product, so the unknown angle between a tag's odometry and the site is one more linear state, and needs no
first guess. Variances are along each axis.
"""

from typing import Any

import numpy as np
from numba import njit

STATES = 4
POSITION, VELOCITY, BIAS, FRAME = np.arange(STATES)  # Numba would compile anew for each plain int
"""BIAS is the error that radio fixes share around a spot. FRAME turns an odometry step into a true one."""

FILTER = np.dtype([("chance", float), ("mean", complex, STATES), ("covariance", complex, (STATES, STATES))])
Record = Any


@njit(nogil=True, cache=True)
def clear(belief: Record) -> None:
    belief.chance = 0.0
    for state in range(STATES):
        belief.mean[state] = 0
        for other in range(STATES):
            belief.covariance[state, other] = 0


@njit(nogil=True, cache=True)
def move(belief: Record, source: np.integer, gain: complex) -> None:
    """Add `gain` times the state `source` to the position."""
    mean, covariance = belief.mean, belief.covariance
    mean[POSITION] += gain * mean[source]
    for other in range(STATES):
        covariance[POSITION, other] += gain * covariance[source, other]
    for other in range(STATES):
        covariance[other, POSITION] += gain.conjugate() * covariance[other, source]


@njit(nogil=True, cache=True)
def fade(belief: Record, state: np.integer, kept: float, usual_variance: float) -> None:
    """A Gauss-Markov step: keep a share of a state, and draw the rest afresh."""
    covariance = belief.covariance
    belief.mean[state] *= kept
    for other in range(STATES):
        covariance[state, other] *= kept
        covariance[other, state] *= kept
    covariance[state, state] += (1 - kept * kept) * usual_variance


@njit(nogil=True, cache=True)
def predict_fix(belief: Record, biased: float) -> tuple[complex, float]:
    """The mean and variance of the position plus `biased` (0 or 1) times the bias."""
    covariance = belief.covariance
    of_bias = 2 * covariance[POSITION, BIAS].real + covariance[BIAS, BIAS].real
    return (
        belief.mean[POSITION] + biased * belief.mean[BIAS],
        covariance[POSITION, POSITION].real + biased * of_bias,
    )


@njit(nogil=True, cache=True, error_model="numpy")
def correct(belief: Record, miss: complex, variance: float, biased: float, scratch: Record) -> None:
    """Take in a fix that lies `miss` from its prediction, where `variance` was expected."""
    covariance, shared = belief.covariance, scratch.mean
    for state in range(STATES):
        shared[state] = covariance[state, POSITION] + biased * covariance[state, BIAS]
    for state in range(STATES):
        gain = shared[state] * (1 / variance)
        belief.mean[state] += gain * miss
        for other in range(STATES):
            covariance[state, other] -= gain * shared[other].conjugate()


@njit(nogil=True, cache=True, error_model="numpy")
def absorb(belief: Record, other: Record, chance: float) -> None:
    """Make `belief` the Gaussian with the mean and covariance of itself and `chance` of `other`."""
    belief.chance += chance
    share = chance / (belief.chance + 1e-300)
    mean, covariance, other_mean, theirs = belief.mean, belief.covariance, other.mean, other.covariance
    for row in range(STATES):
        apart = (other_mean[row] - mean[row]) * ((1 - share) / 2)
        for column in range(STATES):
            spread = apart * (other_mean[column] - mean[column]).conjugate()
            covariance[row, column] += share * (theirs[row, column] - covariance[row, column] + spread)
    for row in range(STATES):
        mean[row] += share * (other_mean[row] - mean[row])
