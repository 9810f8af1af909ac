"""Changes that are worth simulating, going by where the baseline loses its time."""

from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import NamedTuple

import numpy as np

from twin.production.shop import Maintenance
from twin.production.what_if.changes import AddMachine, AddRobots, Change, MoveMaintenance
from twin.production.what_if.comparing import time_use
from twin.production.what_if.results import Outcome
from twin.production.what_if.workload import Workload

MOST_MACHINES = 3
MOST_STOPS = 3
GAPS_EVERY_S = 900
AS_GOOD_S = 60
"""Gaps that displace this little more work than the best count as equal, and the nearest is taken."""


class Candidate(NamedTuple):
    change: Change
    reason: str


def candidates(load: Workload, baseline: Sequence[Outcome]) -> Iterator[Candidate]:
    use = time_use(baseline)
    active = {
        name: shares["busy"] + shares["setup"] + shares["down"]
        for name, shares in use.machines.items()
        if shares["busy"]
    }
    for name in sorted(active, key=active.__getitem__, reverse=True)[:MOST_MACHINES]:
        reason = f"{name} is working, being set up or down for {active[name]:.0%} of the shifts."
        yield Candidate(AddMachine(like=name), reason)

    if (wait_s := fmean(each.measures["robot_wait_s"] or 0.0 for each in baseline)) > 0:
        busy = use.robots["busy"]
        reason = f"A lot waits {wait_s:,.0f} s for a robot, and robots are busy for {busy:.0%} of the shifts."
        yield Candidate(AddRobots(), reason)

    def lost_s(stop: Maintenance) -> float:
        in_shifts_s = load.shifts.worked_s(stop.end_s) - load.shifts.worked_s(stop.start_s)
        return in_shifts_s * use.machines[stop.machine]["busy"]

    coming = [
        stop
        for stop in load.shop.maintenance
        if load.standing.now_s <= stop.start_s and stop.end_s <= load.end_s and lost_s(stop) > 0
    ]
    for stop in sorted(coming, key=lost_s, reverse=True)[:MOST_STOPS]:
        yield from _into_a_gap(load, baseline, stop)


def _into_a_gap(load: Workload, baseline: Sequence[Outcome], stop: Maintenance) -> Iterator[Candidate]:
    """Where the machine had the least work. It stays inside the period, or it would only vanish from it."""
    length_s = stop.end_s - stop.start_s
    first_s = np.ceil(load.standing.now_s / GAPS_EVERY_S) * GAPS_EVERY_S
    starts_s = np.arange(first_s, load.end_s - length_s + 1, GAPS_EVERY_S)
    for other in load.shop.maintenance:
        if other.machine == stop.machine:
            starts_s = starts_s[(starts_s + length_s <= other.start_s) | (starts_s >= other.end_s)]
    if not starts_s.size:
        return
    table = load.timetables[list(load.shop.machine_named).index(stop.machine)]
    edges_s = np.array([[table.worked_s(each), table.worked_s(each + length_s)] for each in starts_s])
    displaced_s = np.zeros(len(starts_s))
    for outcome in baseline:
        spells_s = np.r_[0.0, 0.0, outcome.work_s[stop.machine]].reshape(-1, 2)
        by_end_s = np.cumsum(np.diff(spells_s))
        by_edge_s = np.c_[by_end_s - np.diff(spells_s)[:, 0], by_end_s]
        displaced_s += np.diff(np.interp(edges_s, spells_s.ravel(), by_edge_s.ravel()))[:, 0] / len(baseline)
    equal = np.flatnonzero(displaced_s <= displaced_s.min() + AS_GOOD_S)
    best = equal[np.abs(starts_s[equal] - stop.start_s).argmin()]
    if edges_s[best, 0] == edges_s[best, 1]:
        reason = "It is planned in a shift, and no shift runs at the new time."
    else:
        reason = (
            f"{stop.machine} has {displaced_s[best] / 60:.0f} min of work in those {length_s / 60:.0f} min."
        )
    yield Candidate(MoveMaintenance(machine=stop.machine, from_s=stop.start_s, to_s=starts_s[best]), reason)
