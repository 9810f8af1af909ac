"""Simulated people. Each shuttles between two places, and may sway, pause, turn aside or follow a friend."""

import cmath
import math
from typing import NamedTuple

import numpy as np
from numba import njit

from models.driving.clearance import Clearance, Floats, length, room_at, unit
from models.driving.orca import orca_velocity
from models.driving.situation import RADIUS, VX, VY, X, Y

PERSON_M = 0.3
"""The radius by which contacts are judged. Among themselves, walkers keep the one in their row."""
GOAL_X, GOAL_Y, HOME_X, HOME_Y, PACE, YIELDS, LEADER, PAUSE_S, SWAY, HURRY = range(5, 15)
"""The columns after x, y, vx, vy and radius. A follower's goal is its place beside its leader."""
COLUMNS = 15
SWAY_S = 1.5


class Manner(NamedTuple):
    """How a whole crowd walks. The defaults are CrowdNav's: straight to the goal, and stay there."""

    horizon_s: float = 5.0
    inertia_s: float = 0.0
    sway: float = 0.0
    """One sigma of the heading in radians, and of the pace as a share."""
    whims_per_s: float = 0.0
    """Sudden turns and pauses."""
    returns: bool = False


def walker(at: complex, goal: complex, home: complex, pace_m_s: float, radius_m: float) -> Floats:
    row = np.zeros(COLUMNS)
    row[[X, Y, GOAL_X, GOAL_Y, HOME_X, HOME_Y]] = at.real, at.imag, goal.real, goal.imag, home.real, home.imag
    row[[PACE, RADIUS, LEADER]] = pace_m_s, radius_m, -1
    return row


@njit(nogil=True, cache=True)
def walk(
    walkers: Floats,
    manner: Manner,
    robot_at: complex,
    robot_velocity: complex,
    clearance: Clearance,
    period_s: float,
    random: np.random.Generator,
) -> None:
    """Move everyone on by one period. Only those who yield see the robot."""
    count = len(walkers)
    seen = np.empty((count + 1, RADIUS + 1))
    for row in range(count):
        for column in range(RADIUS + 1):
            seen[row, column] = walkers[row, column]
    seen[count, X], seen[count, Y], seen[count, RADIUS] = robot_at.real, robot_at.imag, 0.55
    seen[count, VX], seen[count, VY] = robot_velocity.real, robot_velocity.imag

    for row in range(count):
        own = walkers[row]
        if own[LEADER] >= 0:
            leader = seen[int(own[LEADER])]
            place = complex(leader[X] + own[GOAL_X] - own[X], leader[Y] + own[GOAL_Y] - own[Y])
            wanted = complex(leader[VX], leader[VY]) + 0.7 * place
        else:
            wanted = _wanted(own, manner, robot_at, clearance, period_s, random)
        others = seen[: count + int(own[YIELDS])]
        top_m_s = own[PACE] * (1 + 2 * manner.sway)
        allowed = orca_velocity(seen[row], wanted, top_m_s, others, clearance, manner.horizon_s, period_s)
        velocity = complex(own[VX], own[VY])
        velocity += (allowed - velocity) * (period_s / (period_s + manner.inertia_s))
        at = complex(own[X], own[Y])
        if room_at(clearance, at + velocity * period_s) < min(0.15, room_at(clearance, at)):
            velocity = 0j
        own[VX], own[VY] = velocity.real, velocity.imag
        own[X], own[Y] = own[X] + velocity.real * period_s, own[Y] + velocity.imag * period_s


@njit(nogil=True, cache=True)
def free_end(clearance: Clearance, start: complex, direction: complex, most_m: float) -> complex:
    """As far as a person can walk straight on."""
    along_m = 0.0
    while along_m < most_m:
        spare_m = room_at(clearance, start + direction * along_m) - 0.25
        if spare_m < 0.03:
            break
        along_m += spare_m
    return start + direction * min(along_m, most_m)


@njit(nogil=True, cache=True)
def _wanted(
    own: Floats,
    manner: Manner,
    robot_at: complex,
    clearance: Clearance,
    period_s: float,
    random: np.random.Generator,
) -> complex:
    at = complex(own[X], own[Y])
    if own[PAUSE_S] > 0:
        own[PAUSE_S] -= period_s
        return 0j
    if random.random() < manner.whims_per_s * period_s:
        if random.random() < 0.3:
            own[PAUSE_S] = 8 * random.random() ** 2
        else:
            # Those who have wandered off come back, so that the crowd stays where the robot is.
            base = robot_at - at if length(robot_at - at) > 6 else complex(own[GOAL_X], own[GOAL_Y]) - at
            direction = cmath.rect(1.0, cmath.phase(base) + random.standard_normal())
            goal = free_end(clearance, at, direction, 8.0)
            own[GOAL_X], own[GOAL_Y], own[HOME_X], own[HOME_Y] = goal.real, goal.imag, at.real, at.imag
    to_goal = complex(own[GOAL_X], own[GOAL_Y]) - at
    if manner.returns and length(to_goal) < 0.5:
        own[GOAL_X], own[GOAL_Y], own[HOME_X], own[HOME_Y] = (
            own[HOME_X],
            own[HOME_Y],
            own[GOAL_X],
            own[GOAL_Y],
        )
        own[PAUSE_S] = 3 * random.random()
    for column in (SWAY, HURRY):
        own[column] = drift(own[column], manner.sway, period_s / SWAY_S, random)
    pace_m_s = min(own[PACE] * (1 + own[HURRY]), length(to_goal))
    return unit(to_goal) * cmath.rect(pace_m_s, own[SWAY])


@njit(nogil=True, cache=True)
def drift(value: float, sigma: float, elapsed_share: float, random: np.random.Generator) -> float:
    """One step of noise that keeps this sigma, over a share of the time for which it remembers."""
    kept = math.exp(-elapsed_share)
    return float(kept * value + sigma * math.sqrt(1 - kept * kept) * random.standard_normal())
