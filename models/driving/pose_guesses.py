"""Guesses at a robot's pose, each an extended Kalman filter that also learns how the wheels drift.

Thrun, Burgard and Fox, Probabilistic Robotics (2005), chapter 7: multi-hypothesis tracking. A drift that
never changes starves a particle filter, whereas these go on averaging radio fixes for many metres.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from models.locating.readings import Floats

STATES = 8
X, Y, HEADING, STRETCH, VEER, OVERTURN, BIAS_X, BIAS_Y = range(STATES)
"""STRETCH and OVERTURN are the shares by which the robot drives and turns farther than its wheels say, and
VEER its unreported turn in rad/m. BIAS is the error that radio fixes share around a spot, in metres."""
GUESS = np.dtype([("score", float), ("mean", float, STATES), ("covariance", float, (STATES, STATES))])
"""`score` is the logarithm of its chance, plus any constant."""
Guesses = NDArray[Any]
Guess = Any

DRIFT_DEVIATIONS = (0.03, 0.03, 0.03)
# Each is the deviation that one metre, or one radian, of driving adds.
SLIP_M, SLIP_RAD, TURN_SLIP_RAD, DRIFT_CHANGE = 0.012, 0.005, 0.007, 1e-4
SAME_PLACE_M, SAME_HEADING_RAD = 0.25, 0.12
HOPELESS_SCORE = -12.0


class Fix(NamedTuple):
    """What one radio scan says of the position."""

    x: float
    y: float
    sharpness: Floats
    """(2, 2), symmetric, in 1/m. It turns an error of position into deviations of the scan's own noise."""
    bias_m2: Floats
    """(2, 2): the covariance of the error that all scans from around here share."""


def new_guesses(poses: Floats, deviation_m: float, deviation_rad: float) -> Guesses:
    """`poses` is (guesses, 3)."""
    guesses = np.zeros(len(poses), GUESS)
    guesses["mean"][:, :3] = poses
    guesses["covariance"] = np.diag([deviation_m, deviation_m, deviation_rad, *DRIFT_DEVIATIONS, 0, 0]) ** 2
    return guesses


@njit(nogil=True, cache=True)
def wrapped(angle_rad: float) -> float:
    return (angle_rad + math.pi) % math.tau - math.pi


@njit(nogil=True, cache=True)
def roll(guesses: Guesses, ahead_m: float, left_m: float, turn_rad: float) -> None:
    """Move by what the wheels counted, in the frame of the robot halfway through the turn."""
    driven_m = math.hypot(ahead_m, left_m)
    for guess in guesses:
        mean, covariance = guess.mean, guess.covariance
        turned_rad = turn_rad * (1 + mean[OVERTURN]) + ahead_m * mean[VEER]
        cos, sin = math.cos(mean[HEADING] + turned_rad / 2), math.sin(mean[HEADING] + turned_rad / 2)
        dx, dy = ahead_m * cos - left_m * sin, ahead_m * sin + left_m * cos
        stretch = 1 + mean[STRETCH]
        mean[X] += stretch * dx
        mean[Y] += stretch * dy
        mean[HEADING] = wrapped(mean[HEADING] + turned_rad)
        for _ in range(2):  # the Jacobian from the left, and then from the right
            for at in range(STATES):
                covariance[X, at] += dx * covariance[STRETCH, at] - stretch * dy * covariance[HEADING, at]
                covariance[Y, at] += dy * covariance[STRETCH, at] + stretch * dx * covariance[HEADING, at]
                covariance[HEADING, at] += (
                    ahead_m * covariance[VEER, at] + turn_rad * covariance[OVERTURN, at]
                )
            for row in range(STATES):
                for at in range(row):
                    covariance[row, at], covariance[at, row] = covariance[at, row], covariance[row, at]
        for at in range(X, HEADING):
            covariance[at, at] += SLIP_M**2 * driven_m
        covariance[HEADING, HEADING] += SLIP_RAD**2 * driven_m + TURN_SLIP_RAD**2 * abs(turn_rad)
        for at in range(STRETCH, BIAS_X):
            covariance[at, at] += DRIFT_CHANGE**2 * driven_m


