"""The two halves of a decision, shared by the driver and its training: foresee, then pass the brake."""

import cmath
import math
from typing import NamedTuple

import numpy as np
from numba import njit

from models.driving.body import RADIUS_M, Motion
from models.driving.braking import objection
from models.driving.clearance import Clearance, Floats, Points, Singles, length, room_at, shift_onto_plan
from models.driving.guide import guide_along
from models.driving.lookahead import features_of
from models.driving.manoeuvres import COUNT, Paths, play_out, top_speed, wall_gap
from models.driving.situation import NOTHING, RADIUS, X, Y

NEAR_ECHO_M = 2.0
POST_SECTORS = 48
POST_OFF_PLAN_M = 0.07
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


@njit(nogil=True, cache=True)
def foresee(view: View) -> Outlook:
    motion, plan = view.motion, view.clearance
    echoes, count = np.empty(len(view.echoes), np.complex128), 0
    for echo in view.echoes:
        if length(echo - motion.at) < NEAR_ECHO_M:
            echoes[count] = echo
            count += 1
    echoes = echoes[:count]
    shift = shift_onto_plan(plan, echoes)
    plan = Clearance(plan.distance_m, plan.least_x - shift.real, plan.least_y - shift.imag, plan.cell_m)
    posts = _posts(echoes, motion.at, plan, view.movers)

    guide = guide_along(view.way, motion.at, plan, view.pose_doubt_m)
    top_m_s = top_speed(view.speed_limit_m_s, wall_gap(motion.at, plan, posts), view.pose_doubt_m)
    paths = play_out(motion, guide, plan, posts, top_m_s, view.period_s, view.holonomic)
    features = features_of(paths, motion, guide, view.movers, view.pose_doubt_m, view.holonomic)
    return Outlook(paths, features, plan, echoes)


@njit(nogil=True, cache=True)
def best_allowed(view: View, outlook: Outlook, scores: Floats) -> tuple[int, int]:
    """The best manoeuvre that passes the braking check, or `BRAKE`; and what the check held against the best."""
    refused, first_objection = np.zeros(COUNT, np.bool_), NOTHING
    for attempt in range(COUNT):
        best = -1
        for manoeuvre in range(COUNT):
            if not refused[manoeuvre] and (best < 0 or scores[manoeuvre] > scores[best]):
                best = manoeuvre
        speed_m_s, turn_rad_s = outlook.paths.commands[best, 0], outlook.paths.commands[best, 1]
        against = objection(
            view.motion,
            speed_m_s,
            turn_rad_s,
            view.period_s,
            view.holonomic,
            view.movers,
            outlook.clearance,
            outlook.echoes,
        )
        if against == NOTHING:
            return best, first_objection
        refused[best] = True
        if attempt == 0:
            first_objection = against
    return BRAKE, first_objection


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
