"""A changed shop beside the shop as it is, on the same random numbers."""

from collections.abc import Sequence
from statistics import fmean
from typing import TYPE_CHECKING

from twin.errors import InputError
from twin.intervals import Interval, interval
from twin.jobs.jobs import Progress
from twin.production.shop import Shop
from twin.production.standing import Standing
from twin.production.what_if.changes import (
    Change,
    MoveMachine,
    MoveMaintenance,
    PutAhead,
    Service,
    TakeDown,
    clock,
)
from twin.production.what_if.partner import Partner
from twin.production.what_if.results import (
    MEANINGS,
    Comparison,
    Difference,
    Measure,
    Outcome,
    State,
    TimeUse,
    Verdict,
    WhatIf,
)
from twin.production.what_if.simulation import simulate
from twin.production.what_if.trial import Trial
from twin.production.what_if.workload import Workload, workload

if TYPE_CHECKING:
    from twin.production.what_if.workload import Ways

ROUNDING = 1e-7
"""A difference below this share of the figure comes from arithmetic, and not from the change."""


def what_if(
    shop: Shop,
    standing: Standing,
    routes: "Ways",
    changes: Sequence[Change],
    trial: Trial,
    progress: Progress,
    partner: Partner | None = None,
) -> WhatIf:
    """The changes are made together, in order. With none, both sides are the baseline."""
    loads = [baseline_load(shop, standing, routes, trial)]
    words = []
    for change in changes:
        require_in_period(change, loads[0])
        words.append(change.words(shop))
        shop = change.apply(shop)
    is_carrying = sum(machine.position is not None for machine in shop.machines) > 1
    if not is_carrying and any(isinstance(change, MoveMachine) for change in changes):
        raise InputError(
            "Moving a machine changes nothing until the others have positions. Give them x and y."
        )
    if changes:
        loads.append(changed_load(shop, standing, routes, changes, trial))
    sides = replicate(loads, range(trial.runs), progress, partner)
    return WhatIf(
        start_s=standing.now_s,
        trial=trial,
        changes=tuple(changes),
        words=tuple(words),
        comparison=compare(sides[0], sides[-1]),
    )


def require_in_period(change: Change, load: Workload) -> None:
    """A stop that is never simulated would seem to cost nothing."""
    start_s, end_s = load.standing.now_s, load.end_s
    period = f"the simulated period, from {clock(load.shop, start_s)} to {clock(load.shop, end_s)}"
    if isinstance(change, MoveMaintenance) and not start_s <= change.to_s < end_s:
        raise InputError(f"Maintenance cannot move outside {period}.")
    if isinstance(change, Service) and not start_s - change.length_s < change.start_s < end_s:
        raise InputError(f"{change.words(load.shop)}: that is outside {period}.")
    if isinstance(change, TakeDown) and (change.end_s <= start_s or change.start_s >= end_s):
        raise InputError(f"{change.words(load.shop)}: that is outside {period}.")


def baseline_load(shop: Shop, standing: Standing, routes: "Ways", trial: Trial) -> Workload:
    load = workload(shop, standing, routes, trial)
    period = f"from {clock(shop, standing.now_s)} to {clock(shop, load.end_s)}"
    if not any(job.lot.ready_s < load.end_s for job in load.jobs):
        raise InputError(f"No order is open {period}. Add orders, or choose another start.")
    if not load.shifts.total_s:
        raise InputError(f"There is no shift {period}. Simulate more days, or choose another start.")
    return load


def changed_load(
    changed: Shop, standing: Standing, routes: "Ways", changes: Sequence[Change], trial: Trial
) -> Workload:
    """Of a shop to which the changes have been applied."""
    still_ordered = {order.name for order in changed.orders}
    lots = tuple(lot for lot in standing.lots if lot.order in still_ordered)
    ahead = {change.order for change in changes if isinstance(change, PutAhead)}
    return workload(changed, standing.model_copy(update={"lots": lots}), routes, trial, ahead=ahead)


def replicate(
    loads: Sequence[Workload], runs: range, progress: Progress, partner: Partner | None = None
) -> list[list[Outcome]]:
    """For each workload, the outcome of each run. They are the same with a partner and without."""
    own = runs[: (len(runs) + 1) // 2] if partner else runs
    if partner:
        partner.begin(loads, runs[len(own) :])
    outcomes: list[list[Outcome]] = [[] for _ in loads]
    for done, run in enumerate(own):
        progress(done / len(own), f"Run {done * len(runs) // len(own) + 1} of {len(runs)}")
        for found, load in zip(outcomes, loads, strict=True):
            found.append(simulate(load, run))
    if partner:
        return [first + rest for first, rest in zip(outcomes, partner.outcomes(), strict=True)]
    return outcomes


def compare(baseline: Sequence[Outcome], changed: Sequence[Outcome]) -> Comparison:
    """Both are of the same runs, in the same order."""
    return Comparison(
        runs=len(baseline),
        measures={measure: _difference(measure, baseline, changed) for measure in MEANINGS},
        baseline=time_use(baseline),
        changed=time_use(changed),
    )


def time_use(outcomes: Sequence[Outcome]) -> TimeUse:
    def mean(shares: Sequence[dict[State, float]]) -> dict[State, float]:
        return {state: fmean(each[state] for each in shares) for state in shares[0]}

    return TimeUse(
        machines={name: mean([each.machines[name] for each in outcomes]) for name in outcomes[0].machines},
        robots=mean([each.robots for each in outcomes]),
    )


def _difference(measure: Measure, baseline: Sequence[Outcome], changed: Sequence[Outcome]) -> Difference:
    before, after = ([each.measures[measure] for each in side] for side in (baseline, changed))
    own = _known(before)
    change = _known([None if a is None or b is None else b - a for a, b in zip(before, after, strict=True)])
    verdict: Verdict = "unknown"
    if own and change:
        least = ROUNDING * abs(own.mean)
        if change.low <= least and change.high >= -least:
            verdict = "within the noise"
        else:
            verdict = "better" if (change.mean > 0) == MEANINGS[measure].more_is_better else "worse"
    return Difference(baseline=own, changed=_known(after), change=change, verdict=verdict)


def _known(values: Sequence[float | None]) -> Interval | None:
    """Only if every run has a figure: those that have none are no random sample."""
    known = [value for value in values if value is not None]
    return interval(known) if len(known) == len(values) else None
