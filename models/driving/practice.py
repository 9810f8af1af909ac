"""The training simulator: a whole trip in one kernel, with manoeuvres drawn from the policy, and rewards.

The robot has the real scanner, lookout, look-ahead and braking check, so it learns to live with them.
"""

import cmath
import math
from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from models.driving.body import RADIUS_M, Motion, roll
from models.driving.choice import View, best_allowed, foresee
from models.driving.clearance import Floats, Points, Singles, keeps_clear, length, room_at
from models.driving.guide import way_ahead, way_length
from models.driving.lookahead import FEATURES
from models.driving.lookout import movers_of, no_tracks, watch
from models.driving.manoeuvres import COUNT
from models.driving.policy import Weights, policy_scores
from models.driving.scanner import echoes_of, scan_ranges
from models.driving.scenes import RADIO, SCANNER, Scene
from models.driving.situation import DOUBT, VX, VY, X, Y
from models.driving.trips import closest_pass, discs_of, exactly
from models.driving.walkers import SCORED_AFTER_S, aged, drift, walk

MOST_STEPS = 70
DECISIONS_PER_STEP = 2
"""On wheels a step keeps its draw for this many decisions, so that its effect stands out from chance."""
ARRIVED, TOUCHED, TIMED_OUT = range(3)
BEAMS = 150
ERROR_MEMORY_S = 4.0

# Rewards are in seconds. A step earns its progress at full speed, and costs its duration.
CONTACT_S, CAUSED_S = 18.0, 20.0
COMFORT_M, DISCOMFORT = 0.3, 2.0
"""Each second at no gap to a person costs this many more."""
WHEELED_CAUTION = 4.0
"""Those costs are this much higher for the real body than in CrowdNav, which also rates speed."""
WALL_COMFORT_M, WALL_DISCOMFORT = 0.05, 3.0
FREE_ASTRAY_M, ASTRAY_PER_M = 0.4, 0.2
SWERVE_S_PER_RAD_S = 0.015
REVERSING = 0.3


class Experience(NamedTuple):
    """A row a step."""

    features: Singles
    logits: Singles
    drawn: NDArray[np.int32]
    rewards: Singles

    @classmethod
    def room_for(cls, steps: int) -> "Experience":
        features = np.zeros((steps, COUNT, FEATURES), np.float32)
        return cls(features, features[..., 0].copy(), np.empty(steps, np.int32), np.empty(steps, np.float32))


@njit(nogil=True, cache=True)
def practise(
    scene: Scene, weights: Weights, experience: Experience, first: int, random: np.random.Generator
) -> tuple[int, int]:
    """Write one trip into `experience` from the row `first`. Returns the row after it, and how it ended."""
    walkers, way, period_s = scene.walkers.copy(), scene.way, scene.period_s
    motion, tracks = Motion(way[0], cmath.rect(1.0, scene.heading_rad), 0.0, 0.0), no_tracks()
    range_noise_m, lateness, radio_doubt_m = (
        0.01 + 0.025 * random.random(),
        random.random(),
        0.3 + random.random(),
    )
    errors = np.zeros((len(walkers) + 1, 4))
    _drift_all(errors, math.inf, random)
    left_m = way_length(way)
    per_step = 1 if scene.holonomic else DECISIONS_PER_STEP
    caution, luck = 1.0 if scene.holonomic else WHEELED_CAUTION, np.empty(COUNT)

    for decision in range(MOST_STEPS * per_step):
        row, is_new_step = first + decision // per_step, decision % per_step == 0
        _drift_all(errors, period_s / ERROR_MEMORY_S, random)
        believed = motion.at + complex(errors[-1, X], errors[-1, Y]) * scene.pose_doubt_m
        people = aged(walkers, 0.0)
        movers, echoes = exactly(people), np.empty(0, np.complex128)
        if scene.sensing == SCANNER:
            heading_rad, discs = cmath.phase(motion.facing), discs_of(people, 0.1 * lateness**2)
            ranges_m = scan_ranges(scene.clearance, motion.at.real, motion.at.imag, heading_rad, discs, BEAMS)
            for beam in range(BEAMS):
                ranges_m[beam] += range_noise_m * random.standard_normal()
            tracks = watch(tracks, period_s, believed, heading_rad, ranges_m, scene.clearance)
            movers, echoes = movers_of(tracks), echoes_of(believed, heading_rad, ranges_m)
        elif scene.sensing == RADIO:
            _blur(movers, errors, radio_doubt_m, lateness)
        own = Motion(believed, motion.facing, motion.speed_m_s, motion.turn_rad_s)
        limits = scene.pose_doubt_m, scene.speed_limit_m_s, period_s, scene.holonomic
        view = View(own, way, movers, scene.clearance, echoes, *limits)
        outlook = foresee(view)
        scores = policy_scores(weights, outlook.features)
        if is_new_step:
            _draw(luck, outlook.features, scores, experience, row, random)
        speed_m_s, turn_rad_s, _, _ = best_allowed(view, outlook, scores + luck)

        walk(
            walkers,
            scene.manner,
            motion.at,
            motion.facing * motion.speed_m_s,
            scene.clearance,
            period_s,
            random,
        )
        before, motion = motion, roll(motion, speed_m_s, turn_rad_s, period_s, scene.holonomic)
        believed += motion.at - before.at
        if keeps_clear(scene.clearance, motion.at, view.way[0], 0.01):
            way = way_ahead(view.way, believed)
        gap_m, is_caused = closest_pass(before.at, motion.at, aged(walkers, SCORED_AFTER_S), period_s)
        left_before_m, left_m = left_m, math.hypot(way_length(way), length(way[0] - believed))
        reward_s = (left_before_m - left_m) / scene.speed_limit_m_s - _driving_cost(
            scene, before, motion, way
        )
        experience.rewards[row] += reward_s - caution * _people_cost(gap_m, is_caused, period_s)
        if gap_m < 0:
            return row + 1, TOUCHED
        if left_m < scene.arrival_m:
            return row + 1, ARRIVED
    return first + MOST_STEPS, TIMED_OUT


