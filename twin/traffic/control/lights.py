"""The lights of one junction. Whatever a controller asks, they keep the plan's safety rules."""

import math

import numpy as np
from numpy.typing import NDArray

from models.signals.rights import RED
from twin.traffic.control.junction import Junction
from twin.traffic.control.plan import LONGEST_WAIT_S, Showing, right_of, rights_of
from twin.traffic.sumo import Sumo

CLEARING_M_S = 2.0
LONGEST_CLEARING_S = 6.0
"""An all-red grows by up to this while someone is slower than that inside, or cross traffic would lock."""
SLACK_S = 3.0 + LONGEST_CLEARING_S
"""For the next decision, a driver moving off, and one blocked junction."""
EARLY_S = 1e-6
"""Steps of a tenth of a second do not add up exactly."""


class Lights:
    """Shows a stage for its minimum, changes with yellow and all-red, and lets nobody wait too long."""

    def __init__(self, sumo: Sumo, junction: Junction, now_s: float, abandoned: bool = False) -> None:
        self._sumo, self.junction = sumo, junction
        self.abandoned = abandoned
        """A twin died while it held these lights, so they would never change again."""
        self._stages = junction.plan.stages
        self._stage_showing = {stage.state: index for index, stage in enumerate(self._stages)}
        self._best_rights = junction.rights.max(axis=0)
        self.held = False
        """Or else the own plan runs."""
        self.stage: int | None = None
        """That shows, or that is being changed to. None between two stages of the own plan."""
        self.state = ""
        self.rights = np.zeros(len(junction.lane_of), np.int64)
        self.green_since_s = np.full(len(self.rights), now_s)
        self.called_s = np.full(len(self.rights), np.inf)
        """Since when each link has had someone waiting."""
        self.stage_since_s = self._until_s = now_s
        self._coming: list[Showing] = []
        self._clearing: set[str] = set()
        self._clear_by_s = math.inf
        longest_change_s = max(map(max, junction.plan.change_s))
        self._round_s = sum(stage.min_s + longest_change_s for stage in self._stages)

    def follow(self, now_s: float) -> None:
        """Call at every step."""
        if self.held:
            self._carry_on(now_s)
        elif (state := self._sumo.trafficlight.getRedYellowGreenState(self.junction.id)) != self.state:
            self._note(state, now_s)
            self.stage = self._stage_showing.get(state)
            self._until_s = now_s + (math.inf if self.stage is None else self._stages[self.stage].min_s)

    def free(self, now_s: float) -> bool:
        """Whether the stage may end now."""
        return not self._coming and now_s >= self._until_s - EARLY_S

    def hear(self, waiting: NDArray[np.bool_], now_s: float) -> None:
        """`waiting` says for each link whether someone stands at it."""
        red = self.rights == RED
        called = (waiting & (self.rights < self._best_rights)) | (red & self.junction.recall)
        called |= red & np.isfinite(self.called_s)
        self.called_s = np.where(called, np.minimum(self.called_s, now_s), np.inf)

    def overdue(self, wanted: int, now_s: float) -> int | None:
        """The stage that must come now instead of the one wanted, or someone could wait too long."""
        assert self.stage is not None
        if now_s + SLACK_S + 2 * self._round_s < self.called_s.min() + LONGEST_WAIT_S:
            return None
        rota, last, free_s = self._rota(), self.stage, now_s + SLACK_S
        first = [] if wanted == last or (rota and wanted == rota[0][0]) else [(wanted, math.inf)]
        for stage, called_s in first + rota:
            starts_s = free_s + self.junction.plan.change_s[last][stage]
            if starts_s >= called_s + LONGEST_WAIT_S:
                return rota[0][0]
            last, free_s = stage, starts_s + self._stages[stage].min_s
        return None

    def go_to(self, stage: int, now_s: float) -> None:
        """Keep the stage, or change to it. Either takes the signal from its plan."""
        if stage == self.stage and not self.abandoned:
            if not self.held:
                self._sumo.trafficlight.setRedYellowGreenState(self.junction.id, self.state)
            self.held = True
            return
        new = self._stages[stage]
        ending = [
            link
            for link, letter in enumerate(self.state)
            if right_of(letter) and not right_of(new.state[link])
        ]
        self._clearing = {lane for link in ending for lane in self.junction.insides[link]}
        self._clear_by_s = math.inf
        self._coming = [*self.junction.plan.change(self.state, new.state), Showing(new.state, new.min_s)]
        self.held, self.abandoned, self.stage, self._until_s = True, False, stage, now_s
        self._carry_on(now_s)

    def hand_back(self, now_s: float) -> None:
        """The own plan goes on from the stage that shows."""
        assert self.stage is not None
        stage, signals = self._stages[self.stage], self._sumo.trafficlight
        signals.setProgram(self.junction.id, self.junction.programme)
        signals.setPhase(self.junction.id, stage.phase)
        left_s = signals.getNextSwitch(self.junction.id) - now_s - (now_s - self.stage_since_s)
        signals.setPhaseDuration(self.junction.id, max(left_s, 0.0))
        self.held = False

    def _rota(self) -> list[tuple[int, float]]:
        """The stages that would serve all who wait, by the time of their first call."""
        order: dict[int, float] = {}
        for link in np.argsort(self.called_s):
            offers = self.junction.rights[:, link]
            if np.isfinite(self.called_s[link]) and not any(
                offers[each] > self.rights[link] for each in order
            ):
                # Of the stages that serve it best, the one that serves most others too.
                others = (self.junction.rights > self.rights) @ np.isfinite(self.called_s)
                order[int(np.lexsort((others, offers))[-1])] = self.called_s[link]
        return list(order.items())

    def _carry_on(self, now_s: float) -> None:
        if not self._coming or now_s < self._until_s - EARLY_S:
            return
        gains = (rights_of(self._coming[0].state) > self.rights).any()
        if gains:
            self._clear_by_s = min(self._clear_by_s, now_s + LONGEST_CLEARING_S)
        if gains and now_s < self._clear_by_s and self._blocked():
            state, seconds = self.state.replace("y", "r"), 1.0
        else:
            state, seconds = self._coming.pop(0)
        self._sumo.trafficlight.setRedYellowGreenState(self.junction.id, state)
        self._note(state, now_s)
        self._until_s = now_s + seconds

    def _blocked(self) -> bool:
        lanes = self._sumo.lane
        return any(
            lanes.getLastStepVehicleNumber(lane) and lanes.getLastStepMeanSpeed(lane) < CLEARING_M_S
            for lane in self._clearing
        )

    def _note(self, state: str, now_s: float) -> None:
        rights = rights_of(state)
        gained = rights > self.rights
        self.green_since_s[gained], self.called_s[gained] = now_s, np.inf
        self.state, self.rights, self.stage_since_s = state, rights, now_s
