"""What the plan says of a pose: where a scanner's echoes fit it, and that no robot stands in a wall."""

import cmath
import math

import numpy as np
from numba import njit

from models.driving.body import RADIUS_M
from models.driving.clearance import Clearance, Floats, away_from_walls, dot, length, room_at, unit
from models.driving.pose_guesses import HEADING, STATES, Guess, Guesses, X, Y, observe
from models.driving.scanner import RANGE_M, scan_ranges

BEAMS_USED = 72
ECHO_DEVIATION_M = 0.1
"""Far more than a scanner's own noise, as neighbouring echoes share the plan's errors."""
REACHES_M = (0.3, 0.15, 0.08)
"""In each round of matching, an echo this far from a wall counts a quarter."""
FEWEST_ACROSS, SHARE_ACROSS = 0.5, 0.015
"""So many echoes, and this share of all, must face across the rest to fix the position both ways."""
SAME_WALL_COSINE = 0.99
SMOOTHING_M = 0.3
BACK_STEP_M, BACK_STEPS = 0.06, 7
FITS_WITHIN_M, SURE_ECHO_M = 0.3, 4.0
SHORT_COST, THROUGH_COST = 0.12, 0.3
"""In log-likelihood a beam. Anything may stand before a wall, but little is seen through one."""
SEARCH_STEP_M = 0.2
FARTHEST_NUDGE_M, NUDGE_SLACK_M = 2.0, 0.05


@njit(nogil=True, cache=True)
def match_echoes(guesses: Guesses, ranges_m: Floats, solids: Clearance) -> int:
    """An iterated Kalman update that lays echoes on walls. Returns the most that any guess laid there."""
    most, slopes = 0, np.zeros(STATES)
    for guess in guesses:
        mean, covariance, laid = guess.mean.copy(), guess.covariance.copy(), 0
        for reach_m in REACHES_M:
            normal, laid = _normal_equations(guess, ranges_m, solids, reach_m)
            _drop_sliding(normal, covariance)
            for row in range(3):
                for at in range(3):
                    normal[row, 3] += normal[row, at] * guess.mean[at]
            for row in range(STATES):
                guess.mean[row] = mean[row]
                for at in range(STATES):
                    guess.covariance[row, at] = covariance[row, at]
            for row in range(3):  # each row of the Cholesky factor is an independent measurement
                root = math.sqrt(max(normal[row, row], 0.0) + 1e-6)
                for at in range(3):
                    slopes[at] = normal[row, at] / root if at >= row else 0.0
                observe(guess, slopes, normal[row, 3] / root)
                for below in range(row + 1, 3):
                    for at in range(below, 4):
                        normal[below, at] -= normal[row, below] * normal[row, at] / root**2
        most = max(most, laid)
    return most


