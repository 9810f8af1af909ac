"""The two halves of a decision, shared by the driver and its training: foresee, then pass the brake."""

import cmath
import math
from typing import NamedTuple

import numpy as np
from numba import njit

from models.driving.body import RADIUS_M, Motion
from models.driving.braking import objection, safest_swerve
from models.driving.clearance import Clearance, Floats, Points, Singles, length, room_at, shift_onto_plan
from models.driving.guide import guide_along
from models.driving.lookahead import features_of
from models.driving.manoeuvres import COUNT, IS_DODGE, Paths, play_out, top_speed, wall_gap
from models.driving.situation import NOTHING, OBSTACLE, RADIUS, VX, VY, X, Y

NEAR_ECHO_M = 2.0
SAME_SPOT_M, LONGEST_RUN = 0.06, 10
POST_SECTORS = 48
POST_OFF_PLAN_M = 0.07
PIVOT_M_S, PIVOT_RAD_S = 0.1, 0.15
MOVING_M_S = 0.3
BRAKE = -1
"""In place of a manoeuvre, when none passes the braking check."""


class View(NamedTuple):
    """A situation as the kernels hold it."""

    motion: Motion
    way: Points
    movers: Floats
    clearance: Clearance
    echoes: Points
    pose_doubt_m: float
    speed_limit_m_s: float
    period_s: float
    holonomic: bool


class Outlook(NamedTuple):
    paths: Paths
    features: Singles
    clearance: Clearance
    """The plan, moved to where the scanner sees it."""
    echoes: Points
    """Those near enough to matter."""


class Choice(NamedTuple):
    speed_m_s: float
    turn_rad_s: float
    manoeuvre: int
    objection: int
    """What the braking check held against the manoeuvre with the best score."""


@njit(nogil=True, cache=True)
def foresee(view: View) -> Outlook:
    motion, plan = view.motion, view.clearance
    echoes = _near_echoes(view.echoes, motion.at)
    shift = shift_onto_plan(plan, echoes)
    plan = Clearance(plan.distance_m, plan.least_x - shift.real, plan.least_y - shift.imag, plan.cell_m)
    posts = _posts(echoes, motion.at, plan, view.movers)

    guide = guide_along(view.way, motion.at, plan, view.pose_doubt_m)
    top_m_s = top_speed(view.speed_limit_m_s, wall_gap(motion.at, plan, posts), view.pose_doubt_m)
    paths = play_out(motion, guide, plan, posts, top_m_s, view.period_s, view.holonomic)
    features = features_of(paths, motion, guide, view.movers, view.pose_doubt_m, view.holonomic)
    return Outlook(paths, features, plan, echoes)


@njit(nogil=True, cache=True)
def best_allowed(view: View, outlook: Outlook, scores: Floats) -> Choice:
    """The best manoeuvre that passes the braking check."""
    refused, first_objection, commands = np.zeros(COUNT, np.bool_), NOTHING, outlook.paths.commands
    # Dodges are for getting away from those who move. They would only overshoot corners and goals.
    if not _anyone_moves(view.movers):
        for manoeuvre in range(COUNT):
            refused[manoeuvre] = IS_DODGE[manoeuvre] and commands[manoeuvre, 0] != 0
    for attempt in range(COUNT - refused.sum()):
        best = -1
        for manoeuvre in range(COUNT):
            if not refused[manoeuvre] and (best < 0 or scores[manoeuvre] > scores[best]):
                best = manoeuvre
        speed_m_s, turn_rad_s = commands[best, 0], commands[best, 1]
        against = _objection(view, outlook, speed_m_s, turn_rad_s)
        if against == NOTHING:
            return Choice(speed_m_s, turn_rad_s, best, first_objection)
        refused[best], first_objection = True, against if attempt == 0 else first_objection
        # Close to a wall, a manoeuvre may only need its turn to come first.
        may_pivot = (
            against == OBSTACLE and abs(view.motion.speed_m_s) < PIVOT_M_S and abs(turn_rad_s) > PIVOT_RAD_S
        )
        if may_pivot and _objection(view, outlook, 0.0, turn_rad_s) == NOTHING:
            return Choice(0.0, turn_rad_s, best, first_objection)
    swerve_rad_s = safest_swerve(view.motion, view.movers, outlook.clearance, outlook.echoes)
    return Choice(0.0, swerve_rad_s, BRAKE, first_objection)


@njit(nogil=True, cache=True)
def _anyone_moves(movers: Floats) -> bool:
    fastest_m_s = 0.0
    for row in range(len(movers)):
        fastest_m_s = max(fastest_m_s, length(complex(movers[row, VX], movers[row, VY])))
    return fastest_m_s > MOVING_M_S


@njit(nogil=True, cache=True)
def _objection(view: View, outlook: Outlook, speed_m_s: float, turn_rad_s: float) -> int:
    surroundings = view.movers, outlook.clearance, outlook.echoes
    return objection(view.motion, speed_m_s, turn_rad_s, view.period_s, view.holonomic, *surroundings)


@njit(nogil=True, cache=True)
def _near_echoes(echoes: Points, at: complex) -> Points:
    """Runs of echoes off one spot are averaged, or their noise would close a doorway. A lone echo stays."""
    merged, count, run = np.empty(len(echoes), np.complex128), 0, 0
    for echo in echoes:
        if length(echo - at) > NEAR_ECHO_M:
            continue
        if count and length(echo - merged[count - 1]) < SAME_SPOT_M and run < LONGEST_RUN:
            run += 1
            merged[count - 1] += (echo - merged[count - 1]) * (1 / run)
        else:
            merged[count], count, run = echo, count + 1, 1
    return merged[:count]


@njit(nogil=True, cache=True)
def _posts(echoes: Points, at: complex, plan: Clearance, movers: Floats) -> Points:
    """In each direction, the nearest echo that is neither the plan nor a mover, such as a box by a wall."""
    posts, ranges_m = np.empty(POST_SECTORS, np.complex128), np.full(POST_SECTORS, math.inf)
    for echo in echoes:
        is_known = room_at(plan, echo) < POST_OFF_PLAN_M
        for row in range(0 if is_known else len(movers)):
            is_known |= (
                length(echo - complex(movers[row, X], movers[row, Y])) < movers[row, RADIUS] + RADIUS_M / 2
            )
        if not is_known:
            sector = int((cmath.phase(echo - at) / (2 * math.pi) + 1) * POST_SECTORS) % POST_SECTORS
            if length(echo - at) < ranges_m[sector]:
                posts[sector], ranges_m[sector] = echo, length(echo - at)
    count = 0
    for sector in range(POST_SECTORS):
        if ranges_m[sector] < math.inf:
            posts[count] = posts[sector]
            count += 1
    return posts[:count]
