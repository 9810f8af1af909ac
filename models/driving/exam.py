"""Whether a refined policy should replace the current one: both drive the same held-out trips."""

import math
import statistics
from dataclasses import dataclass

import numpy as np

from models.driving.driver import Driver
from models.driving.guide import way_length
from models.driving.policy import Policy
from models.driving.scenes import indoors
from models.driving.sites import Site
from models.driving.trips import Outcome, Simulated, drive

YIELDING_SHARE = 0.8
FAILURE_S = 60.0
"""What a trip counts as if it ends in a contact or never ends."""
SURE_SIGMAS = 2.0
LEAST_GAIN_S = 0.05
LEAST_TRIPS = 20
EXAM_STREAM = 1
"""Sets the exam's random numbers apart from those of a training with the same seed."""


@dataclass(frozen=True)
class Score:
    outcomes: tuple[Outcome, ...]

    @property
    def trips(self) -> int:
        return len(self.outcomes)

    @property
    def arrived(self) -> int:
        """Trips that reached their end without a contact."""
        return sum(outcome.arrived for outcome in self.outcomes)

    @property
    def contact_free(self) -> int:
        """Trips without a contact, whether or not they arrived in time."""
        return sum(not outcome.touched for outcome in self.outcomes)

    @property
    def robot_caused(self) -> int:
        return sum(outcome.robot_caused for outcome in self.outcomes)

    @property
    def mean_time_s(self) -> float | None:
        """Of the trips that arrived."""
        times_s = [outcome.time_s for outcome in self.outcomes if outcome.arrived]
        return statistics.fmean(times_s) if times_s else None

    @property
    def costs_s(self) -> list[float]:
        return [outcome.time_s if outcome.arrived else FAILURE_S for outcome in self.outcomes]


def examine(policy: Policy | None, site: Site, trips: int, seed: int) -> Score:
    """The full driver with a scanner, on the routes that training leaves out, among simulated people."""
    held_out, outcomes = site.held_out(), []
    for trip in range(trips):
        for_crowd, for_scanner = np.random.default_rng([seed, trip, EXAM_STREAM]).spawn(2)
        scene = indoors(held_out, for_crowd, YIELDING_SHARE)
        most_s = min(25 + 2.5 * way_length(scene.way), FAILURE_S)
        outcomes.append(drive(Driver(policy), scene, Simulated(scene, for_crowd), most_s, for_scanner))
    return Score(tuple(outcomes))


def is_better(new: Score, old: Score) -> bool:
    """No less safe, and better trip for trip by more than chance. Both must come from one site and seed."""
    gains_s = [before - after for before, after in zip(old.costs_s, new.costs_s, strict=True)]
    is_less_safe = new.robot_caused > old.robot_caused or new.contact_free < old.contact_free
    if len(gains_s) < LEAST_TRIPS or is_less_safe or new.arrived < old.arrived:
        return False
    error_s = statistics.stdev(gains_s) / math.sqrt(len(gains_s))
    return statistics.fmean(gains_s) > max(SURE_SIGMAS * error_s, LEAST_GAIN_S)
