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
from models.driving.manoeuvres import BEARINGS, COUNT, IS_DODGE, STEP_S, STEPS, Paths
from models.driving.situation import DOUBT, RADIUS, VX, VY, X, Y

SPAN_OF_STEP = np.array([0, 0, 1, 1, 2, 2, 2, 3, 3, 3, 3, 4, 4, 4, 4, 4])
SPANS = 5
"""Steps are pooled into spans of time, which end at 0.5, 1, 1.75, 2.75 and 4 s."""
AS_SEEN, SLOWER, IN_LANE, MEETING, STRAYING, CROWDING, WALLS = range(0, 7 * SPANS, SPANS)
"""The first of five features each. How near the path comes to people who walk as seen, or slower; to the
ground that they are about to cover; to those it heads for, were it to brake; to people who stray from their
line; to how many at once; and to walls."""
GAIN_1S, GAIN_2S, GAIN_4S, ALIGNED_1S, ASTRAY, SPEED, SPEED_CHANGE, TURN, TURN_CHANGE, DODGE = range(35, 45)
OWN_SPEED, HOLONOMIC, POSE_DOUBT, NEAR_END, MOVER_DOUBT = range(45, 50)
"""The same for every manoeuvre."""
FEATURES = 50

NEAR_MOVER_M, NEAR_WALL_M = 1.2, 0.6
"""Nearness is 0 beyond these gaps, and 1 at a touch."""
MOST_MOVERS = 14
SLOWER_SHARE = 0.4
LANE_S = 1.5
BRAKING_S = 0.4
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
        row[DODGE], row[OWN_SPEED], row[HOLONOMIC] = IS_DODGE[manoeuvre], motion.speed_m_s, holonomic
        row[POSE_DOUBT], row[MOVER_DOUBT] = min(2 * pose_doubt_m, 1.5), min(mover_doubt_m, 1.5)
        row[NEAR_END] = max(1 - left_m / 6, 0.0)
    return features


@njit(nogil=True, cache=True)
def plain_scores(features: Singles) -> Floats:
    """Progress, less the nearness of people and walls, which counts for more the sooner it comes."""
    scores = np.empty(COUNT)
    for manoeuvre in range(COUNT):
        row = features[manoeuvre]
        score = (
            progress_score(row)
            - 0.1 * row[DODGE]
            - 0.3 * abs(BEARINGS[manoeuvre].imag) * (1 - row[DODGE])
            - 0.1 * row[ASTRAY]
            - 0.05 * row[TURN_CHANGE]
        )
        for span, weight in enumerate((2.0, 1.6, 1.0, 0.5, 0.2)):
            score -= weight * (
                2.0 * row[AS_SEEN + span] ** 3
                + 0.3 * row[STRAYING + span] ** 2
                + 0.5 * row[MEETING + span] ** 2
                + 0.3 * row[IN_LANE + span] ** 2
            )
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

    nearness, least_doubt_m = np.zeros((WALLS // SPANS, size), np.float32), math.inf
    for row in _most_pressing(movers, motion.at):
        mover, single = movers[row], np.float32
        least_doubt_m = min(least_doubt_m, mover[DOUBT])
        place = single(mover[X] - motion.at.real), single(mover[Y] - motion.at.imag)
        sizes = single(RADIUS_M + mover[RADIUS]), single(mover[DOUBT])
        _note_mover(nearness, strides, *place, single(mover[VX]), single(mover[VY]), *sizes)

    for kind in range(len(nearness)):
        for step in range(STEPS):
            column = kind * SPANS + SPAN_OF_STEP[step]
            for manoeuvre in range(COUNT):
                value = min(nearness[kind, step * COUNT + manoeuvre], np.float32(1.5))
                features[manoeuvre, column] = max(features[manoeuvre, column], value * value)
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
def _note_mover(
    nearness: Singles,
    strides: Singles,
    x: np.float32,
    y: np.float32,
    vx: np.float32,
    vy: np.float32,
    touch_m: np.float32,
    doubt_m: np.float32,
) -> None:
    """Raise each kind of nearness, for every stride. Short loops in single precision are vectorised."""
    single = np.float32
    start_x, start_y, stride_x, stride_y = strides[0], strides[1], strides[2], strides[3]
    size, step_s, per_m = len(start_x), single(STEP_S), single(1 / NEAR_MOVER_M)
    gaps_m = np.empty(size, np.float32)
    for kind, share in ((SLOWER, single(SLOWER_SHARE)), (AS_SEEN, single(1))):
        noted, ux, uy = nearness[kind // SPANS], vx * share, vy * share
        for i in range(size):
            apart_x, apart_y = x + ux * _TIMES_S[i] - start_x[i], y + uy * _TIMES_S[i] - start_y[i]
            gaps_m[i] = (
                _closest(apart_x, apart_y, stride_x[i] - ux * step_s, stride_y[i] - uy * step_s) - touch_m
            )
            noted[i] = max(noted[i], single(1) - gaps_m[i] * per_m)

    straying, crowding = nearness[STRAYING // SPANS], nearness[CROWDING // SPANS]
    stray_m_s = single(STRAY_SHARE) * np.sqrt(vx * vx + vy * vy)
    for i in range(size):
        straying[i] = max(
            straying[i], single(0.8) - single(0.5) * (gaps_m[i] - doubt_m - stray_m_s * _TIMES_S[i])
        )
        crowding[i] += single(0.3) * max(single(1) - gaps_m[i] * single(0.5), single(0))

    in_lane, meeting = nearness[IN_LANE // SPANS], nearness[MEETING // SPANS]
    lane_s, braking_s = single(LANE_S), single(BRAKING_S)
    for i in range(size):
        apart_x = x + vx * (_TIMES_S[i] + step_s) - start_x[i] - stride_x[i]
        apart_y = y + vy * (_TIMES_S[i] + step_s) - start_y[i] - stride_y[i]
        gap_m = _closest(apart_x, apart_y, -vx * lane_s, -vy * lane_s) - touch_m
        in_lane[i] = max(in_lane[i], single(1) - gap_m * per_m)
        own_x, own_y = stride_x[i] / step_s, stride_y[i] / step_s
        gap_m = _closest(apart_x, apart_y, (own_x - vx) * braking_s, (own_y - vy) * braking_s) - touch_m
        heads_for = min(max(single(2) * (apart_x * own_x + apart_y * own_y), single(0)), single(1))
        meeting[i] = max(meeting[i], heads_for * (single(1) - gap_m * per_m))


@njit(nogil=True, cache=True, fastmath=True, error_model="numpy")
def _closest(x: np.float32, y: np.float32, stride_x: np.float32, stride_y: np.float32) -> np.float32:
    """From a point to the line between the origin and the stride's end."""
    square = stride_x * stride_x + stride_y * stride_y + np.float32(1e-9)
    share = min(max((x * stride_x + y * stride_y) / square, np.float32(0)), np.float32(1))
    x, y = x - share * stride_x, y - share * stride_y
    return np.float32(np.sqrt(x * x + y * y))
