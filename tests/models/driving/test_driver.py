import io
import math

import numpy as np
import pytest

from models.driving.body import Motion
from models.driving.choice import View, foresee
from models.driving.clearance import OPEN_FLOOR
from models.driving.driver import Driver
from models.driving.lookahead import AS_SEEN, FEATURES, NEAR_MOVER_M, SPAN_OF_STEP, SPANS
from models.driving.manoeuvres import COUNT, STEP_S, STEPS
from models.driving.policy import Policy, policy_scores, shipped_policy
from models.driving.situation import NOTHING, OBSTACLE, Situation
from tests.models.driving.floors import doorway, room, run

THROUGH_DOOR = np.array([[2, 2], [4.6, 4.8], [4.9, 4.9], [5.1, 4.9], [5.4, 4.8], [8, 2]])


@pytest.fixture
def driver():
    return Driver(shipped_policy())


def missed_m(track, goal):
    return math.dist(track[-1, :2], goal)


@pytest.mark.parametrize("corner", [0.0, 5e6])
def test_it_passes_a_doorway_and_rests_at_the_end(driver, corner):
    track, gap_m, _ = run(driver, doorway(corner=(corner, corner)), THROUGH_DOOR + corner, pose_doubt_m=0.03)
    assert missed_m(track, THROUGH_DOOR[-1] + corner) < 0.1 and track[-1, 3] == 0
    assert gap_m > 0 and len(track) < 200


@pytest.mark.parametrize("error", [0.15j, -0.15j, 0.1 - 0.1j])
def test_the_scanner_takes_it_through_a_doorway_when_the_pose_is_off(driver, error):
    track, gap_m, _ = run(driver, doorway(), THROUGH_DOOR, pose_error=error, pose_doubt_m=0.1)
    assert missed_m(track, THROUGH_DOOR[-1]) < 0.3 and gap_m > 0


def test_in_doubt_it_keeps_to_the_middle_and_slows(driver):
    corridor = room((0, 0, 10, 4), (0, 6, 10, 10))
    track, _, _ = run(driver, corridor, [[1, 4.3], [9, 4.3]], pose_doubt_m=0.6)
    midway = track[(track[:, 0] > 4.5) & (track[:, 0] < 6.5)]
    assert midway[:, 1] == pytest.approx(5, abs=0.25) and midway[:, 3].max() < 0.75
    assert missed_m(track, (9, 4.3)) < 0.1


@pytest.mark.parametrize("heading_rad", [0, 1.5, 3, -1.5])
def test_it_gets_away_from_a_wall_that_is_too_near(driver, heading_rad):
    way = [[2, 0.4], [6, 0.4]]
    touching, gap_m, _ = run(driver, room(), way, start=(2, 0.405, heading_rad, 0, 0))
    assert missed_m(touching, way[-1]) < 0.1 and gap_m > -0.01
    believed_in_it, _, _ = run(driver, room(), way, start=(2, 0.25, heading_rad, 0, 0), world=OPEN_FLOOR)
    assert missed_m(believed_in_it, way[-1]) < 0.1


def test_it_finds_back_to_a_way_behind_a_wall(driver):
    plan, body = room((3, 5, 10, 5.2)), (2.0, 5.1, 0.0, 0.0, 0.0)
    for x in np.arange(2.0, 6.0, 0.1):
        body = (x, 5.1 + min(x - 2, 0.8), 0.0, 0.0, 0.0)
        decision = driver.decide(Situation(*body, np.array([[x, 4.3], [9, 4.3]]), clearance=plan))
    assert decision.intent[-1, 0] < 5


def test_it_goes_round_a_stander_and_a_box_that_the_plan_lacks(driver):
    world, stander = room((3, 4.7, 3.6, 5.4)), np.array([[6.5, 5.0, 0.3]])
    track, gap_m, _ = run(driver, room(), [[1, 5], [9, 5]], world=world, bodies=stander)
    assert missed_m(track, (9, 5)) < 0.1 and gap_m > 0
    assert np.hypot(track[:, 0] - 6.5, track[:, 1] - 5).min() > 0.65


def test_it_keeps_to_the_way_and_the_limit_on_an_empty_floor(driver):
    track, _, decision = run(driver, room(), [[2, 2], [8, 2], [8, 8]], speed_limit_m_s=0.5)
    assert np.minimum(abs(track[:, 1] - 2), abs(track[:, 0] - 8)).max() < 0.4
    assert track[:, 3].max() <= 0.5 and len(track) < 280 and decision.held_by == NOTHING


