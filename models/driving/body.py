"""The robot's body: a differential drive, its limits, and how it moves under a command."""

import cmath
from typing import NamedTuple

from numba import njit

RADIUS_M = 0.3
TOP_SPEED_M_S = 1.0
ACCELERATION_M_S2 = 1.0
TOP_TURN_RAD_S = 1.5
TURN_ACCELERATION_RAD_S2 = 5.0


class Body(NamedTuple):
    x: float
    y: float
    heading_rad: float
    speed_m_s: float = 0.0
    """Negative in reverse."""
    turn_rad_s: float = 0.0
    """Anticlockwise."""


class Motion(NamedTuple):
    """A body as the kernels hold it, which spares them trigonometry."""

    at: complex
    facing: complex
    speed_m_s: float
    turn_rad_s: float


@njit(nogil=True, cache=True)
def advance(
    body: Body, speed_m_s: float, turn_rad_s: float, period_s: float, holonomic: bool = False
) -> Body:
    """The body after following a command, within its limits, for a period of at most half a second."""
    at, facing, speed_m_s, turn_rad_s = roll(motion_of(body), speed_m_s, turn_rad_s, period_s, holonomic)
    return Body(at.real, at.imag, cmath.phase(facing), speed_m_s, turn_rad_s)


@njit(nogil=True, cache=True)
def motion_of(body: Body) -> Motion:
    facing = cmath.rect(1.0, body.heading_rad)
    return Motion(complex(body.x, body.y), facing, float(body.speed_m_s), float(body.turn_rad_s))


@njit(nogil=True, cache=True)
def roll(motion: Motion, speed_m_s: float, turn_rad_s: float, period_s: float, holonomic: bool) -> Motion:
    """A holonomic body, as in CrowdNav, has only the limit on speed: it turns at once, then goes straight."""
    speed_m_s = clip(speed_m_s, -TOP_SPEED_M_S, TOP_SPEED_M_S)
    if holonomic:
        facing = motion.facing * cmath.rect(1.0, turn_rad_s * period_s)
        return Motion(motion.at + facing * (speed_m_s * period_s), facing, speed_m_s, 0.0)

    gain_m_s, gain_rad_s = ACCELERATION_M_S2 * period_s, TURN_ACCELERATION_RAD_S2 * period_s
    speed_m_s = clip(speed_m_s, motion.speed_m_s - gain_m_s, motion.speed_m_s + gain_m_s)
    turn_rad_s = clip(turn_rad_s, -TOP_TURN_RAD_S, TOP_TURN_RAD_S)
    turn_rad_s = clip(turn_rad_s, motion.turn_rad_s - gain_rad_s, motion.turn_rad_s + gain_rad_s)
    half_turn = _small_rotation((motion.turn_rad_s + turn_rad_s) * period_s / 4)
    midway = motion.facing * half_turn
    at = motion.at + midway * ((motion.speed_m_s + speed_m_s) * period_s / 2)
    return Motion(at, midway * half_turn, speed_m_s, turn_rad_s)


@njit(nogil=True, cache=True)
def clip(value: float, least: float, most: float) -> float:
    return min(max(value, least), most)


@njit(nogil=True, cache=True)
def _small_rotation(angle_rad: float) -> complex:
    square = angle_rad * angle_rad
    cosine = 1 - square * (1 / 2 - square * (1 / 24 - square * (1 / 720)))
    return complex(cosine, angle_rad * (1 - square * (1 / 6 - square * (1 / 120))))
