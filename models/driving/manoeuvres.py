"""The manoeuvres that a robot chooses from, and where each would take it.

A manoeuvre is a speed and a bearing off the guide. The first is to follow the guide at full speed.
"""

import cmath
import math
from typing import NamedTuple

import numpy as np
from numba import njit

from models.driving.body import ACCELERATION_M_S2, RADIUS_M, TOP_TURN_RAD_S, Motion, clip, roll
from models.driving.clearance import Clearance, Floats, Points, dot, length, room_at, unit
from models.driving.guide import Guide

STEP_S = 0.25
STEPS = 16
PURSUIT_M = 0.55
"""The point steered for moves on along the guide when the robot comes this near."""
STEERING_GAIN = 2.6
"""In rad/s for a radian of error."""
CREEP_M_S = 0.3

_BEARINGS_BY_SPEED = {
    1.0: (0, 8, 18, 30, 45, 65, 90, 125),
    0.8: (0,),
    0.55: (0, 15, 35, 60, 90, 135, 180),
    0.25: (0, 25, 70),
    0.0: (0,),
    -0.5: (0, 50, 100),
}
_TABLE = [
    (speed, side * degrees)
    for speed, bearings in _BEARINGS_BY_SPEED.items()
    for degrees in bearings
    for side in ((1, -1) if degrees % 180 else (1,))
]
SPEED_SHARES = np.array([speed for speed, _ in _TABLE])
BEARINGS = np.exp(1j * np.radians([degrees for _, degrees in _TABLE]))
"""Where the robot's front should point, also in reverse."""
COUNT = len(_TABLE)


class Paths(NamedTuple):
    """Arrays of (step, manoeuvre), for the end of each step, unless they say otherwise."""

    offsets: Points
    """From where the robot is now."""
    wall_gap_m: Floats
    gain_m: Floats
    """How much nearer the end of the way it has come."""
    alignment: Floats
    """The cosine of the angle between its heading and the guide."""
    commands: Floats
    """(manoeuvre, speed_m_s turn_rad_s): how each begins."""


@njit(nogil=True, cache=True)
def top_speed(speed_limit_m_s: float, wall_gap_m: float, pose_doubt_m: float) -> float:
    """Slower where the gap to a wall is small beside the doubt of the pose."""
    return min(speed_limit_m_s, CREEP_M_S + 0.7 * max(wall_gap_m, 0.0) / (0.1 + 2 * pose_doubt_m))


@njit(nogil=True, cache=True)
def play_out(
    start: Motion,
    guide: Guide,
    clearance: Clearance,
    posts: Points,
    top_m_s: float,
    period_s: float,
    holonomic: bool,
) -> Paths:
    """`posts` are points to avoid that the plan lacks. A path that runs into an obstacle ends there."""
    shape = (STEPS, COUNT)
    paths = Paths(
        np.empty(shape, np.complex128),
        np.empty(shape),
        np.empty(shape),
        np.empty(shape),
        np.empty((COUNT, 2)),
    )
    points, last = guide.points, len(guide.points) - 1
    first_left_m = length(points[guide.aim] - start.at) + guide.left_m[guide.aim]
    first_gap_m = wall_gap(start.at, clearance, posts)
    for manoeuvre in range(COUNT):
        motion, aim, left_m, gap_m = start, guide.aim, first_left_m, first_gap_m
        towards, is_blocked = unit(points[aim] - start.at), False
        for step in range(STEPS):
            if not is_blocked:
                cruise_m_s = SPEED_SHARES[manoeuvre] * min(top_m_s, _arrival_speed(left_m, holonomic))
                speed_m_s, turn_rad_s = _steer(motion, towards * BEARINGS[manoeuvre], cruise_m_s, holonomic)
                if step == 0:
                    paths.commands[manoeuvre, 0] = speed_m_s
                    paths.commands[manoeuvre, 1] = turn_rad_s * (STEP_S / period_s if holonomic else 1.0)
                motion = roll(motion, speed_m_s, turn_rad_s, STEP_S, holonomic)
                gap_m = wall_gap(motion.at, clearance, posts)
                is_blocked = gap_m < min(first_gap_m, 0.0) - 0.02
                while aim < last and _has_reached(motion.at, points[aim], points[aim + 1]):
                    aim += 1
                towards = unit(points[aim] - motion.at)
                left_m = length(points[aim] - motion.at) + guide.left_m[aim]
            paths.offsets[step, manoeuvre] = motion.at - start.at
            paths.wall_gap_m[step, manoeuvre] = gap_m
            paths.gain_m[step, manoeuvre] = first_left_m - left_m
            paths.alignment[step, manoeuvre] = dot(motion.facing, towards) if left_m > 0.1 else 1.0
    return paths


@njit(nogil=True, cache=True)
def wall_gap(at: complex, clearance: Clearance, posts: Points) -> float:
    room_m = room_at(clearance, at)
    if len(posts) == 0:
        return room_m - RADIUS_M
    square_m2 = room_m * room_m
    for post in posts:
        square_m2 = min(square_m2, dot(post - at, post - at))
    return math.sqrt(square_m2) - RADIUS_M


@njit(nogil=True, cache=True)
def _has_reached(at: complex, point: complex, following: complex) -> bool:
    return dot(point - at, point - at) < PURSUIT_M**2 or dot(point - at, following - point) < 0


@njit(nogil=True, cache=True)
def _arrival_speed(left_m: float, holonomic: bool) -> float:
    if holonomic:
        return left_m / STEP_S
    return min(math.sqrt(1.2 * ACCELERATION_M_S2 * left_m), 2 * left_m)


@njit(nogil=True, cache=True)
def _steer(motion: Motion, direction: complex, cruise_m_s: float, holonomic: bool) -> tuple[float, float]:
    """Turn towards the direction, and hold back while facing away from it."""
    error = direction * motion.facing.conjugate()
    if holonomic:
        return cruise_m_s, cmath.phase(error) / STEP_S
    sine = error.imag if error.real > 0 else math.copysign(1.0, error.imag)
    turn_rad_s = clip(STEERING_GAIN * sine, -TOP_TURN_RAD_S, TOP_TURN_RAD_S)
    if cruise_m_s < 0:
        return cruise_m_s, turn_rad_s
    return cruise_m_s * clip(1.25 * error.real, 0.0, 1.0), turn_rad_s
