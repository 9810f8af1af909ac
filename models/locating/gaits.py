"""Smooth a tag's fixes as much as its way of moving allows.

Blom and Bar-Shalom, The Interacting Multiple Model Algorithm (1988): a Kalman filter for each gait, mixed
by how well each predicts the fixes. Velocity fades as an Ornstein-Uhlenbeck process.
"""

import math
from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray

from models.locating import kalman
from models.locating.kalman import BIAS, FRAME, POSITION, VELOCITY, Record

SPEEDS_M_S = (0.01, 0.3, 0.9, 2.5)
"""Along each axis, when still, strolling, walking and driving."""
USUAL_SHARES = (0.15, 0.4, 0.42, 0.03)
GAITS = len(SPEEDS_M_S)
GAIT_LASTS_S = 80.0
HEADING_LASTS_S = 8.0
STOPPING_S = 0.1
LONGEST_STRIDE_S = 3.0
"""A gap is crossed in strides, since a tag that is still at its end may have walked for most of it."""

BIAS_LASTS_M = 8.0
"""The radio's error at one spot says little about its error this far away."""

SLIP_M2_PER_M = 0.05**2
FRAME_DRIFT_PER_M = 0.015**2
FRAME_DRIFT_PER_S = 0.003**2
"""Variances that odometry gains: of the position, and of the heading in radians."""
UNKNOWN_FRAME = 0.5
"""The variance along each axis of a unit vector that may point anywhere."""

TAIL_DEGREES = 8.0
"""Gaits are judged by Student's t, so that one wild fix is weak evidence of a change."""
FAR_IN_SIGMAS = 4.0

Records = NDArray[Any]


@njit(nogil=True, cache=True)
def start(gaits: Records, fix: complex, noise_var: float, bias_var: float, biased: float) -> None:
    for number in range(GAITS):
        gait = gaits[number]
        mean, covariance = gait.mean, gait.covariance
        kalman.clear(gait)
        gait.chance, mean[POSITION] = USUAL_SHARES[number], fix
        covariance[POSITION, POSITION] = noise_var
        covariance[VELOCITY, VELOCITY] = SPEEDS_M_S[number] * SPEEDS_M_S[number]
        covariance[BIAS, BIAS] = bias_var
        covariance[FRAME, FRAME] = UNKNOWN_FRAME
        kalman.move(gait, BIAS, complex(-biased))


@njit(nogil=True, cache=True, error_model="numpy")
def merge(gaits: Records, overall: Record) -> None:
    """Make `overall` the one Gaussian that is most like all the gaits together."""
    kalman.clear(overall)
    for number in range(GAITS):
        kalman.absorb(overall, gaits[number], gaits[number].chance)


@njit(nogil=True, cache=True, error_model="numpy")
def mix(gaits: Records, elapsed_s: float, scratch: Record) -> None:
    """The tag may have changed its gait, so each filter takes in a share of the mean of all."""
    merge(gaits, scratch)
    changed = 1 - math.exp(-elapsed_s / GAIT_LASTS_S)
    for number in range(GAITS):
        gaits[number].chance *= 1 - changed
        kalman.absorb(gaits[number], scratch, changed * USUAL_SHARES[number])


@njit(nogil=True, cache=True, error_model="numpy")
def coast(gaits: Records, elapsed_s: float) -> None:
    """Predict by each gait's own velocity."""
    for number in range(GAITS):
        gait, speed_squared = gaits[number], SPEEDS_M_S[number] * SPEEDS_M_S[number]
        lasts_s = HEADING_LASTS_S if number > 0 else STOPPING_S
        kept = math.exp(-elapsed_s / lasts_s)
        coast_s = lasts_s * (1 - kept)
        wander_s2 = max(2 * lasts_s * (elapsed_s - coast_s) - coast_s * coast_s, 0.0)

        kalman.move(gait, VELOCITY, complex(coast_s))
        kalman.fade(gait, VELOCITY, kept, speed_squared)
        covariance = gait.covariance
        covariance[POSITION, POSITION] += speed_squared * wander_s2
        covariance[POSITION, VELOCITY] += speed_squared * coast_s * (1 - kept)
        covariance[VELOCITY, POSITION] += speed_squared * coast_s * (1 - kept)


@njit(nogil=True, cache=True, error_model="numpy")
def shed_bias(gaits: Records, elapsed_s: float, bias_var: float) -> None:
    """Forget the radio's bias as fast as each gait leaves a spot behind."""
    for number in range(GAITS):
        kalman.fade(gaits[number], BIAS, math.exp(-SPEEDS_M_S[number] * elapsed_s / BIAS_LASTS_M), bias_var)


@njit(nogil=True, cache=True)
def forget(gaits: Records, state: np.integer, usual_variance: float) -> None:
    for number in range(GAITS):
        kalman.fade(gaits[number], state, 0.0, usual_variance)


@njit(nogil=True, cache=True, error_model="numpy")
def roll(gaits: Records, rolled: complex, elapsed_s: float, bias_var: float) -> None:
    """Predict by a step of odometry."""
    distance_m = abs(rolled)
    drift = FRAME_DRIFT_PER_M * distance_m + FRAME_DRIFT_PER_S * elapsed_s
    for number in range(GAITS):
        gait = gaits[number]
        kalman.fade(gait, FRAME, math.exp(-drift), UNKNOWN_FRAME)
        kalman.move(gait, FRAME, rolled)
        kalman.fade(gait, VELOCITY, 0.0, SPEEDS_M_S[number] * SPEEDS_M_S[number])
        kalman.fade(gait, BIAS, math.exp(-distance_m / BIAS_LASTS_M), bias_var)
        gait.covariance[POSITION, POSITION] += SLIP_M2_PER_M * distance_m


@njit(nogil=True, cache=True, error_model="numpy")
def is_near(gaits: Records, fix: complex, fix_var: float, biased: float) -> bool:
    for number in range(GAITS):
        predicted, variance = kalman.predict_fix(gaits[number], biased)
        if abs(fix - predicted) < FAR_IN_SIGMAS * math.sqrt(variance + fix_var):
            return True
    return False


@njit(nogil=True, cache=True, error_model="numpy")
def correct(gaits: Records, fix: complex, noise_var: float, biased: float, scratch: Record) -> None:
    total = 0.0
    for number in range(GAITS):
        gait = gaits[number]
        predicted, variance = kalman.predict_fix(gait, biased)
        miss, variance = fix - predicted, variance + noise_var
        surprise = 1 + (miss * miss.conjugate()).real / (TAIL_DEGREES * variance)
        gait.chance /= variance * surprise ** (TAIL_DEGREES / 2 + 1)
        total += gait.chance
        kalman.correct(gait, miss, variance, biased, scratch)
    for number in range(GAITS):
        gaits[number].chance /= total
