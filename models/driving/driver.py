"""The driver: the look-ahead foresees each manoeuvre, the policy scores them, and the brake may refuse."""

import cmath
import math

import numpy as np
from numba import njit

from models.driving.body import RADIUS_M, TOP_SPEED_M_S, Motion
from models.driving.choice import BRAKE, Outlook, View, best_allowed, foresee
from models.driving.clearance import (
    Clearance,
    Floats,
    Points,
    Singles,
    keeps_clear,
    length,
    points_of,
    room_at,
)
from models.driving.guide import way_length
from models.driving.lookahead import AS_SEEN, IN_LANE, SPANS, plain_scores, progress_score
from models.driving.manoeuvres import COUNT, STEP_S, STEPS
from models.driving.policy import Policy, Weights, policy_scores
from models.driving.situation import DOUBT, NOTHING, OBSTACLE, RADIUS, VX, VY, Decision, Situation, X, Y

ARRIVED_M, LEFT_AGAIN_M = 0.05, 0.1
"""It stops this near the end of the way, and a pose that wavers less than that does not start it again."""
PATIENCE_S = 4.0
HEADWAY_M = 0.3
"""Without this much headway in that time, progress and the fixed rule count for more and more."""
HELD_SHARE = 0.35
"""Below this share of the speed that the way allows, the robot says what holds it."""
PLAIN_WEIGHT = 25.0
IMPATIENT_PLAIN = 5.0
"""The fixed rule goes round someone for whom the policy would wait for ever."""
UNEASY_NEARNESS = 0.3
THREAD_STEP_M, LONGEST_THREAD = 0.2, 100


class Driver:
    """One for each robot. Without a policy the look-ahead's fixed rule drives alone."""

    def __init__(self, policy: Policy | None, plain_weight: float = PLAIN_WEIGHT) -> None:
        """`plain_weight` is how much that rule counts beside the policy while the way is clear of people."""
        self._weights = (policy or Policy.untrained(0)).weights
        self._policy_weight = 0.0 if policy is None else 1.0
        self._plain_weight = 1.0 if policy is None else float(plain_weight)
        self._has_arrived = False
        self._mark = complex(math.inf)
        self._stalled_s = 0.0
        self._thread: list[complex] = []

    def decide(self, situation: Situation) -> Decision:
        view = _view_of(situation)
        at = view.motion.at
        left_m = max(abs(view.way[-1] - at), way_length(view.way) - RADIUS_M) if len(view.way) else 0.0
        self._has_arrived = left_m < (LEFT_AGAIN_M if self._has_arrived else ARRIVED_M)
        if self._has_arrived or not _is_drivable(view):
            self._stalled_s = 0.0
            return Decision(0.0, 0.0, np.array([[situation.x, situation.y]]))

        self._stalled_s += view.period_s
        if abs(view.way[0] - self._mark) > HEADWAY_M:
            self._mark, self._stalled_s = view.way[0], 0.0
        impatience = min(max(self._stalled_s / PATIENCE_S - 1, 0.0), 5.0) ** 2
        view = view._replace(way=self._way_back(view))
        return Decision(*_decide(view, self._weights, self._policy_weight, self._plain_weight, impatience))

    def _way_back(self, view: View) -> Points:
        """After a dodge behind a wall, the way leads back along the robot's own track to where it left."""
        at, start = view.motion.at, complex(view.way[0])
        if not self._thread or _in_sight(view.clearance, at, start):
            self._thread = [at, start]
            return view.way
        if abs(start - self._thread[-1]) > THREAD_STEP_M:
            self._thread.append(start)
        seen = [index for index, point in enumerate(self._thread) if _in_sight(view.clearance, at, point)]
        ahead = self._thread[seen[-1] :] if seen else []
        self._thread = [at, *ahead][:LONGEST_THREAD]
        return np.concatenate([self._thread, view.way])


def _is_drivable(view: View) -> bool:
    total = sum(view.motion) + view.way.sum() + view.movers.sum() + view.pose_doubt_m
    return cmath.isfinite(total) and view.speed_limit_m_s > 0 and 0 < view.period_s < math.inf


@njit(nogil=True, cache=True)
def _in_sight(clearance: Clearance, at: complex, point: complex) -> bool:
    least_m = min(RADIUS_M, room_at(clearance, at), room_at(clearance, point)) * 0.7
    return keeps_clear(clearance, at, point, least_m)


def _view_of(situation: Situation) -> View:
    at, facing = complex(situation.x, situation.y), cmath.rect(1.0, situation.heading_rad)
    return View(
        Motion(at, facing, float(situation.speed_m_s), float(situation.turn_rad_s)),
        points_of(situation.way),
        np.array(situation.movers, np.float64, order="C").reshape(-1, 6),
        situation.clearance,
        points_of(situation.echoes),
        float(situation.pose_doubt_m),
        min(float(situation.speed_limit_m_s), TOP_SPEED_M_S),
        float(situation.period_s),
        bool(situation.holonomic),
    )


@njit(nogil=True, cache=True)
def _decide(
    view: View, weights: Weights, policy_weight: float, plain_weight: float, impatience: float
) -> tuple[float, float, Floats, int]:
    outlook = foresee(view)
    scores, plain = policy_scores(weights, outlook.features), plain_scores(outlook.features)
    plain_weight *= _calm(outlook.features[0]) if policy_weight else 1.0
    for manoeuvre in range(COUNT):
        scores[manoeuvre] = policy_weight * scores[manoeuvre] + plain_weight * plain[manoeuvre]
        scores[manoeuvre] += impatience * (
            progress_score(outlook.features[manoeuvre]) + IMPATIENT_PLAIN * plain[manoeuvre]
        )
    speed_m_s, turn_rad_s, chosen, held_by = best_allowed(view, outlook, scores)

    intent = np.empty((1 if chosen == BRAKE else STEPS + 1, 2))
    for step in range(len(intent)):
        point = view.motion.at + (outlook.paths.offsets[step - 1, chosen] if step else 0j)
        intent[step, 0], intent[step, 1] = point.real, point.imag
    if held_by == NOTHING and speed_m_s < HELD_SHARE * outlook.paths.commands[0, 0]:
        held_by = _in_the_way(view, outlook)
    return speed_m_s, turn_rad_s, intent, held_by


@njit(nogil=True, cache=True)
def _calm(following: Singles) -> float:
    """1 if following the guide comes near nobody, and 0 if it comes near enough to need judgement."""
    nearest = 0.0
    for span in range(SPANS):
        nearest = max(nearest, following[AS_SEEN + span], following[IN_LANE + span])
    return max(1 - nearest / UNEASY_NEARNESS, 0.0)


@njit(nogil=True, cache=True)
def _in_the_way(view: View, outlook: Outlook) -> int:
    """The first thing that following the guide would run into."""
    for step in range(STEPS):
        point = view.motion.at + outlook.paths.offsets[step, 0]
        for row, mover in enumerate(view.movers):
            then = complex(mover[X], mover[Y]) + complex(mover[VX], mover[VY]) * ((step + 1) * STEP_S)
            if length(then - point) < 2 * RADIUS_M + mover[RADIUS] + mover[DOUBT]:
                return row
        if outlook.paths.wall_gap_m[step, 0] < 0:
            return OBSTACLE
    return NOTHING
