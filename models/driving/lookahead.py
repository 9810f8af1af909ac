"""The look-ahead: what each manoeuvre would bring over the next four seconds, as a row of features.

Nobody knows how people will walk, so each path is held against several guesses. The policy weighs the
features; `plain_scores` does so by a fixed rule.
"""

import math

import numpy as np
from numba import njit

from models.driving.body import RADIUS_M, Motion
from models.driving.clearance import Floats, Singles, dot, length, unit
from models.driving.guide import Guide
from models.driving.manoeuvres import COUNT, STEP_S, STEPS, Paths
from models.driving.situation import DOUBT, RADIUS, VX, VY, X, Y

SPAN_OF_STEP = np.array([0, 0, 1, 1, 2, 2, 2, 3, 3, 3, 3, 4, 4, 4, 4, 4])
SPANS = 5
"""Steps are pooled into spans of time, which end at 0.5, 1, 1.75, 2.75 and 4 s."""
AS_SEEN, SLOWER, FASTER, STRAYING, CROWDING, WALLS = range(0, 6 * SPANS, SPANS)
"""The first of five features each: how near it comes to people who walk as seen, slower, faster, or off
their line; to how many at once; and to walls."""
GAIN_1S, GAIN_2S, GAIN_4S, ALIGNED_1S, ASTRAY, SPEED, SPEED_CHANGE, TURN, TURN_CHANGE = range(30, 39)
OWN_SPEED, HOLONOMIC, POSE_DOUBT, NEAR_END, MOVER_DOUBT = range(39, 44)
"""The same for every manoeuvre."""
FEATURES = 44

NEAR_MOVER_M, NEAR_WALL_M = 1.2, 0.6
"""Nearness is 0 beyond these gaps, and 1 at a touch."""
MOST_MOVERS = 14
SLOWER_SHARE, FASTER_SHARE = 0.4, 1.35
STRAY_SHARE = 0.2
"""Of the distance walked."""

_TIMES_S = np.repeat(np.arange(STEPS, dtype=np.float32) * np.float32(STEP_S), COUNT)


@njit(nogil=True, cache=True)
def features_of(
    paths: Paths, motion: Motion, guide: Guide, movers: Floats, pose_doubt_m: float, holonomic: bool
) -> Singles:
    """(manoeuvre, feature)"""
    features = np.zeros((COUNT, FEATURES), np.float32)
    mover_doubt_m = _note_movers(features, paths, motion, movers)
    line = unit(guide.points[guide.aim] - guide.points[0])
    left_m = length(guide.points[guide.aim] - motion.at) + guide.left_m[guide.aim]
    for manoeuvre in range(COUNT):
        row = features[manoeuvre]
        for step in range(STEPS):
            column = WALLS + SPAN_OF_STEP[step]
            row[column] = max(row[column], _nearness(paths.wall_gap_m[step, manoeuvre] / NEAR_WALL_M))
        row[GAIN_1S] = paths.gain_m[3, manoeuvre]
        row[GAIN_2S] = paths.gain_m[7, manoeuvre] / 2
        row[GAIN_4S] = paths.gain_m[STEPS - 1, manoeuvre] / 4
        row[ALIGNED_1S] = paths.alignment[3, manoeuvre]
        astray_m = abs(dot(motion.at + paths.offsets[5, manoeuvre] - guide.points[0], 1j * line))
        row[ASTRAY] = min(astray_m / 2, 2.0)
        speed_m_s, turn_rad_s = paths.commands[manoeuvre, 0], paths.commands[manoeuvre, 1]
        row[SPEED], row[SPEED_CHANGE] = speed_m_s, abs(speed_m_s - motion.speed_m_s)
        turn_scale = 0.15 if holonomic else 0.6
        row[TURN] = min(abs(turn_rad_s) * turn_scale, 2.0)
        row[TURN_CHANGE] = min(abs(turn_rad_s - motion.turn_rad_s) * turn_scale, 2.0)
        row[OWN_SPEED], row[HOLONOMIC] = motion.speed_m_s, holonomic
        row[POSE_DOUBT], row[MOVER_DOUBT] = min(2 * pose_doubt_m, 1.5), min(mover_doubt_m, 1.5)
        row[NEAR_END] = max(1 - left_m / 6, 0.0)
    return features


@njit(nogil=True, cache=True)
def plain_scores(features: Singles) -> Floats:
    """Progress, less the nearness of people and walls, which counts for more the sooner it comes."""
    scores = np.empty(COUNT)
    for manoeuvre in range(COUNT):
        row = features[manoeuvre]
        score = progress_score(row) - 0.1 * row[ASTRAY] - 0.05 * row[TURN_CHANGE]
        for span, weight in enumerate((2.0, 1.6, 1.0, 0.5, 0.2)):
            score -= weight * (2.0 * row[AS_SEEN + span] ** 3 + 0.3 * row[STRAYING + span] ** 2)
            score -= weight * 0.15 * row[WALLS + span] ** 4
        scores[manoeuvre] = score
    return scores


@njit(nogil=True, cache=True)
def progress_score(row: Singles) -> float:
    """About 2 at full speed along the guide. Near the end, where little is left to gain, it counts more."""
    gain = 0.4 * row[GAIN_1S] + 0.8 * row[GAIN_2S] + 0.8 * row[GAIN_4S]
    return float(gain / max(min(2.5 * (1 - row[NEAR_END]), 1.0), 0.1) + 0.1 * row[ALIGNED_1S])