@njit(nogil=True, cache=True)
def observe(guess: Guess, slopes: Floats, measured: float) -> float:
    """Learn that `slopes` · state is `measured`, give or take 1. Returns the log-likelihood of that."""
    mean, covariance = guess.mean, guess.covariance
    shared = np.zeros(STATES)
    surprise, variance = measured, 1.0
    for row in range(STATES):
        for at in range(STATES):
            shared[row] += covariance[row, at] * slopes[at]
        surprise -= slopes[row] * mean[row]
        variance += slopes[row] * shared[row]
    for row in range(STATES):
        mean[row] += shared[row] * surprise / variance
        for at in range(STATES):
            covariance[row, at] -= shared[row] * shared[at] / variance
    return -0.5 * (surprise**2 / variance + math.log(variance))


@njit(nogil=True, cache=True)
def hear_fix(guesses: Guesses, fix: Fix, ahead_m: float, left_m: float, biased: bool) -> None:
    """The scan was taken `ahead_m` and `left_m` from where the robot is now."""
    for guess in guesses:
        heading_rad = guess.mean[HEADING]
        cos, sin = math.cos(heading_rad), math.sin(heading_rad)
        dx, dy = ahead_m * cos - left_m * sin, ahead_m * sin + left_m * cos
        for axis in range(2):
            slopes = np.zeros(STATES)
            slopes[X], slopes[Y] = fix.sharpness[axis, 0], fix.sharpness[axis, 1]
            slopes[HEADING] = slopes[Y] * dx - slopes[X] * dy
            slopes[BIAS_X], slopes[BIAS_Y] = biased * slopes[X], biased * slopes[Y]
            measured = slopes[X] * (fix.x - dx) + slopes[Y] * (fix.y - dy) + slopes[HEADING] * heading_rad
            guess.score += observe(guess, slopes, measured)


@njit(nogil=True, cache=True)
def mark_losers(guesses: Guesses) -> int:
    """Give a score of -inf to each guess that is hopeless or repeats a better one. Returns the best."""
    for guess in guesses:
        for other in guesses:
            if (
                -math.inf < other.score < guess.score
                and abs(other.mean[X] - guess.mean[X]) + abs(other.mean[Y] - guess.mean[Y]) < SAME_PLACE_M
                and abs(wrapped(other.mean[HEADING] - guess.mean[HEADING])) < SAME_HEADING_RAD
            ):
                guess.score += math.log1p(math.exp(other.score - guess.score))
                other.score = -math.inf
    best = 0
    for at in range(len(guesses)):
        if guesses[at].score > guesses[best].score:
            best = at
    best_score = guesses[best].score
    for guess in guesses:
        guess.score -= best_score
        if guess.score < HOPELESS_SCORE:
            guess.score = -math.inf
    return best


@njit(nogil=True, cache=True)
def spread(guesses: Guesses, best: int) -> tuple[float, float]:
    """The deviations of all guesses about the best: of position along its worst axis, and of heading."""
    xx = xy = yy = turn = total = 0.0
    centre = guesses[best].mean
    for guess in guesses:
        chance = math.exp(guess.score)
        dx, dy = guess.mean[X] - centre[X], guess.mean[Y] - centre[Y]
        turn_rad = wrapped(guess.mean[HEADING] - centre[HEADING])
        xx += chance * (guess.covariance[X, X] + dx * dx)
        xy += chance * (guess.covariance[X, Y] + dx * dy)
        yy += chance * (guess.covariance[Y, Y] + dy * dy)
        turn += chance * (guess.covariance[HEADING, HEADING] + turn_rad**2)
        total += chance
    return math.sqrt(((xx + yy) / 2 + math.hypot((xx - yy) / 2, xy)) / total), math.sqrt(turn / total)


@njit(nogil=True, cache=True)
def blur(guesses: Guesses, variance_m2: float, variance_rad2: float) -> None:
    for guess in guesses:
        guess.covariance[X, X] += variance_m2
        guess.covariance[Y, Y] += variance_m2
        guess.covariance[HEADING, HEADING] += variance_rad2
