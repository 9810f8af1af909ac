"""A junction's own signal plan, as stages and the safe ways from one to another.

A state has SUMO's letter for each link.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from models.signals.rights import PERMITTED, PROTECTED, RED

MIN_GREEN_S = 5.0
"""Or the plan's own minimum, if that is longer."""
MAX_GREEN_S = 50.0
"""For actuated control, where the plan states none."""
LONGEST_WAIT_S = 120.0
SHORTEST_YELLOW_S = 3.0
"""For a vehicles' link whose plan shows none."""


class Phase(NamedTuple):
    state: str
    duration_s: float
    min_s: float
    max_s: float


class Stage(NamedTuple):
    """Greens that the plan shows together."""

    state: str
    phase: int
    """Where it begins in the plan."""
    planned_s: float
    min_s: float
    max_s: float
    pinned: bool
    """The plan lets other stages vary but not this one, as is usual for pedestrians."""


class Ending(NamedTuple):
    yellow_s: float
    red_s: float
    """From the yellow's end until another link may start."""


class Showing(NamedTuple):
    state: str
    seconds: float


def right_of(letter: str) -> int:
    return PROTECTED if letter == "G" else PERMITTED if letter == "g" else RED


def rights_of(state: str) -> NDArray[np.int64]:
    return np.array([right_of(letter) for letter in state])


class SignalPlan:
    def __init__(self, phases: Sequence[Phase], crossings: set[int]) -> None:
        self.stages = _stages(phases)
        links = range(len(phases[0].state))
        self._endings = [_ending(phases, link, link in crossings) for link in links]
        self._intergreens_s = _intergreens_s(phases)
        self._red_yellow_s = [
            max((phase.duration_s for phase in phases if phase.state[link] == "u"), default=0.0)
            for link in links
        ]
        self.change_s = [
            [sum(part.seconds for part in self.change(old.state, new.state)) for new in self.stages]
            for old in self.stages
        ]

    def change(self, old: str, new: str) -> list[Showing]:
        """What to show between two states. No link gains right of way until all that lose it have cleared."""
        links = range(len(old))
        ending = {
            link: self._endings[link]
            for link in links
            if right_of(new[link]) < right_of(old[link]) or old[link] in "yY"
        }
        warnings_s = {
            link: self._red_yellow_s[link] for link in links if old[link] in "ru" and right_of(new[link])
        }
        vehicles = [each for each in ending.values() if each.yellow_s]
        vehicles_s = max((each.yellow_s for each in vehicles), default=0.0)
        vehicles_s += max([0.0, *(each.red_s for each in vehicles), *warnings_s.values()])
        gaining = [link for link in links if right_of(new[link]) > right_of(old[link])] or list(links)
        # needs_s[one, other] must pass between the end of one link's green and another's gain.
        needs_s = {
            (one, other): max(vehicles_s if each.yellow_s else each.red_s, self._intergreens_s[one, other])
            for one, each in ending.items()
            for other in gaining
        }
        cleared_s = max([vehicles_s, *(each.red_s for each in ending.values())])
        gains_s = {other: max([cleared_s, *(needs_s[one, other] for one in ending)]) for other in gaining}
        starts_s = [gains_s.get(link, min(gains_s.values())) for link in links]
        # Vehicles keep their green for as long as the others are still clearing anyway.
        ends_s = {
            one: min(gains_s[other] - needs_s[one, other] for other in gaining) if each.yellow_s else 0.0
            for one, each in ending.items()
        }

        def letter(link: int, at_s: float) -> str:
            if at_s >= starts_s[link]:
                return new[link]
            if link in ending and at_s >= ends_s[link]:
                return "y" if at_s < ends_s[link] + ending[link].yellow_s else "r"
            return "u" if at_s >= starts_s[link] - warnings_s.get(link, 0.0) else old[link]

        moments_s = {0.0, *starts_s, *ends_s.values()}
        moments_s |= {ends_s[link] + each.yellow_s for link, each in ending.items()}
        moments_s |= {starts_s[link] - each for link, each in warnings_s.items()}
        return [
            Showing("".join(letter(link, start_s) for link in links), end_s - start_s)
            for start_s, end_s in pairwise(sorted(moments_s))
        ]


