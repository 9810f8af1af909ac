"""The driver: the look-ahead foresees each manoeuvre, the policy scores them, and the brake may refuse."""

import cmath
import math

import numpy as np
from numba import njit

from models.driving.body import RADIUS_M, Motion
from models.driving.choice import BRAKE, Outlook, View, best_allowed, foresee
from models.driving.clearance import Floats, length, points_of
from models.driving.guide import way_length
from models.driving.lookahead import plain_scores, progress_score
from models.driving.manoeuvres import COUNT, STEP_S, STEPS
from models.driving.policy import Policy, Weights, policy_scores
from models.driving.situation import DOUBT, NOTHING, OBSTACLE, RADIUS, VX, VY, Decision, Situation, X, Y

ARRIVED_M, LEFT_AGAIN_M = 0.05, 0.1
"""It stops this near the end of the way, and a pose that wavers less than that does not start it again."""
PATIENCE_S = 4.0
HEADWAY_M = 0.3
"""Without this much headway in that time, progress counts for more and more."""
HELD_SHARE = 0.35
"""Below this share of the speed that the way allows, the robot says what holds it."""
PLAIN_WEIGHT = 1.0


class Driver:
    """One for each robot. Without a policy the look-ahead's fixed rule drives alone."""

    def __init__(self, policy: Policy | None, plain_weight: float = PLAIN_WEIGHT) -> None:
        """`plain_weight` is how much that rule counts beside the policy."""
        self._weights = (policy or Policy.untrained(0)).weights
        self._policy_weight = 0.0 if policy is None else 1.0
        self._plain_weight = float(plain_weight)
        self._has_arrived = False
        self._mark = complex(math.inf)
        self._stalled_s = 0.0

    def decide(self, situation: Situation) -> Decision:
        view = _view_of(situation)
        at = view.motion.at
        left_m = max(abs(view.way[-1] - at), way_length(view.way) - RADIUS_M) if len(view.way) else 0.0
        self._has_arrived = left_m < (LEFT_AGAIN_M if self._has_arrived else ARRIVED_M)
        if self._has_arrived or not view.speed_limit_m_s > 0 or not math.isfinite(left_m):
            self._stalled_s = 0.0
            return Decision(0.0, 0.0, np.array([[situation.x, situation.y]]))

        self._stalled_s += view.period_s
        if abs(view.way[0] - self._mark) > HEADWAY_M:
            self._mark, self._stalled_s = view.way[0], 0.0
        impatience = min(max(self._stalled_s / PATIENCE_S - 1, 0.0), 5.0) ** 2
        return Decision(*_decide(view, self._weights, self._policy_weight, self._plain_weight, impatience))


def _view_of(situation: Situation) -> View:
    at, facing = complex(situation.x, situation.y), cmath.rect(1.0, situation.heading_rad)
    return View(
        Motion(at, facing, float(situation.speed_m_s), float(situation.turn_rad_s)),
        points_of(situation.way),
        np.array(situation.movers, np.float64, order="C").reshape(-1, 6),
        situation.clearance,
        points_of(situation.echoes),
        float(situation.pose_doubt_m),
        float(situation.speed_limit_m_s),
        float(situation.period_s),
        bool(situation.holonomic),
    )


@njit(nogil=True, cache=True)
def _decide(
    view: View, weights: Weights, policy_weight: float, plain_weight: float, impatience: float
) -> tuple[float, float, Floats, int]:
    outlook = foresee(view)
    scores, plain = policy_scores(weights, outlook.features), plain_scores(outlook.features)
    for manoeuvre in range(COUNT):
        scores[manoeuvre] = policy_weight * scores[manoeuvre] + plain_weight * plain[manoeuvre]
        scores[manoeuvre] += impatience * progress_score(outlook.features[manoeuvre])
    chosen, held_by = best_allowed(view, outlook, scores)

    intent = np.empty((1 if chosen == BRAKE else STEPS + 1, 2))
    for step in range(len(intent)):
        point = view.motion.at + (outlook.paths.offsets[step - 1, chosen] if step else 0j)
        intent[step, 0], intent[step, 1] = point.real, point.imag
    if chosen == BRAKE:
        return 0.0, 0.0, intent, held_by
    commands = outlook.paths.commands
    if commands[chosen, 0] >= HELD_SHARE * commands[0, 0] and held_by == NOTHING:
        return commands[chosen, 0], commands[chosen, 1], intent, NOTHING
    return commands[chosen, 0], commands[chosen, 1], intent, _in_the_way(view, outlook, held_by)


@njit(nogil=True, cache=True)
def _in_the_way(view: View, outlook: Outlook, objection: int) -> int:
    """What the brake objected to, or else the first thing that following the guide would run into."""
    if objection != NOTHING:
        return objection
    for step in range(STEPS):
        point = view.motion.at + outlook.paths.offsets[step, 0]
        for row, mover in enumerate(view.movers):
            then = complex(mover[X], mover[Y]) + complex(mover[VX], mover[VY]) * ((step + 1) * STEP_S)
            if length(then - point) < 2 * RADIUS_M + mover[RADIUS] + mover[DOUBT]:
                return row
        if outlook.paths.wall_gap_m[step, 0] < 0:
            return OBSTACLE
    return NOTHING
