"""Simulated people. Each heads for a goal, and may sway, pause, turn aside or follow a friend."""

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
GOAL_X, GOAL_Y, PACE, YIELDS, LEADER, PAUSE_S, SWAY, HURRY, HIDDEN_M, AGE_S = range(5, 15)
"""The columns after x, y, vx, vy and radius. A follower's goal is its place beside its leader.
A hidden walker is not in the scene until the robot is that near, as if stepping out of a doorway."""
COLUMNS = 15
SCORED_AFTER_S = 1.5
"""A contact does not count while the person has been in the scene for less."""
SWAY_S = 1.5
PATIENCE_S = 2.0


class Manner(NamedTuple):
    """How a whole crowd walks. The defaults are CrowdNav's: straight to the goal, and stay there."""

    horizon_s: float = 5.0
    inertia_s: float = 0.0
    sway: float = 0.0
    """One sigma of the heading in radians, and of the pace as a share."""
    whims_per_s: float = 0.0
    """Sudden turns and pauses."""
    roams: bool = False
    """Whether a walker who arrives, or is jammed, picks a new goal."""


def walker(at: complex, goal: complex, pace_m_s: float, radius_m: float, hidden_m: float = 0.0) -> Floats:
    row = np.zeros(COLUMNS)
    row[[X, Y, GOAL_X, GOAL_Y]] = at.real, at.imag, goal.real, goal.imag
    row[[PACE, RADIUS, LEADER]] = pace_m_s, radius_m, -1
    row[[HIDDEN_M, AGE_S]] = hidden_m, -1.0 if hidden_m else SCORED_AFTER_S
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
            _maybe_part(own, seen[int(own[LEADER])])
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
        if own[AGE_S] >= 0 or length(at - robot_at) < own[HIDDEN_M]:
            own[AGE_S] = own[AGE_S] + period_s if own[AGE_S] >= 0 else 0.0
        own[VX], own[VY] = velocity.real, velocity.imag
        own[X], own[Y] = own[X] + velocity.real * period_s, own[Y] + velocity.imag * period_s


@njit(nogil=True, cache=True)
def aged(walkers: Floats, least_s: float) -> Floats:
    """The places and velocities of those who have been in the scene for this long."""
    people, count = np.empty((len(walkers), VY + 1)), 0
    for row in range(len(walkers)):
        if walkers[row, AGE_S] >= least_s:
            for column in range(VY + 1):
                people[count, column] = walkers[row, column]
            count += 1
    return people[:count]


@njit(nogil=True, cache=True)
def free_end(clearance: Clearance, start: complex, direction: complex, most_m: float) -> complex:
    """As far as a person can walk straight on."""
    along_m = 0.0
    while along_m < most_m:
        spare_m = room_at(clearance, start + direction * along_m) - 0.14
        if spare_m < 0.01:
            break
        along_m += spare_m
    return start + direction * min(along_m, most_m)


@njit(nogil=True, cache=True)
def _maybe_part(own: Floats, leader: Floats) -> None:
    """A follower who has been left behind goes on alone."""
    if length(complex(leader[X] + own[GOAL_X] - own[X], leader[Y] + own[GOAL_Y] - own[Y])) > 2.0:
        own[LEADER], own[GOAL_X], own[GOAL_Y] = -1, own[X], own[Y]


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
    to_goal = complex(own[GOAL_X], own[GOAL_Y]) - at
    is_jammed = length(complex(own[VX], own[VY])) < 0.1 and random.random() < period_s / PATIENCE_S
    if manner.roams and (length(to_goal) < 0.5 or is_jammed):
        _head_off(own, robot_at - at if length(robot_at - at) > 5 else -to_goal, 1.5, clearance, random)
    elif random.random() < manner.whims_per_s * period_s:
        if random.random() < 0.3:
            own[PAUSE_S] = 8 * random.random() ** 2
        else:
            _head_off(own, to_goal, 0.9, clearance, random)
    for column in (SWAY, HURRY):
        own[column] = drift(own[column], manner.sway, period_s / SWAY_S, random)
    pace_m_s = min(own[PACE] * (1 + own[HURRY]), length(to_goal))
    return unit(to_goal) * cmath.rect(pace_m_s, own[SWAY])


@njit(nogil=True, cache=True)
def _head_off(
    own: Floats, roughly: complex, spread_rad: float, clearance: Clearance, random: np.random.Generator
) -> None:
    direction = cmath.rect(1.0, cmath.phase(roughly) + spread_rad * random.standard_normal())
    goal = free_end(clearance, complex(own[X], own[Y]), direction, 14.0)
    own[GOAL_X], own[GOAL_Y] = goal.real, goal.imag


@njit(nogil=True, cache=True)
def drift(value: float, sigma: float, elapsed_share: float, random: np.random.Generator) -> float:
    """One step of noise that keeps this sigma, over a share of the time for which it remembers."""
    kept = math.exp(-elapsed_share)
    return float(kept * value + sigma * math.sqrt(1 - kept * kept) * random.standard_normal())