def test_it_waits_near_its_way_and_says_what_blocks_an_aisle(driver):
    aisle = room((0, 0, 10, 4.5), (0, 5.5, 10, 10))
    track, _, decision = run(driver, aisle, [[1, 5], [9, 5]], bodies=np.array([[5.0, 5.0, 0.3]]), seconds=25)
    assert decision.held_by == 0 and 2 < track[-1, 0] < 4.4
    assert np.abs(np.diff(track[-100:, 0])).sum() < 0.3


def test_it_says_when_the_plan_blocks_its_way(driver):
    _, gap_m, decision = run(
        driver, room((0, 0, 10, 4.5), (0, 5.5, 10, 10), (5, 0, 6, 10)), [[3, 5], [9, 5]], seconds=15
    )
    assert decision.held_by == OBSTACLE and gap_m > -0.01


@pytest.mark.parametrize(
    "change",
    [
        {"way": np.empty((0, 2))},
        {"way": np.array([[0.0, 0.0]] * 3)},
        {"way": np.array([[0, 0], [math.nan, 1], [3, 0]])},
        {"x": math.nan},
        {"speed_m_s": math.inf},
        {"speed_limit_m_s": 0.0},
        {"movers": np.full((1, 6), math.nan)},
        {"period_s": 0.0},
    ],
)
def test_it_stands_when_it_has_nowhere_to_go_or_is_told_nonsense(driver, change):
    told = {
        "x": 0,
        "y": 0,
        "heading_rad": 0,
        "speed_m_s": 0,
        "turn_rad_s": 0,
        "way": np.array([[0, 0], [3, 0]]),
    }
    decision = driver.decide(Situation(**told | change))
    assert (decision.speed_m_s, decision.turn_rad_s) == (0, 0)


def test_foreseen_nearness_matches_a_fine_replay():
    movers = np.random.default_rng(0).uniform([-3, -3, -1, -1, 0.3, 0], [3, 3, 1, 1, 0.3, 0], (6, 6))
    motion, way, echoes = Motion(0j, 1j, 0.5, 0.2), np.array([0j, 8]), np.empty(0, complex)
    outlook = foresee(View(motion, way, movers, OPEN_FLOOR, echoes, 0.0, 1.0, 0.1, False))
    expected = np.zeros((COUNT, SPANS))
    for manoeuvre, step in np.ndindex(COUNT, STEPS):
        times_s = np.linspace(step, step + 1, 30) * STEP_S
        path = np.interp(times_s, np.arange(STEPS + 1) * STEP_S, [0, *outlook.paths.offsets[:, manoeuvre]])
        gap_m = (
            min(abs(complex(x, y) + complex(vx, vy) * times_s - path).min() for x, y, vx, vy, *_ in movers)
            - 0.6
        )
        cell = manoeuvre, SPAN_OF_STEP[step]
        expected[cell] = max(expected[cell], max(1 - gap_m / NEAR_MOVER_M, 0) ** 2)
    assert outlook.features[:, AS_SEEN : AS_SEEN + SPANS] == pytest.approx(expected, abs=0.02)


def test_a_stored_policy_scores_as_plain_matrices_do():
    first, first_bias, second, second_bias, last, _ = shipped_policy().weights
    features = np.random.default_rng(0).random((COUNT, FEATURES), np.float32)
    expected = np.maximum(np.maximum(features @ first + first_bias, 0) @ second + second_bias, 0) @ last
    stored = Policy.from_bytes(shipped_policy().to_bytes())
    assert policy_scores(stored.weights, features) == pytest.approx(expected[:, 0], rel=1e-3, abs=1e-3)


@pytest.mark.parametrize(
    "change",
    [
        {"version": np.array([99])},
        {"weights_0": np.zeros((3, 3))},
        {"weights_5": np.array([math.nan])},
        {"weights_5": np.array([{}])},
        {"padding": np.zeros(10**6)},
    ],
)
def test_a_foreign_policy_is_refused(change):
    file = io.BytesIO()
    np.savez_compressed(file, **dict(np.load(io.BytesIO(shipped_policy().to_bytes()))) | change)
    with pytest.raises(ValueError, match="not a driving policy"):
        Policy.from_bytes(file.getvalue())


def test_damaged_bytes_are_refused():
    stored = shipped_policy().to_bytes()
    for damaged in (b"", stored[:-40], stored[:900] + b"\xff" * 9 + stored[909:]):
        with pytest.raises(ValueError, match="not a driving policy"):
            Policy.from_bytes(damaged)
