"""One controller on one running SUMO."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from models.signals.rights import RED
from twin.traffic.control.junction import TAKEN_OVER, Junction, read_junction
from twin.traffic.control.lights import EARLY_S, Lights
from twin.traffic.control.limits import SpeedLimits
from twin.traffic.control.rules import Actuated, MaxPressure, Rule, Wish
from twin.traffic.control.sight import Lookout, Sight
from twin.traffic.results import Controller
from twin.traffic.state import KMH_PER_M_S, Recommendation
from twin.traffic.sumo import Sumo

DECIDE_EVERY_S = 1.0
RECOMMEND_EVERY_S = 30.0
"""For each junction. More would be unreadable."""

RuleMaker = Callable[[Lights, SpeedLimits], Rule]


@dataclass
class _Post:
    """One junction under control."""

    lights: Lights
    rule: Rule | None
    recommended_s: float = -math.inf
    slowed: bool = False


class Control:
    """Call `step` before each of SUMO's."""

    def __init__(self, sumo: Sumo, controller: Controller, policy: bytes | None = None) -> None:
        self._sumo, self._limits = sumo, SpeedLimits(sumo)
        self._make_rule: RuleMaker | None = None
        self._posts: dict[str, _Post] = {}
        self._programmes = dict.fromkeys(sumo.trafficlight.getIDList(), "")
        self._decide_s = -math.inf
        self._lookout = Lookout(sumo, [])
        self._read_new_programmes(sumo.simulation.getTime())
        self.switch(controller, policy)

    @property
    def released(self) -> bool:
        return not self._limits.advising and not any(post.lights.held for post in self._posts.values())

    def switch(self, controller: Controller, policy: bytes | None = None) -> None:
        """Without a policy, DDPG uses the shipped one."""
        if controller == "ddpg":
            from twin.traffic.control.learned import learner_for, read_policy  # it takes Numba

            self.use(partial(learner_for, read_policy(policy)))
        elif controller == "max-pressure":
            self.use(lambda lights, _: MaxPressure(self._sumo, lights))
        else:
            self.use((lambda lights, _: Actuated(lights)) if controller == "actuated" else None)

    def use(self, make_rule: RuleMaker | None) -> None:
        self._make_rule = make_rule
        for post in self._posts.values():
            post.rule = make_rule(post.lights, self._limits) if make_rule else None

    def limit_lane(self, lane: str, limit_m_s: float | None) -> None:
        self._limits.impose(lane, limit_m_s)

    def step(self, apply: bool = True) -> list[Recommendation]:
        """Without `apply`, signals go back to their own plan, and nothing more is changed."""
        now_s = self._sumo.simulation.getTime()
        self._read_new_programmes(now_s)
        for post in self._posts.values():
            post.lights.follow(now_s)
        if now_s < self._decide_s - EARLY_S:
            return []
        self._decide_s = now_s + DECIDE_EVERY_S
        if self._make_rule and self._posts:
            self._lookout.look()
        return [said for post in self._posts.values() if (said := self._decide(post, apply, now_s))]

    def _read_new_programmes(self, now_s: float) -> None:
        """A scenario may switch a signal's programme by the time of day."""
        changed = False
        for signal, known in self._programmes.items():
            running = self._sumo.trafficlight.getProgram(signal)
            post = self._posts.get(signal)
            if running == (TAKEN_OVER if post and post.lights.held else known):
                continue
            self._programmes[signal], changed = running, True
            if old := self._posts.pop(signal, None):
                self._slow(old, None)
            if junction := read_junction(self._sumo, signal):
                lights = Lights(self._sumo, junction, now_s, abandoned=running == TAKEN_OVER)
                rule = self._make_rule(lights, self._limits) if self._make_rule else None
                self._posts[signal] = _Post(lights, rule)
        if changed:
            self._lookout = Lookout(self._sumo, [post.lights.junction for post in self._posts.values()])

    def _decide(self, post: _Post, apply: bool, now_s: float) -> Recommendation | None:
        lights = post.lights
        if apply and lights.abandoned:
            lights.go_to(0, now_s)
        if lights.held and lights.free(now_s) and not (apply and post.rule):
            self._slow(post, None)
            lights.hand_back(now_s)
            self._programmes[lights.junction.id] = lights.junction.programme
        if post.rule is None:
            return None
        sight, stage = self._lookout.at(lights.junction), lights.stage
        lights.hear(sight.waiting(len(lights.rights)), now_s)
        post.rule.watch(sight, now_s)
        if stage is None or not lights.free(now_s):
            return None
        wish = post.rule.wish(sight, stage, now_s)
        overdue = lights.overdue(wish.stage, now_s) if apply else None
        if overdue is not None:
            wish = Wish(overdue)
        if apply:
            self._slow(post, wish if wish.speed_share < 1 else None)
            lights.go_to(wish.stage, now_s)
        if wish.stage == stage or now_s < post.recommended_s + RECOMMEND_EVERY_S:
            return None
        post.recommended_s = now_s
        words = self._in_words(lights.junction, stage, wish, sight, forced=overdue is not None)
        return Recommendation(now_s, lights.junction.id, words, apply)

    def _slow(self, post: _Post, wish: Wish | None) -> None:
        """Lower the limit on the lanes that `wish` leaves at red, and on no others."""
        if not (wish or post.slowed):
            return
        junction, post.slowed = post.lights.junction, wish is not None
        shares = np.full(len(junction.lanes), wish.speed_share if wish else 1.0)
        if wish:
            shares[junction.lane_of[junction.rights[wish.stage] > RED]] = 1.0
        for lane, share in zip(junction.lanes, shares.tolist(), strict=True):
            if lane and not lane.startswith(":"):
                self._limits.advise(lane, share)

    def _in_words(self, junction: Junction, stage: int, wish: Wish, sight: Sight, forced: bool) -> str:
        gaining = junction.rights[wish.stage] > junction.rights[stage]
        served = gaining[sight.link]
        busy = np.unique(sight.link[served]) if served.any() else np.flatnonzero(gaining)
        streets = " and ".join(list(dict.fromkeys(junction.streets[link] for link in busy))[:2])
        standing = int((sight.stood_s[served] > 0).sum())
        why = f"{standing} waiting, {served.sum() - standing} on the way"
        words = f"Give green to {streets}: {'it has waited long enough' if forced else why}."
        if slowed := [limit for lane in junction.lanes if (limit := self._limits.advised_m_s(lane))]:
            words += f" Slow the traffic that is heading for red to {min(slowed) * KMH_PER_M_S:.0f} km/h."
        return words
