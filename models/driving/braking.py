"""The braking check, which has the last word on every command. Nothing in it is learned.

It plays the command for one period, then brakes fully. The command passes only if, until it is at rest, the
robot closes in on no echo and no obstacle within its margin, and never moves towards a mover that could by
then be touching it. Moving away is always allowed, so a robot that is too near something can get out.
"""

from numba import njit

from models.driving.body import RADIUS_M, Motion, roll
from models.driving.clearance import Clearance, Floats, Points, dot, length, room_at
from models.driving.situation import DOUBT, NOTHING, OBSTACLE, RADIUS, VX, VY, X, Y

STEP_S = 0.1
ECHO_MARGIN_M = 0.02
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
    time_s = 0.0
    while time_s == 0 or motion.speed_m_s != 0:
        step_s = period_s if time_s == 0 else STEP_S
        after = roll(motion, speed_m_s, turn_rad_s, step_s, holonomic)
        time_s += step_s
        if after.at != motion.at:
            if _nears_obstacle(motion.at, after.at, clearance, echoes):
                return OBSTACLE
            for row in range(len(movers)):
                if _could_meet(motion.at, after.at, time_s, step_s, movers[row]):
                    return row
        motion, speed_m_s, turn_rad_s = after, 0.0, 0.0
    return NOTHING


@njit(nogil=True, cache=True)
def _nears_obstacle(before: complex, after: complex, clearance: Clearance, echoes: Points) -> bool:
    if room_at(clearance, after) < min(RADIUS_M, room_at(clearance, before)):
        return True
    for echo in echoes:
        touches = dot(echo - after, echo - after) < (RADIUS_M + ECHO_MARGIN_M) ** 2
        if touches and dot(echo - before, after - before) > 0:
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
