"""The manoeuvres that a robot chooses from, and where each would take it.

A manoeuvre is a speed and a bearing. Most bear off the guide, and the first follows it at full speed. The
rest are dodges, which bear off the robot's present heading and do not slow for the turn.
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
PURSUIT_M = 0.45
"""The point steered for moves on along the guide when the robot comes this near."""
STEERING_GAIN = 3.0
"""In rad/s for a radian of error."""
CREEP_M_S = 0.3

_GUIDED = {1.0: (0, 8, 18, 32, 50, 75), 0.75: (0,), 0.5: (0, 18, 45, 90), 0.2: (0, 45), 0.0: (0,)}
_DODGES = {1.0: (0, 30, 65, 110), 0.5: (150,), 0.0: (0, 90), -0.4: (0,), -1.0: (0, 45, 100)}
"""Bearings in degrees, to either side, for each share of the top speed."""
_TABLE = [
    (speed, degrees, group is _DODGES)
    for group in (_GUIDED, _DODGES)
    for speed, bearings in group.items()
    for size in bearings
    for degrees in sorted({size, -size})
]
SPEED_SHARES = np.array([speed for speed, _, _ in _TABLE])
BEARINGS = np.exp(1j * np.radians([degrees for _, degrees, _ in _TABLE]))
"""Where the robot's front should point, also in reverse."""
IS_DODGE = np.array([is_dodge for _, _, is_dodge in _TABLE])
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
    at, facing = np.full(COUNT, start.at), np.full(COUNT, start.facing)
    speeds_m_s, turns_rad_s = np.full(COUNT, start.speed_m_s), np.full(COUNT, start.turn_rad_s)
    aims, gaps_m, left_m = (
        np.full(COUNT, guide.aim),
        np.full(COUNT, first_gap_m),
        np.full(COUNT, first_left_m),
    )
    towards = np.full(COUNT, unit(points[guide.aim] - start.at))
    # All paths take a step in turn, which lets the processor overlap them.
    for step in range(STEPS):
        for path in range(COUNT):
            if gaps_m[path] > min(first_gap_m, 0.0) - 0.02:
                motion = Motion(at[path], facing[path], speeds_m_s[path], turns_rad_s[path])
                allowed_m_s = min(top_m_s, _arrival_speed(left_m[path], holonomic))
                command = _steer(path, motion, start.facing, towards[path], allowed_m_s, top_m_s, holonomic)
                if step == 0:
                    paths.commands[path, 0] = command[0]
                    paths.commands[path, 1] = command[1] * (STEP_S / period_s if holonomic else 1.0)
                at[path], facing[path], speeds_m_s[path], turns_rad_s[path] = roll(
                    motion, *command, STEP_S, holonomic
                )
        for path in range(COUNT):
            gaps_m[path] = wall_gap(at[path], clearance, posts)
        for path in range(COUNT):
            aim = aims[path]
            while aim < last and _has_reached(at[path], points[aim], points[aim + 1]):
                aim += 1
            aims[path], towards[path] = aim, unit(points[aim] - at[path])
            left_m[path] = length(points[aim] - at[path]) + guide.left_m[aim]
            paths.offsets[step, path] = at[path] - start.at
            paths.wall_gap_m[step, path] = gaps_m[path]
            paths.gain_m[step, path] = first_left_m - left_m[path]
            paths.alignment[step, path] = dot(facing[path], towards[path]) if left_m[path] > 0.1 else 1.0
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
    """Being past a point counts only near it, or there would be a gain in cutting every corner."""
    is_past = dot(point - at, following - point) < 0
    return dot(point - at, point - at) < (PURSUIT_M * (1.5 if is_past else 1.0)) ** 2


@njit(nogil=True, cache=True)
def _arrival_speed(left_m: float, holonomic: bool) -> float:
    if holonomic:
        return left_m / STEP_S
    return min(math.sqrt(1.2 * ACCELERATION_M_S2 * left_m), 2 * left_m)


@njit(nogil=True, cache=True)
def _steer(
    manoeuvre: int,
    motion: Motion,
    first_facing: complex,
    towards: complex,
    guided_m_s: float,
    top_m_s: float,
    holonomic: bool,
) -> tuple[float, float]:
    """Turn towards the bearing. Unless it is a dodge, hold back while facing away from it."""
    is_dodge = IS_DODGE[manoeuvre]
    speed_m_s = SPEED_SHARES[manoeuvre] * (top_m_s if is_dodge else guided_m_s)
    error = (first_facing if is_dodge else towards) * BEARINGS[manoeuvre] * motion.facing.conjugate()
    if holonomic:
        return speed_m_s, cmath.phase(error) / STEP_S
    sine = error.imag if error.real > 0 else math.copysign(1.0, error.imag)
    turn_rad_s = clip(STEERING_GAIN * sine, -TOP_TURN_RAD_S, TOP_TURN_RAD_S)
    return speed_m_s * (1.0 if is_dodge else clip(1.25 * error.real, 0.0, 1.0)), turn_rad_s
