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
ECHO_MARGIN_M = 0.04
"""Ahead. An echo that the robot would pass beside does not stop it."""
MOVER_MARGIN_M = 0.03
SWERVE_M_S = 0.15
SWERVE_SHARE = 0.25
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
    first = roll(motion, speed_m_s, turn_rad_s, period_s, holonomic)
    against = _in_the_way(motion.at, first.at, period_s, period_s, movers, clearance, echoes)
    if against != NOTHING or holonomic:
        return against
    if _stop(first, 0.0, period_s, movers[:0], clearance, echoes[:0])[0] != NOTHING:
        return OBSTACLE
    return best_stop(first, period_s, movers, clearance, echoes)[0]


@njit(nogil=True, cache=True)
def best_stop(
    motion: Motion, time_s: float, movers: Floats, clearance: Clearance, echoes: Points
) -> tuple[int, float]:
    """What is in the way of the best stop, and its swerve. If none is clear, it is the slowest to meet it."""
    best, least_m_s = (NOTHING, 0.0), math.inf
    for swerve_rad_s in (0.0, TOP_TURN_RAD_S, -TOP_TURN_RAD_S):
        against, meeting_m_s = _stop(motion, swerve_rad_s, time_s, movers, clearance, echoes)
        if against == NOTHING:
            return NOTHING, swerve_rad_s
        if meeting_m_s < least_m_s:
            best, least_m_s = (against, swerve_rad_s), meeting_m_s
    return best


@njit(nogil=True, cache=True)
def _stop(
    motion: Motion, swerve_rad_s: float, time_s: float, movers: Floats, clearance: Clearance, echoes: Points
) -> tuple[int, float]:
    """The first thing in the way of a full stop, and the speed at which it is met."""
    while abs(motion.speed_m_s) > 0:
        after, time_s = roll(motion, 0.0, swerve_rad_s, STEP_S, False), time_s + STEP_S
        against = _in_the_way(motion.at, after.at, time_s, STEP_S, movers, clearance, echoes)
        if against != NOTHING:
            return against, abs(motion.speed_m_s)
        motion = after
    return NOTHING, 0.0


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
def _could_meet(before: complex, after: complex, time_s: float, step_s: float, mover: Floats) -> bool:
    velocity, stride_m = complex(mover[VX], mover[VY]), length(after - before)
    offset = complex(mover[X], mover[Y]) + velocity * time_s - after
    spread_m = (
        MOVER_MARGIN_M
        + mover[DOUBT] * (CREEPING_SIGMAS + SIGMAS_PER_M_S * stride_m / step_s)
        + time_s * (SWERVE_M_S + SWERVE_SHARE * length(velocity))
    )
    is_in_reach = length(offset) < RADIUS_M + mover[RADIUS] + spread_m
    # Within the step the mover was also where it came from, which may have been ahead.
    ahead_m = max(dot(offset, after - before), dot(offset - velocity * step_s, after - before)) / stride_m
    return bool(is_in_reach and ahead_m > -min(spread_m, RADIUS_M) / 2)
