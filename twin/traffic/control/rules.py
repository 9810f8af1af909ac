"""The classical controllers. Each junction has a rule of its own."""

from abc import abstractmethod
from typing import NamedTuple, Protocol

import numpy as np

from models.signals.rights import PROTECTED, RED
from twin.traffic.control.lights import Lights
from twin.traffic.control.sight import AT_THE_LINE_M, Sight
from twin.traffic.sumo import Sumo

GAP_S = 3.0
MOVING_M_S = 1.0
PRESSURE_REACH_M = 100.0
PERMITTED_SHARE = 0.9
"""Of its pressure, for a link that must give way."""
GREEN_FOR_EACH_CHANGE = 2.0
"""Max-pressure holds a green for this many times as long as a change takes."""


class Wish(NamedTuple):
    stage: int
    speed_share: float = 1.0
    """Of the legal limit, on the lanes that the stage leaves at red."""


class Rule(Protocol):
    def watch(self, sight: Sight, now_s: float) -> None:
        """Called every second."""
        return

    @abstractmethod
    def wish(self, sight: Sight, stage: int, now_s: float) -> Wish:
        """Called every second in which `stage`, which shows, may end."""


class Actuated(Rule):
    """The plan's order, without the stages that nobody calls. A green ends at a gap, or at its maximum."""

    def __init__(self, lights: Lights) -> None:
        self._lights, self._rights = lights, lights.junction.rights

    def wish(self, sight: Sight, stage: int, now_s: float) -> Wish:
        stages, shown = self._lights.junction.plan.stages, self._rights[stage, sight.link]
        near = sight.distance_m < AT_THE_LINE_M
        arriving = (sight.distance_m < GAP_S * sight.speed_m_s) | (near & (sight.speed_m_s > MOVING_M_S))
        # A link that is green in every stage says nothing about this one.
        matters = shown > self._rights.min(axis=0)[sight.link]
        if (arriving & matters).any() and now_s - self._lights.stage_since_s < stages[stage].max_s:
            return Wish(stage)
        calling = near & ((shown == RED) | (sight.stood_s > 0))
        helped = [
            (int(other), links)
            for other in np.roll(np.arange(len(stages)), -stage)[1:]
            if (links := set(sight.link[calling & (self._rights[other, sight.link] > shown)].tolist()))
        ]
        # A stage is skipped, too, if the one after it would serve the same callers and more.
        while len(helped) > 1 and helped[0][1] < helped[1][1]:
            del helped[0]
        return Wish(helped[0][0] if helped else stage)


class MaxPressure(Rule):
    """Varaiya, Max pressure control of a network of signalized intersections (2013).

    A link's pressure is the vehicles near it, less those that stand on the lane it leads to.
    """

    def __init__(self, sumo: Sumo, lights: Lights) -> None:
        self._sumo, self._lights = sumo, lights
        rights = lights.junction.rights
        self._shares = np.where(rights == PROTECTED, 1.0, PERMITTED_SHARE) * (rights > RED)

    def wish(self, sight: Sight, stage: int, now_s: float) -> Wish:
        if now_s - self._lights.stage_since_s < GREEN_FOR_EACH_CHANGE * max(
            self._lights.junction.plan.change_s[stage]
        ):
            return Wish(stage)
        exits = self._lights.junction.exits
        pressure = np.bincount(sight.link[sight.distance_m < PRESSURE_REACH_M], minlength=len(exits))
        for link in np.flatnonzero(pressure):
            pressure[link] = max(0, pressure[link] - self._sumo.lane.getLastStepHaltingNumber(exits[link]))
        of_stages = self._shares @ pressure
        of_stages[stage] += 1e-6  # a tie changes nothing
        return Wish(int(of_stages.argmax()))