def _stages(phases: Sequence[Phase]) -> tuple[Stage, ...]:
    # SUMO reports a phase's duration as its limits when it has none.
    has_limits = any(phase.min_s < phase.max_s for phase in phases)
    found = []
    for state, run in groupby(enumerate(phases), key=lambda each: each[1].state):
        if set(state) & set("yYu") or not any(map(right_of, state)):
            continue
        indices, parts = zip(*run, strict=True)
        planned_s = sum(part.duration_s for part in parts)
        min_s, max_s = MIN_GREEN_S, max(planned_s, MAX_GREEN_S)
        if has_limits:
            min_s, max_s = sum(part.min_s for part in parts), sum(part.max_s for part in parts)
        found.append(Stage(state, indices[0], planned_s, max(min_s, MIN_GREEN_S), max_s, min_s == max_s))
    # Of a state that the plan shows twice, the showing with the longer minimum counts.
    stages = {stage.state: stage for stage in sorted(found, key=lambda each: (each.min_s, each.planned_s))}
    needed = [stage for state, stage in stages.items() if not any(_outdoes(other, state) for other in stages)]
    return tuple(sorted(needed, key=lambda each: each.phase))


def _outdoes(one: str, other: str) -> bool:
    """Then `other` is only a step on the way, such as the time for a crossing to clear."""
    return one != other and all(
        mine == theirs or right_of(mine) > right_of(theirs) for mine, theirs in zip(one, other, strict=True)
    )


def _green_ends(phases: Sequence[Phase], link: int) -> list[list[Phase]]:
    """For each time that a link's green ends, a whole cycle from its last green phase on."""
    return [
        [*phases[index:], *phases[: index + 1]]
        for index, (phase, following) in enumerate(pairwise([*phases, phases[0]]))
        if right_of(phase.state[link]) and not right_of(following.state[link])
    ]


def _intergreens_s(phases: Sequence[Phase]) -> dict[tuple[int, int], float]:
    """From one link's end to the start of a rival: one that is never green with it."""
    links = range(len(phases[0].state))
    found: dict[tuple[int, int], float] = defaultdict(float)
    for link in links:
        friends = {
            other
            for each in phases
            if right_of(each.state[link])
            for other in links
            if right_of(each.state[other])
        }
        for cycle in _green_ends(phases, link):
            since_s, first_gain_s = 0.0, math.inf
            for last, now in pairwise(cycle):
                if since_s >= first_gain_s + MIN_GREEN_S:
                    break  # a whole green has passed, so what follows is another change
                for other in links:
                    if right_of(now.state[other]) > right_of(last.state[other]):
                        first_gain_s = min(first_gain_s, since_s)
                        if other not in friends:
                            found[link, other] = min(since_s, found.get((link, other), math.inf))
                since_s += now.duration_s
    return found


def _ending(phases: Sequence[Phase], link: int, is_crossing: bool) -> Ending:
    """The longest yellow and all-red that the plan ever gives a link."""
    endings = [_ending_after(cycle, link, is_crossing) for cycle in _green_ends(phases, link)]
    yellow_s = max((each.yellow_s for each in endings), default=0.0)
    red_s = max((each.red_s for each in endings), default=0.0)
    return Ending(yellow_s if is_crossing else yellow_s or SHORTEST_YELLOW_S, red_s)


def _ending_after(phases: Sequence[Phase], link: int, is_crossing: bool) -> Ending:
    yellow_s = red_s = 0.0
    for last, now in pairwise(phases):
        gains = any(right_of(new) > right_of(old) for old, new in zip(last.state, now.state, strict=True))
        if now.state[link] in "yY":
            yellow_s += now.duration_s
        elif gains and (red_s or not is_crossing):
            break
        elif "y" in now.state.lower() and not is_crossing:
            red_s = 0.0  # the wait so far was for other links' greens, and no all-red
        else:
            red_s += now.duration_s
    return Ending(yellow_s, red_s)