@njit(nogil=True, cache=True)
def _normal_equations(
    guess: Guess, ranges_m: Floats, solids: Clearance, reach_m: float
) -> tuple[Floats, int]:
    """(3, 4): the matrix for x, y and heading, and the right-hand side for their change."""
    x, y, heading_rad = guess.mean[X], guess.mean[Y], guess.mean[HEADING]
    normal, laid = np.zeros((3, 4)), 0
    for beam in range(0, len(ranges_m), max(len(ranges_m) // BEAMS_USED, 1)):
        if not ranges_m[beam] < 2 * RANGE_M:
            continue
        direction = cmath.rect(1.0, heading_rad + math.tau * beam / len(ranges_m))
        arm = direction * ranges_m[beam]
        off_m, outward = _off_the_wall(solids, complex(x, y) + arm, direction)
        if abs(off_m) < 2 * reach_m:
            laid += 1
            weight = 1 / (ECHO_DEVIATION_M * (1 + (off_m / reach_m) ** 2)) ** 2
            lever_m = dot(outward, 1j * arm)
            terms = (outward.real, outward.imag, lever_m, -off_m)
            for row in range(3):
                for at in range(4):
                    normal[row, at] += weight * terms[row] * terms[at]
    return normal, laid


@njit(nogil=True, cache=True)
def _drop_sliding(normal: Floats, covariance: Floats) -> None:
    """Along a bare wall, echoes say nothing. What a rough grid or a passer-by makes them say is taken out."""
    skew = complex(normal[0, 0] - normal[1, 1], 2 * normal[0, 1])
    total = normal[0, 0] + normal[1, 1]
    if (total - length(skew)) / 2 > FEWEST_ACROSS / ECHO_DEVIATION_M**2 + SHARE_ACROSS * total:
        return
    # Two measurements across a wall, at angles a hair apart, would seem to fix the position along it too.
    known = -complex(covariance[X, X] - covariance[Y, Y], 2 * covariance[X, Y])
    is_known = dot(unit(known), unit(skew)) > SAME_WALL_COSINE
    firm = cmath.rect(1.0, cmath.phase(known if is_known else skew) / 2)
    for at in range(4):
        kept = firm * dot(firm, complex(normal[0, at], normal[1, at]))
        normal[0, at], normal[1, at] = kept.real, kept.imag
    for row in range(3):
        kept = firm * dot(firm, complex(normal[row, 0], normal[row, 1]))
        normal[row, 0], normal[row, 1] = kept.real, kept.imag


@njit(nogil=True, cache=True)
def _off_the_wall(solids: Clearance, echo: complex, direction: complex) -> tuple[float, complex]:
    """How far an echo lies before the wall that faces its beam, or behind it, and that wall's normal."""
    for step in range(1, BACK_STEPS + 1):
        probe = echo - direction * (step * BACK_STEP_M)
        room_m = room_at(solids, probe)
        if room_m > 1.0:
            break
        if room_m > BACK_STEP_M / 2:
            outward = away_from_walls(solids, probe)
            if dot(outward, direction) < 0:
                return room_m + dot(outward, echo - probe), _smoothed(solids, probe, outward)
    return math.inf, 0j


@njit(nogil=True, cache=True)
def _smoothed(solids: Clearance, probe: complex, outward: complex) -> complex:
    """The grid draws a slanting wall as stairs, whose slant only shows from a little way off."""
    off = probe + outward * SMOOTHING_M
    east = room_at(solids, off + SMOOTHING_M / 2) - room_at(solids, off - SMOOTHING_M / 2)
    north = room_at(solids, off + 0.5j * SMOOTHING_M) - room_at(solids, off - 0.5j * SMOOTHING_M)
    slope = complex(east, north) * (1 / SMOOTHING_M)
    return unit(slope) if length(slope) > 0.9 and dot(slope, outward) > 0.5 else outward


def thinned(ranges_m: Floats) -> Floats:
    """`BEAMS_USED` beams, none longer than the range to which the plan is traced."""
    count = len(ranges_m)
    return np.minimum(
        ranges_m[(np.arange(BEAMS_USED) * count + BEAMS_USED // 2) // BEAMS_USED % count], RANGE_M
    )


@njit(nogil=True, cache=True, fastmath=True)
def _cost(seen_m: Floats, expected_m: Floats) -> float:
    """The mean over the beams."""
    total = 0.0
    for beam in range(BEAMS_USED):
        beyond = (seen_m[beam] - expected_m[beam]) * (1 / FITS_WITHIN_M)
        # Only a near wall is sure to give an echo.
        is_through = (beyond > 0) & ((seen_m[beam] < RANGE_M) | (expected_m[beam] < SURE_ECHO_M))
        total += min(beyond * beyond, 1.0) * (THROUGH_COST if is_through else SHORT_COST)
    return total / BEAMS_USED


@njit(nogil=True, cache=True)
def _expected_m(solids: Clearance, x: float, y: float, heading_rad: float) -> Floats:
    """Twice round, so that every other heading is a slice."""
    ranges_m, twice_m = (
        scan_ranges(solids, x, y, heading_rad, np.empty((0, 3)), BEAMS_USED),
        np.empty(2 * BEAMS_USED),
    )
    for beam in range(BEAMS_USED):
        twice_m[beam] = twice_m[beam + BEAMS_USED] = min(ranges_m[beam], RANGE_M)
    return twice_m


@njit(nogil=True, cache=True)
def weigh_echoes(guesses: Guesses, seen_m: Floats, solids: Clearance, novelty: float) -> float:
    """Score each guess by a `novelty` share of a thinned scan. Returns the least misfit, from 0 to 1."""
    least = 1.0
    for guess in guesses:
        cost = _cost(seen_m, _expected_m(solids, guess.mean[X], guess.mean[Y], guess.mean[HEADING]))
        guess.score -= novelty * BEAMS_USED * cost
        least = min(least, cost / THROUGH_COST)
    return least


@njit(nogil=True, cache=True)
def search(seen_m: Floats, solids: Clearance, x: float, y: float, within_m: float) -> Floats:
    """(poses, x y heading_rad score): the best heading of each half turn, at every spot around `x`, `y`."""
    steps = int(within_m / SEARCH_STEP_M)
    found, count = np.empty((2 * (2 * steps + 1) ** 2, 4)), 0
    for row in range(-steps, steps + 1):
        for column in range(-steps, steps + 1):
            spot = complex(x + column * SEARCH_STEP_M, y + row * SEARCH_STEP_M)
            if row**2 + column**2 > steps**2 or room_at(solids, spot) < RADIUS_M / 2:
                continue
            expected_m = _expected_m(solids, spot.real, spot.imag, 0.0)
            for half in range(2):
                found[count, 0], found[count, 1], found[count, 3] = spot.real, spot.imag, -math.inf
                for turn in range(half * BEAMS_USED // 2, (half + 1) * BEAMS_USED // 2):
                    score = -BEAMS_USED * _cost(seen_m, expected_m[turn:])
                    if score > found[count, 3]:
                        found[count, 2], found[count, 3] = math.tau * turn / BEAMS_USED, score
                count += 1
    return found[:count]


@njit(nogil=True, cache=True)
def keep_out_of_walls(guesses: Guesses, floor: Clearance) -> None:
    """Move each guess that is in a wall to the nearest room, and correct what goes with that error."""
    for guess in guesses:
        at = complex(guess.mean[X], guess.mean[Y])
        if room_at(floor, at) >= RADIUS_M - NUDGE_SLACK_M:
            continue
        way, distance_m = _way_out(floor, at)
        shared = guess.covariance[X] * way.real + guess.covariance[Y] * way.imag
        variance_m2 = shared[X] * way.real + shared[Y] * way.imag + 1e-9
        for row in range(STATES):
            guess.mean[row] += shared[row] * distance_m / variance_m2
        guess.score -= min(0.5 * distance_m**2 / variance_m2, 1.0)


@njit(nogil=True, cache=True)
def _way_out(floor: Clearance, at: complex) -> tuple[complex, float]:
    for step in range(1, int(FARTHEST_NUDGE_M / NUDGE_SLACK_M)):
        best, best_m = 0j, RADIUS_M - NUDGE_SLACK_M
        for turn in range(16):
            way = cmath.rect(1.0, math.tau * turn / 16)
            room_m = room_at(floor, at + way * (step * NUDGE_SLACK_M))
            if room_m > best_m:
                best, best_m = way, room_m
        if best != 0:
            return best, step * NUDGE_SLACK_M
    return 0j, 0.0
