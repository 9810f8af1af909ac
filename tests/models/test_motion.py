"""The motion kernels against the interacting multiple model filter written with matrices."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import expm
from scipy.stats import multivariate_t

from models.locating import motion
from models.locating.locator import Fixes
from models.locating.motion import GAITS, Steps, Tracks

seeds = st.integers(0, 10_000)


def random_gaits(seed):
    random = np.random.default_rng(seed)
    gaits = np.zeros(GAITS, motion.GAIT)
    for name in ("x", "y", "vx", "vy"):
        gaits[name] = random.normal(0, 3, GAITS)
    gaits["var_p"], gaits["var_v"] = random.uniform(1, 4, (2, GAITS))
    gaits["cov_pv"], gaits["chance"] = random.uniform(-1, 1, GAITS), random.dirichlet(np.ones(GAITS))
    return gaits


def as_matrices(gaits):
    """Chances, means as [position or velocity, axis], and the covariance that both axes share."""
    means = np.array([[[gait["x"], gait["y"]], [gait["vx"], gait["vy"]]] for gait in gaits])
    covariances = np.array([[[g["var_p"], g["cov_pv"]], [g["cov_pv"], g["var_v"]]] for g in gaits])
    return gaits["chance"].copy(), means, covariances


def assert_filters(gaits, *expected):
    for found, wanted in zip(as_matrices(gaits), expected, strict=True):
        assert found == pytest.approx(np.array(wanted), abs=1e-6)


@given(seeds, st.floats(0, 100))
def test_mixing_matches_the_moments_of_the_mixture(seed, elapsed_s):
    gaits = random_gaits(seed)
    chance, means, covariances = as_matrices(gaits)
    stays = np.exp(-elapsed_s / motion.GAIT_LASTS_S)
    flow = (stays * np.eye(GAITS) + (1 - stays) * np.array(motion.USUAL_SHARES)[:, None]) * chance
    came_from = flow / flow.sum(axis=1, keepdims=True)
    mixed = np.einsum("ij,jka->ika", came_from, means)
    apart = means - mixed[:, None]
    spread = covariances + apart @ apart.swapaxes(-1, -2) / 2

    motion._mix(gaits, elapsed_s, np.zeros(1, motion.GAIT)[0])

    assert_filters(gaits, flow.sum(axis=1), mixed, np.einsum("ij,ijkl->ikl", came_from, spread))


@given(seeds, st.floats(0, 1))
def test_prediction_matches_van_loans_discretisation(seed, elapsed_s):
    gaits = random_gaits(seed)
    chance, means, covariances = as_matrices(gaits)
    for number, speed in enumerate(motion.SPEEDS_M_S):
        lasts_s = motion.HEADING_LASTS_S if number else motion.STOPPING_S
        drift, noise = np.array([[0, 1], [0, -1 / lasts_s]]), np.diag([0, 2 * speed**2 / lasts_s])
        both = expm(np.block([[-drift, noise], [np.zeros((2, 2)), drift.T]]) * elapsed_s)
        step = both[2:, 2:].T
        means[number] = step @ means[number]
        covariances[number] = step @ covariances[number] @ step.T + step @ both[:2, 2:]

    motion._predict(gaits, elapsed_s)

    assert_filters(gaits, chance, means, covariances)


@given(seeds, st.floats(0.1, 10))
def test_correction_matches_the_kalman_update(seed, noise_var):
    gaits, fix = random_gaits(seed), np.array([1.0, -2.0])
    chance, means, covariances = as_matrices(gaits)
    for number in range(GAITS):
        variance = covariances[number, 0, 0] + noise_var
        chance[number] *= multivariate_t(means[number, 0], variance * np.eye(2), df=motion.TAIL_DEGREES).pdf(
            fix
        )
        gain = covariances[number, :, 0] / variance
        means[number] += np.outer(gain, fix - means[number, 0])
        covariances[number] -= variance * np.outer(gain, gain)

    motion._correct(gaits, *fix, noise_var)

    assert_filters(gaits, chance / chance.sum(), means, covariances)


def follow(xy, time_s=None, revises=None):
    count = len(xy)
    time_s = np.arange(count, dtype=float) if time_s is None else np.array(time_s, float)
    revises = np.zeros(count, bool) if revises is None else np.array(revises)
    tracks, zeros = Tracks(), np.zeros(count, np.int64)
    tracks.clear(0)
    tracks.advance(
        Steps(zeros, time_s, np.ones(count), revises), Fixes(np.array(xy, float), zeros, zeros + 4.0)
    )
    return tracks.estimate(zeros[:1], time_s[-1:])


def test_a_revised_fix_leaves_no_trace():
    revised = follow([(0, 0), (5, 5), (1, 0)], [0, 0.2, 0.9], revises=[False, False, True])
    direct = follow([(0, 0), (1, 0)], [0, 0.9])
    assert (revised.xy.tolist(), revised.radius_m) == (direct.xy.tolist(), direct.radius_m)


def test_fixes_without_jitter_are_followed_closely_and_keep_their_radius():
    found = follow([(1.2 * second, 0) for second in range(60)])
    assert found.xy[0] == pytest.approx([1.2 * 59, 0], abs=0.2)
    assert found.radius_m[0] == pytest.approx(4.0, rel=0.02)


def test_one_wild_fix_is_ignored_and_three_move_the_track():
    settled = [(0, 0)] * 10
    assert follow([*settled, (80, 0)]).xy[0] == pytest.approx([0, 0])
    assert follow(settled + [(80, 0)] * 3).xy[0] == pytest.approx([80, 0])
