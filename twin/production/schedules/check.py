"""The validator of a shop's schedule. It works from the shop itself, and shares nothing with a solver."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

from twin.production.calendar import working_spans
from twin.production.schedules.plan import Operation, Schedule
from twin.production.shop import Shop
from twin.production.standing import LotToMake, Standing, lots_to_make
from twin.units import HOUR_S

SLACK_S = 0.002
"""Schedules are made in whole milliseconds."""

Lots = dict[tuple[str, int], LotToMake]


def violations(
    shop: Shop, standing: Standing, carrying_s: NDArray[np.float64], schedule: Schedule
) -> list[str]:
    """What is wrong with it, in words. Nothing, if it is valid."""
    lots = {(lot.order.name, lot.number): lot for lot in lots_to_make(shop, standing)}
    if faults := list(_misfits(lots, schedule)):
        return faults
    faults += _too_early(shop, lots, carrying_s, schedule)
    faults += _overfull(shop, lots, schedule)
    queues = defaultdict(list)
    for operation in sorted(schedule.operations, key=lambda each: (each.start_s, each.end_s)):
        queues[operation.machine].append(operation)
    end_s = max((each.end_s for each in schedule.operations), default=standing.now_s)
    energy_kwh = 0.0
    for machine in shop.machines:
        timesheet, queue = _Timesheet(shop, standing, machine.name, end_s), queues[machine.name]
        faults += _machine_faults(lots, standing.set_up_for.get(machine.name), timesheet, queue)
        running_s = sum(_times_s(lots, each)[1] for each in queue)
        idle_s = timesheet.worked_s(end_s) - running_s
        energy_kwh += (running_s * machine.running_kw + idle_s * machine.idle_kw) / HOUR_S
    return faults + list(_wrong_figures(shop, schedule, end_s - standing.now_s, energy_kwh))


class _Timesheet:
    """A machine's working time since now."""

    def __init__(self, shop: Shop, standing: Standing, machine: str, until_s: float) -> None:
        since_s = max(standing.now_s, standing.down_until_s.get(machine, standing.now_s))
        spans = working_spans(shop, machine, since_s, until_s + 1) if since_s <= until_s else []
        self.starts_s = [start_s for start_s, _ in spans]
        self.totals_s = list(accumulate((end_s - start_s for start_s, end_s in spans), initial=0.0))

    def worked_s(self, until_s: float) -> float:
        begun = bisect_right(self.starts_s, until_s)
        if not begun:
            return 0.0
        return min(self.totals_s[begun], self.totals_s[begun - 1] + until_s - self.starts_s[begun - 1])

    def works_around(self, moment_s: float) -> bool:
        return self.worked_s(moment_s + SLACK_S) > self.worked_s(moment_s - SLACK_S)


def _named(operation: Operation) -> str:
    return f"Step {operation.step + 1} of lot {operation.lot} of {operation.order}"


def _is_running(lot: LotToMake, operation: Operation) -> bool:
    return lot.left_s is not None and operation.step == lot.step


def _times_s(lots: Lots, operation: Operation) -> tuple[float, float]:
    """Its set-up, should it need one, and its work."""
    lot = lots[operation.order, operation.lot]
    if _is_running(lot, operation):
        return 0.0, max(0.0, lot.left_s or 0.0)
    way = next(way for way in lot.product.steps[operation.step].ways if way.machine == operation.machine)
    return way.setup_s, way.cycle_s * lot.parts


def _misfits(lots: Lots, schedule: Schedule) -> Iterator[str]:
    wanted = {(*key, step) for key, lot in lots.items() for step in range(lot.step, len(lot.product.steps))}
    given = Counter((each.order, each.lot, each.step) for each in schedule.operations)
    for order, number, step in sorted(wanted - given.keys()):
        yield f"Step {step + 1} of lot {number} of {order} is missing."
    for each in schedule.operations:
        if (key := (each.order, each.lot, each.step)) not in wanted or given[key] > 1:
            yield f"{_named(each)} is one too many."
            continue
        lot = lots[each.order, each.lot]
        able = (
            [lot.at] if _is_running(lot, each) else [way.machine for way in lot.product.steps[each.step].ways]
        )
        if each.machine not in able:
            yield f"{_named(each)} cannot be done on {each.machine}."
        if each.parts != lot.parts:
            yield f"{_named(each)} has the wrong number of parts."


