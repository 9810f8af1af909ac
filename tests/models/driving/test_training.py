import itertools

import numpy as np
import pytest

from models.driving.clearance import OPEN_FLOOR, keeps_clear, points_of
from models.driving.exam import Score, examine, is_better
from models.driving.orca import orca_velocity
from models.driving.policy import shipped_policy
from models.driving.sites import Site, generated_site
from models.driving.training import TrainingSettings, train
from models.driving.trips import Outcome


@pytest.fixture(scope="module")
def site():
    return generated_site(np.random.default_rng(3))


def ticking():
    """A second passes at each look."""
    return itertools.count().__next__


def test_a_policy_learns_from_nothing():
    settings = TrainingSettings(minutes=1, round_steps=1024, batch_steps=128, epochs=3, learning_rate=4e-3)
    reports = list(train(settings, clock=ticking()))
    assert reports[-1].seconds >= 60 and reports[-1].steps > 20_000
    early, late = (np.mean([report.arrived_share for report in part]) for part in (reports[:3], reports[-3:]))
    assert late > early + 0.25


def test_refining_leaves_the_policy_alone_until_its_critic_is_ready(site):
    settings = TrainingSettings(minutes=0.15, round_steps=256, batch_steps=256, critic_rounds=2)
    start = shipped_policy().to_bytes()
    reports = list(train(settings, shipped_policy(), site, ticking()))
    assert [report.policy.to_bytes() == start for report in reports] == [True, True, False, False, False]
    assert shipped_policy().to_bytes() == start


def test_generated_routes_fit_the_robot_and_the_exam_s_are_never_trained_on(site):
    for route in site.routes:
        assert all(keeps_clear(site.clearance, *leg, 0.25) for leg in itertools.pairwise(points_of(route)))
    training, held_out = (
        {id(route) for route in part.routes} for part in (site.for_training(), site.held_out())
    )
    assert training and held_out and not training & held_out
    with pytest.raises(ValueError, match="at least one route"):
        Site(OPEN_FLOOR, [])


def test_an_exam_repeats_so_a_policy_never_beats_itself(site):
    first, second = (examine(shipped_policy(), site, 20, seed=1) for _ in range(2))
    assert first == second and first.arrived >= 19
    assert not is_better(first, second)


def timed(times_s, *others):
    return Score((*(Outcome(True, False, False, time_s) for time_s in times_s), *others))


def test_only_a_sure_gain_at_no_cost_in_safety_is_better():
    random = np.random.default_rng(0)
    times_s = random.uniform(5, 25, 200)
    assert is_better(timed(times_s - 0.5 + random.normal(0, 1, 200)), timed(times_s))
    assert sum(is_better(timed(times_s + random.normal(0, 1, 200)), timed(times_s)) for _ in range(200)) <= 10
    assert not is_better(timed(times_s - 3, Outcome(False, True, False, 2.0)), timed([*times_s, 10]))
    assert not is_better(timed([1, 1]), timed([9, 9]))


def test_two_orca_walkers_who_meet_head_on_pass_without_touching():
    walkers, least_m = np.array([[-3, 0.01, 0, 0, 0.3], [3, 0, 0, 0, 0.3]]), np.inf
    for _ in range(32):
        velocities = [
            orca_velocity(own, wanted, 1.0, walkers, OPEN_FLOOR, 5.0, 0.25)
            for own, wanted in zip(walkers, (1 + 0j, -1 + 0j), strict=True)
        ]
        walkers[:, 2:4] = [(velocity.real, velocity.imag) for velocity in velocities]
        walkers[:, :2] += 0.25 * walkers[:, 2:4]
        least_m = min(least_m, np.hypot(*(walkers[0, :2] - walkers[1, :2])))
    assert 0.6 - 1e-6 < least_m < 0.7 and walkers[0, 0] > 3
