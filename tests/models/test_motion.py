"""The motion kernels against the interacting multiple model filter written with matrices."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import expm
from scipy.stats import multivariate_t

from models.locating import gaits as imm
from models.locating.gaits import GAITS
from models.locating.kalman import BIAS, FILTER, FRAME, POSITION, STATES, VELOCITY
from models.locating.motion import STEP, Tracks, radius_after

seeds = st.integers(0, 10_000)


def random_gaits(seed):
    random = np.random.default_rng(seed)
    gaits = np.zeros(GAITS, FILTER)
    root = random.normal(size=(GAITS, STATES, STATES, 2)) @ [1, 1j]
    gaits["covariance"] = root @ root.conj().swapaxes(1, 2)
    gaits["mean"] = random.normal(0, 3, (GAITS, STATES, 2)) @ [1, 1j]
    gaits["chance"] = random.dirichlet(np.ones(GAITS))
    return gaits


def scratch():
    return np.zeros(1, FILTER)[0]


def assert_same(found, expected):
    for name in FILTER.names:
        assert found[name] == pytest.approx(expected[name], abs=1e-6)


def propagate(gait, step, noise):
    gait["mean"] = step @ gait["mean"]
    gait["covariance"] = step @ gait["covariance"] @ step.conj().T + noise


@given(seeds, st.floats(0, 100))
def test_mixing_matches_the_moments_of_the_mixture(seed, elapsed_s):
    gaits, expected = random_gaits(seed), random_gaits(seed)
    stays = np.exp(-elapsed_s / imm.GAIT_LASTS_S)
    flow = (stays * np.eye(GAITS) + (1 - stays) * np.array(imm.USUAL_SHARES)[:, None]) * gaits["chance"]
    came_from = flow / flow.sum(axis=1, keepdims=True)
    expected["chance"], expected["mean"] = flow.sum(axis=1), came_from @ gaits["mean"]
    apart = gaits["mean"] - expected["mean"][:, None]
    spread = gaits["covariance"] + apart[..., None] * apart[..., None, :].conj() / 2
    expected["covariance"] = np.einsum("ij,ijkl->ikl", came_from, spread)

    imm.mix(gaits, elapsed_s, scratch())

    assert_same(gaits, expected)


@given(seeds, st.floats(0, 1))
def test_coasting_matches_van_loans_discretisation(seed, elapsed_s):
    gaits, expected, bias_var = random_gaits(seed), random_gaits(seed), 2.0
    for number, speed in enumerate(imm.SPEEDS_M_S):
        rate, variance = np.zeros((2, STATES))
        rate[VELOCITY], variance[VELOCITY] = 1 / (imm.HEADING_LASTS_S if number else imm.STOPPING_S), speed**2
        rate[BIAS], variance[BIAS] = speed / imm.BIAS_LASTS_M, bias_var
        drift = -np.diag(rate)
        drift[POSITION, VELOCITY] = 1
        both = expm(np.block([[-drift, np.diag(2 * rate * variance)], [0 * drift, drift.T]]) * elapsed_s)
        step = both[STATES:, STATES:].T
        propagate(expected[number], step, step @ both[:STATES, STATES:])

    imm.coast(gaits, elapsed_s)
    imm.shed_bias(gaits, elapsed_s, bias_var)

    assert_same(gaits, expected)


@given(seeds)
def test_rolling_adds_the_step_as_turned_by_the_frame(seed):
    gaits, expected = random_gaits(seed), random_gaits(seed)
    kept = np.ones(STATES)
    kept[[VELOCITY, BIAS]] = 0, np.exp(-5 / imm.BIAS_LASTS_M)
    kept[FRAME] = np.exp(-5 * imm.FRAME_DRIFT_PER_M - 3 * imm.FRAME_DRIFT_PER_S)
    step = np.eye(STATES, dtype=complex)
    step[POSITION, FRAME] = 3 - 4j
    for gait, speed in zip(expected, imm.SPEEDS_M_S, strict=True):
        propagate(gait, np.diag(kept), np.diag((1 - kept**2) * [0, speed**2, 2.0, imm.UNKNOWN_FRAME]))
        propagate(gait, step, np.diag([5 * imm.SLIP_M2_PER_M, 0, 0, 0]))

    imm.roll(gaits, 3 - 4j, 3.0, 2.0)

    assert_same(gaits, expected)


@given(seeds, st.floats(0.1, 10), st.sampled_from([0.0, 1.0]))
def test_correction_matches_the_kalman_update(seed, noise_var, biased):
    gaits, expected, sees = random_gaits(seed), random_gaits(seed), np.array([1, 0, biased, 0])
    for gait in expected:
        miss, variance = 1 - 2j - sees @ gait["mean"], (sees @ gait["covariance"] @ sees).real + noise_var
        gait["chance"] *= multivariate_t([0, 0], variance, df=imm.TAIL_DEGREES).pdf([miss.real, miss.imag])
        gain = gait["covariance"] @ sees / variance
        gait["mean"] += gain * miss
        gait["covariance"] -= variance * np.outer(gain, gain.conj())
    expected["chance"] /= expected["chance"].sum()

    imm.correct(gaits, 1 - 2j, noise_var, biased, scratch())

    assert_same(gaits, expected)


def follow(fixes, time_s=None, revises=False):
    """The last position and radius."""
    steps = np.zeros(len(fixes), STEP)
    steps["time_s"] = np.arange(len(fixes)) if time_s is None else time_s
    steps["fix"], steps["radius_m"], steps["fresh_share"], steps["revises"] = fixes, 4.0, 1.0, revises
    steps["odometry_s"] = -np.inf
    tracks = Tracks()
    tracks.clear(0)
    last = tracks.advance(steps)[-1:]
    return last["position"][0], radius_after(last, last["time_s"])[0]


def test_a_revised_fix_leaves_no_trace():
    assert follow([0, 5 + 5j, 1], [0, 0.2, 0.9], revises=[False, False, True]) == follow([0, 1], [0, 0.9])


def test_fixes_without_jitter_are_followed_closely_and_keep_their_radius():
    position, radius_m = follow(1.2 * np.arange(60))
    assert position == pytest.approx(1.2 * 59, abs=0.2)
    assert radius_m == pytest.approx(4.0, rel=0.1)


def test_one_wild_fix_is_ignored_and_three_move_the_track():
    assert follow([0] * 10 + [80])[0] == pytest.approx(0)
    assert follow([0] * 10 + [80] * 3)[0] == pytest.approx(80)