@njit(nogil=True, cache=True)
def _nearness(gap_share: float) -> float:
    return min(max(1 - gap_share, 0.0), 1.4) ** 2


@njit(nogil=True, cache=True)
def _note_movers(features: Singles, paths: Paths, motion: Motion, movers: Floats) -> float:
    """Fill in the features about movers. Returns the least doubt among them."""
    size = STEPS * COUNT
    strides = np.empty((4, size), np.float32)
    for step in range(STEPS):
        for manoeuvre in range(COUNT):
            start = paths.offsets[step - 1, manoeuvre] if step else 0j
            stride, index = paths.offsets[step, manoeuvre] - start, step * COUNT + manoeuvre
            strides[0, index], strides[1, index] = start.real, start.imag
            strides[2, index], strides[3, index] = stride.real, stride.imag

    least_m, gaps_m = np.full((4, size), NEAR_MOVER_M, np.float32), np.empty(size, np.float32)
    crowding, least_doubt_m = np.zeros(size, np.float32), math.inf
    for row in _most_pressing(movers, motion.at):
        offset = complex(movers[row, X], movers[row, Y]) - motion.at
        velocity, doubt_m = complex(movers[row, VX], movers[row, VY]), movers[row, DOUBT]
        least_doubt_m = min(least_doubt_m, doubt_m)
        for guess, share in ((2, FASTER_SHARE), (1, SLOWER_SHARE), (0, 1.0)):
            _gaps(gaps_m, least_m[guess], strides, offset, velocity * share, RADIUS_M + movers[row, RADIUS])
        _note_straying(least_m[3], crowding, gaps_m, doubt_m, STRAY_SHARE * length(velocity))

    for step in range(STEPS):
        span = SPAN_OF_STEP[step]
        for manoeuvre in range(COUNT):
            index = step * COUNT + manoeuvre
            for guess in range(4):
                # Straying gaps are smaller, and are moved up so that their nearness does not saturate.
                nearness = _nearness(
                    least_m[guess, index] * (1 / NEAR_MOVER_M) * (0.6 if guess == 3 else 1.0)
                )
                column = guess * SPANS + span
                features[manoeuvre, column] = max(features[manoeuvre, column], nearness)
            features[manoeuvre, CROWDING + span] = max(features[manoeuvre, CROWDING + span], crowding[index])
    return least_doubt_m if least_doubt_m < math.inf else 0.0


@njit(nogil=True, cache=True)
def _most_pressing(movers: Floats, at: complex) -> np.ndarray:
    """The rows of the movers that are nearest, now or in a second and a half."""
    distances_m = np.empty(len(movers))
    for row in range(len(movers)):
        offset = complex(movers[row, X], movers[row, Y]) - at
        distances_m[row] = min(
            length(offset), length(offset + 1.5 * complex(movers[row, VX], movers[row, VY]))
        )
    rows, count = np.empty(MOST_MOVERS, np.int64), 0
    for row in range(len(movers)):
        rank = 0
        for other in range(len(movers)):
            rank += distances_m[other] < distances_m[row]
        if rank < MOST_MOVERS and count < MOST_MOVERS and distances_m[row] < 8.0:
            rows[count] = row
            count += 1
    return rows[:count]


@njit(nogil=True, cache=True, fastmath=True, error_model="numpy")
def _gaps(
    gaps_m: Singles, least_m: Singles, strides: Singles, offset: complex, velocity: complex, touch_m: float
) -> None:
    """The closest approach within each stride. Single precision throughout lets the loop be vectorised."""
    single = np.float32
    x, y, vx, vy = single(offset.real), single(offset.imag), single(velocity.real), single(velocity.imag)
    for index in range(len(gaps_m)):
        apart_x = x + vx * _TIMES_S[index] - strides[0, index]
        apart_y = y + vy * _TIMES_S[index] - strides[1, index]
        closing_x, closing_y = (
            strides[2, index] - vx * single(STEP_S),
            strides[3, index] - vy * single(STEP_S),
        )
        square = closing_x * closing_x + closing_y * closing_y + single(1e-9)
        share = min(max((apart_x * closing_x + apart_y * closing_y) / square, single(0)), single(1))
        apart_x, apart_y = apart_x - share * closing_x, apart_y - share * closing_y
        gap_m = np.sqrt(apart_x * apart_x + apart_y * apart_y) - single(touch_m)
        gaps_m[index], least_m[index] = gap_m, min(least_m[index], gap_m)


@njit(nogil=True, cache=True, fastmath=True, error_model="numpy")
def _note_straying(
    least_m: Singles, crowding: Singles, gaps_m: Singles, doubt_m: float, stray_m_s: float
) -> None:
    single = np.float32
    for index in range(len(gaps_m)):
        least_m[index] = min(
            least_m[index], gaps_m[index] - single(doubt_m) - single(stray_m_s) * _TIMES_S[index]
        )
        nearness = max(single(1) - gaps_m[index] * single(0.5), single(0))
        crowding[index] += single(0.4) * nearness * nearness