def _too_early(shop: Shop, lots: Lots, carrying_s: NDArray[np.float64], schedule: Schedule) -> Iterator[str]:
    row = {machine.name: at for at, machine in enumerate(shop.machines)}
    left = {key: (lot.at, lot.ready_s) for key, lot in lots.items()}
    for each in sorted(schedule.operations, key=lambda each: each.step):
        source, there_s = left[each.order, each.lot]
        if source is not None and source != each.machine:
            there_s += shop.handling_s + carrying_s[row[source], row[each.machine]] + shop.handling_s
        if each.start_s < there_s - SLACK_S:
            yield f"{_named(each)} starts before the lot is there."
        left[each.order, each.lot] = each.machine, _leaves_s(each)


def _leaves_s(operation: Operation) -> float:
    return operation.end_s + max(0.0, operation.blocked_s)


def _overfull(shop: Shop, lots: Lots, schedule: Schedule) -> Iterator[str]:
    """A lot holds a place from when it leaves its last machine, or is started, until it leaves this one."""
    changes = defaultdict[str, list[tuple[float, int]]](list)
    left_s: dict[tuple[str, int], float] = {}
    for each in sorted(schedule.operations, key=lambda each: each.step):
        if lots[key := (each.order, each.lot)].at is None:
            changes[each.machine] += [(left_s.get(key, each.start_s) + SLACK_S, 1), (_leaves_s(each), -1)]
            left_s[key] = _leaves_s(each)
    for machine in shop.machines:
        waiting = max(accumulate((change for _, change in sorted(changes[machine.name])), initial=0)) - 1
        if machine.buffer is not None and waiting > machine.buffer:
            yield f"The buffer of {machine.name} holds {machine.buffer}, and {waiting} would wait there."


def _machine_faults(
    lots: Lots, set_up_for: tuple[str, int] | None, timesheet: _Timesheet, queue: list[Operation]
) -> Iterator[str]:
    free_s, running_done_s = -np.inf, 0.0
    for each in queue:
        lot, (setup_s, work_s) = lots[each.order, each.lot], _times_s(lots, each)
        if set_up_for == (lot.product.name, each.step):
            setup_s = 0.0
        if each.start_s < free_s - SLACK_S:
            yield f"{_named(each)} overlaps other work on {each.machine}."
        if abs(each.setup_s - setup_s) > SLACK_S:
            yield f"{_named(each)} needs a set-up of {setup_s:g} s."
        if not (timesheet.works_around(each.start_s) and timesheet.works_around(each.end_s)):
            yield f"{_named(each)} starts or ends while {each.machine} does not work."
        if (
            abs(timesheet.worked_s(each.end_s) - timesheet.worked_s(each.start_s) - setup_s - work_s)
            > SLACK_S
        ):
            yield f"{_named(each)} needs {setup_s + work_s:g} s of working time."
        if _is_running(lot, each):
            if timesheet.worked_s(each.start_s) > running_done_s + SLACK_S:
                yield f"{_named(each)} is already running, and is interrupted."
            running_done_s += work_s
        free_s, set_up_for = max(free_s, _leaves_s(each)), (lot.product.name, each.step)


def _wrong_figures(shop: Shop, schedule: Schedule, makespan_s: float, energy_kwh: float) -> Iterator[str]:
    ends_s = {each.order: each.end_s for each in sorted(schedule.operations, key=lambda each: each.end_s)}
    lateness_s = sum(
        max(0.0, ends_s[order.name] - order.due_s)
        for order in shop.orders
        if order.due_s is not None and order.name in ends_s
    )
    slack_s = SLACK_S * len(schedule.operations)
    power_kw = sum(machine.running_kw + machine.idle_kw for machine in shop.machines)
    for name, stated, true, slack in (
        ("makespan", schedule.makespan_s, makespan_s, SLACK_S),
        ("lateness", schedule.lateness_s, lateness_s, slack_s),
        ("energy", schedule.energy_kwh, energy_kwh, slack_s * power_kw / HOUR_S),
    ):
        if abs(stated - true) > slack:
            yield f"The {name} is {true:g}, not {stated:g}."
    if schedule.bound > schedule.value:
        yield "The bound is above the schedule's own value."
    if schedule.status == "optimal" and schedule.bound < schedule.value * (1 - 1e-9):
        yield "It is called optimal, but does not meet its bound."
