"""The braking check, which has the last word on every command. Nothing in it is learned.

It plays the command for one period, then brakes fully: straight on, or swerving to either side. The command
passes only if the straight stop keeps off the plan's obstacles, and one of the three stops also keeps off
every echo and never moves towards a mover that could by then be touching the robot. Moving away is always
allowed, so a robot that is too near something can get out.
"""

import math

from numba import njit

from models.driving.body import RADIUS_M, TOP_TURN_RAD_S, Motion, roll
from models.driving.clearance import Clearance, Floats, Points, dot, length, room_at, unit
from models.driving.situation import DOUBT, NOTHING, OBSTACLE, RADIUS, VX, VY, X, Y

STEP_S = 0.1
SWERVES_RAD_S = (0.0, TOP_TURN_RAD_S, -TOP_TURN_RAD_S)
RUNAWAY_M_S = 5.0
"""No stop is worked out from a speed like this, which can only be a faulty reading."""
ECHO_MARGIN_M = 0.04
"""Ahead. An echo that the robot would pass beside does not stop it."""
MOVER_MARGIN_M = 0.03
STRAY_M_S = 0.2
STRAY_SHARE = 0.25
"""A mover may stray from its forecast this fast, plus this share of its own speed."""
CREEPING_SIGMAS, SIGMAS_PER_M_S = 0.3, 0.9
"""How much of a mover's doubt is kept clear. A slow robot may come nearer, or radio alone would freeze it."""


@njit(nogil=True, cache=True)
def objection(
    motion: Motion,
    speed_m_s: float,
    turn_rad_s: float,
    period_s: float,
    holonomic: bool,
    movers: Floats,
    clearance: Clearance,
    echoes: Points,
) -> int:
    """`NOTHING` if the command may pass; otherwise `OBSTACLE`, or the row of a mover."""
    if not abs(motion.speed_m_s) < RUNAWAY_M_S:
        return OBSTACLE
    first = roll(motion, speed_m_s, turn_rad_s, period_s, holonomic)
    against = _in_the_way(motion.at, first.at, period_s, period_s, movers, clearance, echoes)
    if against != NOTHING or holonomic:
        return against
    if _stop(first, 0.0, period_s, movers[:0], clearance, echoes[:0]) != NOTHING:
        return OBSTACLE
    for swerve_rad_s in SWERVES_RAD_S:
        against = _stop(first, swerve_rad_s, period_s, movers, clearance, echoes)
        if against == NOTHING:
            break
    return against


@njit(nogil=True, cache=True)
def safest_swerve(motion: Motion, movers: Floats, clearance: Clearance, echoes: Points) -> float:
    """For when no command passes: the turn with which a full stop covers the least ground towards danger."""
    safest_rad_s, least_m = 0.0, math.inf
    for swerve_rad_s in SWERVES_RAD_S:
        before, time_s, towards_m = motion, 0.0, 0.0
        while 0 < abs(before.speed_m_s) < RUNAWAY_M_S:
            after, time_s = roll(before, 0.0, swerve_rad_s, STEP_S, False), time_s + STEP_S
            stride = after.at - before.at
            if _nears_obstacle(before.at, after.at, clearance, echoes):
                towards_m += length(stride)
            for row in range(len(movers)):
                offset = _place_of(movers[row], time_s) - after.at
                gap_m = length(offset) - RADIUS_M - movers[row, RADIUS]
                towards_m += max(dot(stride, unit(offset)), 0.0) * max(1 - gap_m / RADIUS_M, 0.0)
            before = after
        if towards_m < least_m:
            safest_rad_s, least_m = swerve_rad_s, towards_m
    return safest_rad_s


@njit(nogil=True, cache=True)
def _stop(
    motion: Motion, swerve_rad_s: float, time_s: float, movers: Floats, clearance: Clearance, echoes: Points
) -> int:
    """The first thing in the way of a full stop."""
    against = NOTHING
    while abs(motion.speed_m_s) > 0 and against == NOTHING:
        after, time_s = roll(motion, 0.0, swerve_rad_s, STEP_S, False), time_s + STEP_S
        against = _in_the_way(motion.at, after.at, time_s, STEP_S, movers, clearance, echoes)
        motion = after
    return against


@njit(nogil=True, cache=True)
def _in_the_way(
    before: complex,
    after: complex,
    time_s: float,
    step_s: float,
    movers: Floats,
    clearance: Clearance,
    echoes: Points,
) -> int:
    if after == before:
        return NOTHING
    for row in range(len(movers)):
        if _could_meet(before, after, time_s, step_s, movers[row]):
            return row
    return OBSTACLE if _nears_obstacle(before, after, clearance, echoes) else NOTHING


@njit(nogil=True, cache=True)
def _nears_obstacle(before: complex, after: complex, clearance: Clearance, echoes: Points) -> bool:
    if room_at(clearance, after) < min(RADIUS_M, room_at(clearance, before)):
        return True
    onward = unit(after - before)
    for echo in echoes:
        touches = dot(echo - after, echo - after) < (RADIUS_M + ECHO_MARGIN_M) ** 2
        if touches and dot(echo - before, onward) > 0 and abs(dot(echo - before, 1j * onward)) < RADIUS_M:
            return True
    return False


@njit(nogil=True, cache=True)
def _place_of(mover: Floats, time_s: float) -> complex:
    return complex(mover[X] + mover[VX] * time_s, mover[Y] + mover[VY] * time_s)


@njit(nogil=True, cache=True)
def _could_meet(before: complex, after: complex, time_s: float, step_s: float, mover: Floats) -> bool:
    velocity, stride_m = complex(mover[VX], mover[VY]), length(after - before)
    offset = _place_of(mover, time_s) - after
    spread_m = (
        MOVER_MARGIN_M
        + mover[DOUBT] * (CREEPING_SIGMAS + SIGMAS_PER_M_S * stride_m / step_s)
        + time_s * (STRAY_M_S + STRAY_SHARE * length(velocity))
    )
    is_in_reach = length(offset) < RADIUS_M + mover[RADIUS] + spread_m
    # Within the step the mover was also where it came from, which may have been ahead.
    ahead_m = max(dot(offset, after - before), dot(offset - velocity * step_s, after - before)) / stride_m
    return bool(is_in_reach and ahead_m > -min(spread_m, RADIUS_M) / 2)
