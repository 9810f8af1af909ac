"""The DDPG controllers: ours, which corrects a look-ahead, and the published one, which stands alone."""

import math
from collections.abc import Callable

import numpy as np

from models.signals.arrivals import QUEUEING_M_S, Links, Seen, expect
from models.signals.experience import DELAY_UNIT_S, Decision
from models.signals.features import features_of
from models.signals.lookahead import STOP_S, Layout, Queues, foresee
from models.signals.policy import SPEED, TIMING, SignalPolicy, Singles, shipped_policy
from twin.errors import InputError
from twin.traffic.control.lights import Lights
from twin.traffic.control.limits import SpeedLimits
from twin.traffic.control.rules import Actuated, Rule, Wish
from twin.traffic.control.sight import Sight

MEMORY_S = 300.0
"""Of the flows that are measured."""
DOUBT_VEHICLE_S = 2.0
"""A difference between keeping and changing that the look-ahead cannot be sure of."""
DEEPEST_CUT = 0.4
"""Of a speed limit."""
SPEED_PRIOR = -1.0
"""A limit is lowered only by a positive action."""
OVERLOADED_QUEUE, RELIEVED_QUEUE = 12.0, 6.0
"""Vehicles in the longest queue, as a mean over about OVERLOAD_MEMORY_S."""
OVERLOAD_MEMORY_S = 120.0


Explore = Callable[[], Singles]


def read_policy(stored: bytes | None) -> SignalPolicy:
    try:
        return shipped_policy() if stored is None else SignalPolicy.from_bytes(stored)
    except ValueError as error:
        raise InputError(f"That is {error}.") from None


def learner_for(
    policy: SignalPolicy, lights: Lights, limits: SpeedLimits, explore: Explore | None = None
) -> "Learner":
    return (Residual if policy.residual else Published)(lights, limits, policy, explore)


class Learner(Rule):
    """What both kinds share. With `explore`, it adds that noise to its actions and keeps its decisions."""

    def __init__(
        self, lights: Lights, limits: SpeedLimits, policy: SignalPolicy, explore: Explore | None = None
    ) -> None:
        self._lights, self._policy, self._explore = lights, policy, explore
        junction = self._junction = lights.junction
        stages = junction.plan.stages
        self._layout = Layout(
            junction.rights,
            np.array([each.min_s for each in stages]),
            np.array(junction.plan.change_s, float),
        )
        self._limits_m_s = np.array(
            [max(1.0, limits.legal_m_s(lane)) if lane else 1.0 for lane in junction.lanes]
        )[junction.lane_of]
        self._arrivals, self._notice_s = np.zeros((2, len(junction.lane_of)))
        self._watched_s = MEMORY_S / 10  # or the first vehicle would pass for a heavy flow
        self.delay_s = 0.0
        self.decisions: list[Decision] = []

    def watch(self, sight: Sight, now_s: float) -> None:
        kept = 1 - 1 / MEMORY_S
        self._arrivals *= kept
        self._notice_s *= kept
        self._watched_s = self._watched_s * kept + 1
        for row in sight.new.nonzero()[0]:
            link = sight.link[row]
            self._arrivals[link] += 1
            self._notice_s[link] += sight.distance_m[row] / self._limits_m_s[link]
        if self._explore:
            # Against the legal limit, so that lowering it earns nothing. A stop costs more after the line.
            lag = np.maximum(0, 1 - sight.speed_m_s / self._limits_m_s[sight.link])
            self.delay_s += lag.sum() + STOP_S * (sight.stood_s == 1).sum()

    def _queues(self, sight: Sight, now_s: float) -> Queues:
        lane_of, lights = self._junction.lane_of, self._lights
        order = np.lexsort((sight.distance_m, lane_of[sight.link]))
        seen = Seen(sight.link[order], sight.distance_m[order], sight.speed_m_s[order], sight.stood_s[order])
        flows = self._arrivals / self._watched_s, self._notice_s / (self._arrivals + 1e-9)
        links = Links(lane_of, self._limits_m_s, lights.rights, now_s - lights.green_since_s, *flows)
        return expect(seen, links, len(self._junction.lanes))

    def _act(
        self,
        queues: Queues,
        stage: int,
        successor: int,
        foreseen: tuple[float, float],
        prior: Singles,
        now_s: float,
    ) -> Singles:
        facts = (  # each scaled to be near one
            *foreseen,
            (now_s - self._lights.stage_since_s) / 10,
            self._layout.change_s[stage, successor] / 2,
            max(0.0, now_s - self._lights.called_s.min()) / 20,
            self._arrivals.sum() / self._watched_s * 4,
        )
        features = features_of(self._layout, queues, stage, successor, np.array(facts))
        noise = self._explore() if self._explore else 0.0
        action: Singles = np.tanh(prior + self._policy.output(features) + noise)
        if self._explore:
            self.decisions.append(Decision(now_s, features, prior, action, self.delay_s))
        return action


class Residual(Learner):
    """Ends the green when its timing action is positive. The look-ahead gives that action's prior.

    An overloaded junction is left to actuated control. There the look-ahead would favour wide roads,
    until the queue of a narrow one blocks the junctions behind it.
    """

    _longest_queue = 0.0
    _overloaded = False

    def watch(self, sight: Sight, now_s: float) -> None:
        super().watch(sight, now_s)
        queues = np.bincount(self._junction.lane_of[sight.link[sight.speed_m_s < QUEUEING_M_S]], minlength=1)
        self._longest_queue += (queues.max() - self._longest_queue) / OVERLOAD_MEMORY_S
        self._overloaded = self._longest_queue > (RELIEVED_QUEUE if self._overloaded else OVERLOADED_QUEUE)

    def wish(self, sight: Sight, stage: int, now_s: float) -> Wish:
        if self._overloaded:
            return Actuated(self._lights).wish(sight, stage, now_s)
        queues = self._queues(sight, now_s)
        kept, changed, successor = foresee(self._layout, queues, stage)
        gain = round(kept - changed, 3) / DOUBT_VEHICLE_S
        prior = np.array([math.asinh(gain), SPEED_PRIOR], np.float32)
        action = self._act(queues, stage, successor, (gain, kept / DELAY_UNIT_S), prior, now_s)
        return Wish(successor if action[TIMING] > 0 else stage, _speed_share(action))


class Published(Learner):
    """Goes through the plan's stages in order, and picks each one's green time as it begins."""

    _picked_for_s = -math.inf
    _action = np.zeros(2, np.float32)

    def wish(self, sight: Sight, stage: int, now_s: float) -> Wish:
        stages, since_s = self._junction.plan.stages, self._lights.stage_since_s
        successor = (stage + 1) % len(stages)
        if self._picked_for_s != since_s:
            self._picked_for_s = since_s
            self._action = self._act(
                self._queues(sight, now_s), stage, successor, (0.0, 0.0), np.zeros(2, np.float32), now_s
            )
        green_s = np.interp(self._action[TIMING], (-1, 1), (stages[stage].min_s, stages[stage].max_s))
        return Wish(successor if now_s - since_s >= green_s else stage, _speed_share(self._action))


def _speed_share(action: Singles) -> float:
    return 1 - DEEPEST_CUT * max(0.0, float(action[SPEED]))
