import cmath
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array

from models.driving.clearance import OPEN_FLOOR, clearance_of
from models.driving.pose import PoseFilter
from models.driving.pose_fixes import Heard
from models.driving.pose_guesses import STATES, new_guesses, observe, roll
from models.driving.pose_matching import match_echoes, search, thinned
from models.driving.pose_radio import RadioSlopes
from models.driving.pose_wheels import Wheels
from models.driving.scanner import scan_ranges
from models.locating.places import Places

SEEDS = st.integers(0, 10**6)
NOBODY = np.empty((0, 3))
TRANSMITTERS = np.array([0, 6, 12, 6j, 12 + 6j, 12j, 6 + 12j, 12 + 12j])


def dbm_at(spots):
    return -40 - 25 * np.log10(1 + np.abs(np.asarray(spots)[..., None] - TRANSMITTERS))


@pytest.fixture(scope="module")
def slopes():
    xy = np.mgrid[0.5:12, 0.5:12].reshape(2, -1).T
    dbm = csr_array(dbm_at(xy @ [1, 1j]))
    return RadioSlopes(Places(xy, np.zeros(len(xy), np.int64), dbm, dbm != 0))


def room():
    blocked = np.pad(np.zeros((120, 160), bool), 2, constant_values=True)
    blocked[:40, :60] = blocked[80:90, 110:140] = True
    return clearance_of(blocked, 0, 0, 0.05)


def random_guess(rng):
    guesses, root = new_guesses(rng.uniform(-2, 2, (1, 3)), 0, 0), rng.normal(size=(STATES, STATES))
    guesses["covariance"] = root @ root.T
    return guesses


@given(SEEDS)
def test_an_observation_is_the_textbook_kalman_update(seed):
    rng = np.random.default_rng(seed)
    guesses, row = random_guess(rng), rng.normal(size=STATES)
    mean, covariance = guesses["mean"][0].copy(), guesses["covariance"][0].copy()
    gain = covariance @ row / (row @ covariance @ row + 1)
    observe(guesses[0], row, 0.5)
    assert guesses["mean"][0] == pytest.approx(mean + gain * (0.5 - row @ mean))
    assert guesses["covariance"][0] == pytest.approx(covariance - np.outer(gain, row @ covariance))


@given(SEEDS)
def test_rolling_spreads_the_covariance_as_the_mean_would_spread(seed):
    guesses = random_guess(np.random.default_rng(seed))
    before, nudged = guesses["covariance"][0].copy(), np.repeat(guesses, STATES)
    nudged["mean"] += 1e-6 * np.eye(STATES)
    for each in (guesses, nudged):
        roll(each, 0.05, 0.01, 0.02)
    jacobian = (nudged["mean"] - guesses["mean"]).T / 1e-6
    assert guesses["covariance"][0] == pytest.approx(jacobian @ before @ jacobian.T, abs=0.04)


@given(SEEDS)
def test_echoes_find_and_refine_a_pose_with_a_person_in_view(seed):
    rng, solids = np.random.default_rng(seed), room()
    x, y, heading_rad = rng.uniform(3.6, 5), rng.uniform(1, 5), rng.uniform(0, math.tau)
    ranges_m = scan_ranges(solids, x, y, heading_rad, np.array([[x + 1.5, y, 0.3]])) + rng.normal(
        0, 0.02, 360
    )
    found = search(thinned(ranges_m), solids, 4.0, 3.0, 3.0)
    guesses = new_guesses(found[[found[:, 3].argmax()], :3], 0.3, 0.1)
    match_echoes(guesses, ranges_m, solids)
    assert guesses["mean"][0, :2] == pytest.approx((x, y), abs=0.04)
    assert math.cos(guesses["mean"][0, 2] - heading_rad) > math.cos(0.02)


def test_a_bare_slanting_wall_says_nothing_of_where_along_it_the_robot_is():
    rows, columns = np.mgrid[:400, :400]
    solids = clearance_of(rows < 0.3 * columns, 0, 0, 0.05)
    guesses, ranges_m = (
        new_guesses(np.array([[10.0, 5.0, 0.0]]), 1.0, 0.1),
        scan_ranges(solids, 10.0, 5.0, 0.0, NOBODY),
    )
    for _ in range(10):
        match_echoes(guesses, ranges_m, solids)
    across_m, along_m = np.sqrt(np.linalg.eigvalsh(guesses["covariance"][0, :2, :2]))
    assert across_m < 0.03 and along_m > 0.9


def test_a_radio_fix_does_not_lean_and_ignores_how_loud_the_device_hears(slopes):
    fix, _ = slopes.fix(dbm_at(4.3 + 1.2j) + 9, 4.0, 1.5, 4.0)
    assert (fix.x, fix.y) == pytest.approx((4.3, 1.2), abs=0.1)
    assert slopes.fix(np.full(len(TRANSMITTERS), np.nan), 4.0, 1.5, 4.0) is None


def test_the_wheels_remember_where_the_robot_was():
    wheels = Wheels()
    for step in range(31):
        wheels.read(step / 10, (7.0, 3 + step / 10, math.pi / 2), 1.0, 0.0)
    assert wheels.back(1.25) == pytest.approx(-1.25)
    assert wheels.read(3.1, (0.0, 0.0, 0.0), 1.0, 0.0).moved == pytest.approx(0.1)


def circle_errors_m(slopes, seconds, carried_at_s=math.inf):
    """Round a circle on wheels that are 4% long and veer, with scans that come 2 s late."""
    rng, pose_filter, errors_m = np.random.default_rng(0), PoseFilter(), []
    trail, heading_rad, counted, counted_rad = [6 + 4j], 0.0, 0j, 1.0
    for step in range(10 * seconds):
        jump = 4 * (step == 10 * carried_at_s)
        trail.append(trail[-1] + cmath.rect(0.07, heading_rad + 0.0175) + jump)
        counted += cmath.rect(0.07 / 1.04, counted_rad + 0.0165)
        heading_rad, counted_rad = heading_rad + 0.035, counted_rad + 0.033
        pose_filter.move(step / 10, (counted.real, counted.imag, counted_rad), 0.7, 0.33)
        if step % 10 == 0 and step > 20:
            then = trail[-21]
            fix, dbm = (
                then + complex(*rng.normal(0, 1, 2)),
                dbm_at(then) + rng.normal(0, 2, len(TRANSMITTERS)),
            )
            pose_filter.hear(Heard(2.0, fix, 2.2, dbm), slopes)
        if pose := pose_filter.settle(None, OPEN_FLOOR, OPEN_FLOOR):
            errors_m.append(abs(complex(pose.x, pose.y) - trail[-1]))
    return errors_m


def test_late_scans_and_drifting_wheels_give_a_far_better_pose_than_a_fix(slopes):
    assert np.mean(circle_errors_m(slopes, 180)[-600:]) < 0.25


def test_radio_alone_recovers_after_the_robot_is_carried_off(slopes):
    errors_m = circle_errors_m(slopes, 180, carried_at_s=60)
    assert max(errors_m) > 3 and np.mean(errors_m[-600:]) < 0.4
