import cmath
import math

import numpy as np
import pytest

from models.driving.body import Body, Motion, advance
from models.driving.braking import objection
from models.driving.clearance import OPEN_FLOOR
from models.driving.driver import Driver
from models.driving.policy import Policy
from models.driving.scenes import square
from models.driving.situation import NOTHING, OBSTACLE
from models.driving.trips import Simulated, drive
from tests.models.driving.floors import room, run


def check(speed_m_s, command_m_s, movers=(), echoes=(), plan=OPEN_FLOOR, at=0j):
    motion = Motion(at, 1 + 0j, float(speed_m_s), 0.0)
    movers, echoes = np.array(movers, float).reshape(-1, 6), np.array(echoes, complex)
    return objection(motion, float(command_m_s), 0.0, 0.1, False, movers, plan, echoes)


def test_the_body_keeps_its_limits_and_follows_its_arc():
    random, body, place, heading_rad = np.random.default_rng(0), Body(0.0, 0.0, 0.0), 0j, 0.0
    for command in np.repeat(random.normal(0, 2, (10, 2)), 15, axis=0):
        after = advance(body, *command, 0.1)
        assert abs(after.speed_m_s) <= 1 and abs(after.speed_m_s - body.speed_m_s) <= 0.1 + 1e-9
        assert abs(after.turn_rad_s) <= 1.5 and abs(after.turn_rad_s - body.turn_rad_s) <= 0.5 + 1e-9
        for share in (np.arange(50) + 0.5) / 50:
            heading_rad += 0.002 * (body.turn_rad_s + share * (after.turn_rad_s - body.turn_rad_s))
            place += cmath.rect(
                0.002 * (body.speed_m_s + share * (after.speed_m_s - body.speed_m_s)), heading_rad
            )
        body = after
    assert abs(complex(body.x, body.y) - place) < 0.02
    assert math.remainder(body.heading_rad - heading_rad, math.tau) == pytest.approx(0, abs=1e-6)


def test_a_wall_stops_only_a_robot_that_could_not_stop_later():
    assert check(1, 1, plan=room(), at=8.9 + 5j) == NOTHING
    assert check(1, 1, plan=room(), at=9.1 + 5j) == OBSTACLE
    assert check(0.2, 0.2, plan=room(), at=9.1 + 5j) == NOTHING


def test_a_robot_that_is_too_near_may_only_leave():
    for hazard in (
        {"plan": room(), "at": 9.7 + 5j},
        {"echoes": [0.25]},
        {"movers": [[0.55, 0, 0, 0, 0.3, 0.05]]},
    ):
        assert check(0, 1, **hazard) != NOTHING
        assert check(0, -1, **hazard) == NOTHING
        assert check(0, 0, **hazard) == NOTHING


def test_it_names_the_person_it_could_meet():
    behind, oncoming, leaving = [-1, 0, 1.5, 0, 0.3, 0], [1.8, 0, -1.5, 0, 0.3, 0], [1.3, 0, 1.5, 0, 0.3, 0]
    assert check(1, 1, [behind, oncoming]) == 1
    assert check(1, 1, [leaving]) == NOTHING


def test_doubt_about_a_person_calls_for_a_lower_speed():
    by_radio = [[1.4, 0.3, 0, 0, 0.3, 1.0]]
    assert check(1, 1, by_radio) == 0
    assert check(0.2, 0.2, by_radio) == NOTHING


@pytest.mark.parametrize("seed", range(3))
def test_a_senseless_policy_hits_no_wall_and_runs_into_nobody(seed):
    def senseless():
        return Driver(Policy(tuple(5 * array for array in Policy.untrained(seed).weights)), plain_weight=0)

    _, gap_m, _ = run(senseless(), room((4, 2, 5, 8)), [[3, 5], [3, 9], [8, 9]], seconds=20)
    assert gap_m > -0.01
    for trip in range(5):
        random = np.random.default_rng([seed, trip])
        scene = square(random)
        assert not drive(senseless(), scene, Simulated(scene, random), 10, random).robot_caused