@njit(nogil=True, cache=True)
def _draw(
    luck: Floats,
    features: Singles,
    scores: Floats,
    experience: Experience,
    row: int,
    random: np.random.Generator,
) -> None:
    """Gumbel noise makes the best score a draw from the policy, and ranks the rest in case it is refused."""
    drawn = 0
    for manoeuvre in range(COUNT):
        for feature in range(FEATURES):
            experience.features[row, manoeuvre, feature] = features[manoeuvre, feature]
        experience.logits[row, manoeuvre] = scores[manoeuvre]
        luck[manoeuvre] = -math.log(random.standard_exponential() + 1e-300)
        if scores[manoeuvre] + luck[manoeuvre] > scores[drawn] + luck[drawn]:
            drawn = manoeuvre
    experience.drawn[row], experience.rewards[row] = drawn, 0.0


@njit(nogil=True, cache=True)
def _people_cost(gap_m: float, is_caused: bool, period_s: float) -> float:
    if gap_m < 0:
        return CONTACT_S + CAUSED_S * is_caused
    return DISCOMFORT * period_s * max(1 - gap_m / COMFORT_M, 0.0) ** 2


@njit(nogil=True, cache=True)
def _driving_cost(scene: Scene, before: Motion, after: Motion, way: Points) -> float:
    wall_gap_m = room_at(scene.clearance, after.at) - RADIUS_M
    per_s = (
        1.0
        + WALL_DISCOMFORT * min(max(1 - wall_gap_m / WALL_COMFORT_M, 0.0), 1.0) * abs(after.speed_m_s)
        + ASTRAY_PER_M
        * (not scene.holonomic)
        * max(length(way[0] - after.at) - FREE_ASTRAY_M - 2 * scene.pose_doubt_m, 0.0)
        + REVERSING * max(-after.speed_m_s, 0.0)
    )
    return per_s * scene.period_s + SWERVE_S_PER_RAD_S * abs(after.turn_rad_s - before.turn_rad_s)


@njit(nogil=True, cache=True)
def _drift_all(errors: Floats, elapsed_share: float, random: np.random.Generator) -> None:
    """Slowly changing errors of unit size: a row for each walker, and one for the pose."""
    for row in range(len(errors)):
        for column in range(errors.shape[1]):
            errors[row, column] = drift(errors[row, column], 1.0, elapsed_share, random)


@njit(nogil=True, cache=True)
def _blur(movers: Floats, errors: Floats, doubt_m: float, lateness: float) -> None:
    """People as radio shows them: displaced, up to a second late, and with a poor idea of their velocity."""
    for row in range(len(movers)):
        for place, speed in ((X, VX), (Y, VY)):
            movers[row, place] += 0.8 * doubt_m * errors[row, place] - lateness * doubt_m * movers[row, speed]
            movers[row, speed] = 0.5 * movers[row, speed] + 0.25 * errors[row, speed]
        movers[row, DOUBT] = doubt_m
