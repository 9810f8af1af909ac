"""A junction's own signal plan, as stages and the safe ways from one to another.

A state has SUMO's letter for each link.
"""

from collections.abc import Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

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


class SignalPlan:
    def __init__(self, phases: Sequence[Phase], crossings: set[int]) -> None:
        self.stages = _stages(phases)
        links = range(len(phases[0].state))
        self._endings = [_ending(phases, link, link in crossings) for link in links]
        self._red_yellow_s = [
            max((phase.duration_s for phase in phases if phase.state[link] == "u"), default=0.0)
            for link in links
        ]
        self.change_s = [
            [sum(part.seconds for part in self.change(old.state, new.state)) for new in self.stages]
            for old in self.stages
        ]

    def change(self, old: str, new: str) -> list[Showing]:
        """What to show between two states.

        Links that lose right of way all end at once. Others gain it only when the last has cleared.
        """
        pairs = list(enumerate(zip(old, new, strict=True)))
        ending = {
            link: self._endings[link]
            for link, (was, becomes) in pairs
            if right_of(becomes) < right_of(was) or was in "yY"
        }
        warnings_s = {
            link: self._red_yellow_s[link]
            for link, (was, becomes) in pairs
            if was in "ru" and right_of(becomes)
        }
        yellow_s = max((each.yellow_s for each in ending.values()), default=0.0)
        cleared_s = [each.red_s + (yellow_s if each.yellow_s else 0.0) for each in ending.values()]
        total_s = max([yellow_s + max(warnings_s.values(), default=0.0), *cleared_s])

        def letter(link: int, at_s: float) -> str:
            if link in ending:
                return "y" if at_s < ending[link].yellow_s else "r"
            return "u" if at_s >= total_s - warnings_s.get(link, 0.0) else old[link]

        moments_s = {0.0, total_s, *(each.yellow_s for each in ending.values())}
        moments_s |= {total_s - each for each in warnings_s.values()}
        return [
            Showing("".join(letter(link, start_s) for link, _ in pairs), end_s - start_s)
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


def _ending(phases: Sequence[Phase], link: int, is_crossing: bool) -> Ending:
    """The longest yellow and all-red that the plan ever gives a link."""
    endings = [
        _ending_after([*phases[index:], *phases[: index + 1]], link, is_crossing)
        for index, (phase, following) in enumerate(pairwise([*phases, phases[0]]))
        if right_of(phase.state[link]) and not right_of(following.state[link])
    ]
    yellow_s = max((each.yellow_s for each in endings), default=0.0)
    red_s = max((each.red_s for each in endings), default=0.0)
    return Ending(yellow_s if is_crossing else yellow_s or SHORTEST_YELLOW_S, red_s)


def _ending_after(phases: Sequence[Phase], link: int, is_crossing: bool) -> Ending:
    """The first phase is the link's last green one."""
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
