"""What comes of a what-if. Every figure here is simulated."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from twin.intervals import Interval
from twin.production.shop import Part
from twin.production.what_if.changes import Change
from twin.production.what_if.trial import Trial
from twin.units import HOUR_S

Measure = Literal[
    "good_per_hour",
    "good_parts",
    "on_time_share",
    "flow_time_s",
    "lead_time_s",
    "work_in_progress",
    "kwh_per_good_part",
    "scrap_share",
    "robot_wait_s",
    "repair_s",
]
Verdict = Literal["better", "worse", "within the noise", "unknown"]
State = Literal["busy", "setup", "blocked", "starved", "down"]
LEAST_CHANGE = 0.01
"""Of the baseline. Shared random numbers can prove changes that are too small to act on."""


class Meaning(NamedTuple):
    title: str
    unit: str
    scale: float
    """From the measure's own unit into the one that is shown."""
    more_is_better: bool = False


MEANINGS: dict[Measure, Meaning] = {
    "good_per_hour": Meaning("Throughput", "parts/h", 1, more_is_better=True),
    "good_parts": Meaning("Good parts", "parts", 1, more_is_better=True),
    "on_time_share": Meaning("Orders on time", "%", 100, more_is_better=True),
    "flow_time_s": Meaning("Release to finish", "h", 1 / HOUR_S),
    "lead_time_s": Meaning("Lead time", "h", 1 / HOUR_S),
    "work_in_progress": Meaning("Work in progress", "parts", 1),
    "kwh_per_good_part": Meaning("Energy for a good part", "kWh", 1),
    "scrap_share": Meaning("Scrap", "%", 100),
    "robot_wait_s": Meaning("Wait for a robot", "s", 1),
    "repair_s": Meaning("Time under repair", "h", 1 / HOUR_S),
}


class Outcome(NamedTuple):
    """One run, which ends with the period or when the last lot leaves."""

    measures: dict[Measure, float | None]
    """None where there is nothing to measure, such as energy for a part when none was made."""
    machines: dict[str, dict[State, float]]
    """Shares of the shifts."""
    robots: dict[State, float]
    work_s: dict[str, Sequence[float]]
    """The start and end of each machine's spells of work, in turn and in its own working time."""
    late_orders: tuple[str, ...] = ()


class Difference(Part):
    baseline: Interval | None
    changed: Interval | None
    change: Interval | None
    """Paired run by run."""
    verdict: Verdict

    @property
    def matters(self) -> bool:
        if not (self.change and self.baseline):
            return False
        return abs(self.change.mean) >= LEAST_CHANGE * self.baseline.mean


class TimeUse(Part):
    """Mean shares of the shifts."""

    machines: dict[str, dict[State, float]]
    robots: dict[State, float]


class Comparison(Part):
    runs: int
    measures: dict[Measure, Difference]
    baseline: TimeUse
    changed: TimeUse


class WhatIf(Part):
    simulated: Literal[True] = True
    start_s: float
    trial: Trial
    changes: tuple[Change, ...]
    words: tuple[str, ...]
    """A line for each change."""
    comparison: Comparison


class Suggestion(Part):
    change: Change
    words: str
    reason: str
    """What in the baseline led to it."""
    measure: Measure
    gain: Interval
    """In that measure's unit, and above zero. From runs that had no part in choosing it."""
    gain_share: float | None
    """Of the baseline, unless that is zero."""
    comparison: Comparison
    """Of those same runs. It also shows what the change costs."""


class Advice(Part):
    tried: tuple[str, ...]
    suggestions: tuple[Suggestion, ...]
    notes: tuple[str, ...] = ()
    """What could not be tried, and why."""
