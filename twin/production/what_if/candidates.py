"""Changes that are worth simulating, going by where the baseline loses its time."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from statistics import fmean, median
from typing import NamedTuple

import numpy as np

from models.locating.readings import Floats
from twin.production.kpis.steps import from_spans
from twin.production.shop import Maintenance
from twin.production.what_if.changes import (
    AddMachine,
    AddRobots,
    Change,
    MoveMaintenance,
    PutAhead,
    Service,
    clock,
)
from twin.production.what_if.comparing import time_use
from twin.production.what_if.results import Outcome
from twin.production.what_if.workload import Workload

MOST_MACHINES = 3
MOST_STOPS = 3
MOST_ORDERS = 3
LIKELY = 0.1
"""The chance from which a failure or a late order is worth acting on."""
TOO_LATE = 0.2
"""The highest chance that a machine fails before the service that is suggested for it."""
NOTICE_S = 900
"""That people need before a service."""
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

    yield from _services(load, baseline)
    yield from _late_orders(load, baseline)


def untried(load: Workload) -> Iterator[str]:
    for name in _failing(load):
        if not load.shop.machine_named[name].mttr_s:
            yield f"{name} is forecast to fail, but has no MTTR to weigh a service against. Give it one."
        elif not _service_starts_s(load, name).size:
            yield f"{name} may fail before a service can start. {load.failures[name].words}. See to it now."


def _failing(load: Workload) -> list[str]:
    """The machines that may well fail in the period, before any maintenance. The soonest comes first."""
    by_s = {
        name: failure.moment_s(LIKELY)
        for name, failure in load.failures.items()
        if name in load.shop.machine_named
    }
    return sorted((n for n in by_s if by_s[n] < min(load.end_s, load.serviced_s(n))), key=by_s.__getitem__)


def _services(load: Workload, baseline: Sequence[Outcome]) -> Iterator[Candidate]:
    """In the first of the gaps that lose least: the work displaced, and the repair that may come sooner."""
    for name in [each for each in _failing(load) if load.shop.machine_named[each].mttr_s][:MOST_MACHINES]:
        failure, mttr_s = load.failures[name], load.shop.machine_named[name].mttr_s
        starts_s, length_s = _service_starts_s(load, name), _service_s(load, name)
        if starts_s.size:
            displaced_s = _displaced_s(load, baseline, name, starts_s, length_s)
            too_late = np.interp(starts_s, failure.moments_s, failure.chances)
            at = _least(displaced_s + too_late * mttr_s, starts_s, starts_s[0])
            gap = _gap_words(load, name, starts_s[at], length_s, displaced_s[at])
            sooner = f" The chance that it fails sooner is {too_late[at]:.0%}." * bool(too_late[at] >= LIKELY)
            yield Candidate(
                Service(machine=name, start_s=starts_s[at], length_s=length_s),
                f"{failure.words}, by its sensors. {gap or 'No shift runs at that time.'}{sooner}",
            )


def _service_s(load: Workload, machine: str) -> float:
    usual_s = [each.end_s - each.start_s for each in load.shop.maintenance if each.machine == machine]
    return 60 * math.ceil(median(usual_s or [load.shop.machine_named[machine].mttr_s]) / 60)


def _service_starts_s(load: Workload, machine: str) -> Floats:
    starts_s = _free_starts_s(load, machine, _service_s(load, machine), load.standing.now_s + NOTICE_S)
    return starts_s[starts_s <= load.failures[machine].moment_s(TOO_LATE)]


def _late_orders(load: Workload, baseline: Sequence[Outcome]) -> Iterator[Candidate]:
    """Those that are due soonest, of the ones that are not overdue already."""
    late = Counter(name for outcome in baseline for name in outcome.late_orders)
    savable = [
        (order.due_s, order.name)
        for order in load.shop.orders
        if order.due_s and order.due_s > load.standing.now_s and late[order.name] >= LIKELY * len(baseline)
    ]
    for due_s, name in sorted(savable)[:MOST_ORDERS]:
        reason = f"It is due on {clock(load.shop, due_s)}, and late in {late[name]} of {len(baseline)} runs."
        yield Candidate(PutAhead(order=name), reason)


def _into_a_gap(load: Workload, baseline: Sequence[Outcome], stop: Maintenance) -> Iterator[Candidate]:
    length_s = stop.end_s - stop.start_s
    starts_s = _free_starts_s(load, stop.machine, length_s, load.standing.now_s)
    if starts_s.size:
        displaced_s = _displaced_s(load, baseline, stop.machine, starts_s, length_s)
        at = _least(displaced_s, starts_s, stop.start_s)
        yield Candidate(
            MoveMaintenance(machine=stop.machine, from_s=stop.start_s, to_s=starts_s[at]),
            _gap_words(load, stop.machine, starts_s[at], length_s, displaced_s[at])
            or "It is planned in a shift, and no shift runs at the new time.",
        )


def _free_starts_s(load: Workload, machine: str, length_s: float, since_s: float) -> Floats:
    """Of a stop that meets no other. It stays inside the period, or it would only vanish from it."""
    first_s = np.ceil(since_s / GAPS_EVERY_S) * GAPS_EVERY_S
    starts_s: Floats = np.arange(first_s, load.end_s - length_s + 1, GAPS_EVERY_S)
    for other in load.shop.maintenance:
        if other.machine == machine:
            starts_s = starts_s[(starts_s + length_s <= other.start_s) | (starts_s >= other.end_s)]
    return starts_s


def _displaced_s(
    load: Workload, baseline: Sequence[Outcome], machine: str, starts_s: Floats, length_s: float
) -> Floats:
    """For each start, the work that the machine did on average during such a stop."""
    table = load.timetables[list(load.shop.machine_named).index(machine)]
    windows_s = table.is_working.integral(np.c_[starts_s, starts_s + length_s])
    spells = (from_spans(np.reshape(each.work_s[machine], (-1, 2)).tolist()) for each in baseline)
    return np.asarray(np.mean([each.within(windows_s) for each in spells], axis=0))


def _least(lost_s: Floats, starts_s: Floats, near_s: float) -> int:
    equal = np.flatnonzero(lost_s <= lost_s.min() + AS_GOOD_S)
    return int(equal[np.abs(starts_s[equal] - near_s).argmin()])


def _gap_words(load: Workload, machine: str, start_s: float, length_s: float, work_s: float) -> str | None:
    """None if no shift runs then."""
    if load.shifts.worked_s(start_s) == load.shifts.worked_s(start_s + length_s):
        return None
    return f"{machine} has {work_s / 60:.0f} min of work in those {length_s / 60:.0f} min."
