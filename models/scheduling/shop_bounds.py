"""Lower bounds under a real shop's conditions. They leave out set-ups, and most waiting."""

from bisect import bisect_left

import numpy as np

from models.scheduling.problem import (
    LATENESS,
    MAKESPAN,
    Conditions,
    Ints,
    JobShop,
    ints,
    shortest_times,
    work_around,
)

MOST_GROUPS = 40


def lower_bound(shop: JobShop, conditions: Conditions, goal: int) -> float:
    relaxed = _Relaxed(shop, conditions)
    if goal == LATENESS:
        order = conditions.order[shop.job]
        ends = ints([relaxed.end(np.flatnonzero(order == each)) for each in range(len(conditions.due))])
        return float(np.maximum(0, ends - conditions.due).sum())
    makespan = relaxed.end(np.arange(len(shop.job)))
    if goal == MAKESPAN:
        return float(makespan)
    extra = shop.time * (conditions.running_power - conditions.idle_power)[shop.machine]
    idle = _open_for(conditions.opens, conditions.closes, makespan) @ conditions.idle_power
    return float(np.minimum.reduceat(extra, shop.first_way[:-1]).sum() + idle)


def _open_for(opens: Ints, closes: Ints, until: int) -> Ints:
    return ints((np.minimum(closes, until) - np.minimum(opens, until)).sum(axis=-1))


def _when_done(opens: Ints, closes: Ints, since: int, work: int, latest: int) -> int:
    """When the machines with these spans, sharing the work perfectly, could have done it."""
    goal = _open_for(opens, closes, since).sum() + work
    return since + bisect_left(
        range(since, latest), goal, key=lambda until: _open_for(opens, closes, until).sum()
    )


class _Relaxed:
    def __init__(self, shop: JobShop, conditions: Conditions) -> None:
        self.conditions = conditions
        self.shortest = shortest_times(shop)
        self.after = work_around(shop, self.shortest)[1]
        self.machines = [frozenset(each.tolist()) for each in np.split(shop.machine, shop.first_way[1:-1])]
        self.arrival, self.alone_end = _alone(shop, conditions)

    def end(self, operations: Ints) -> int:
        """No job ends sooner than it would alone, nor a group of machines before it has done its own work."""
        if not len(operations):
            return 0
        end = int(self.alone_end[operations].max())
        by_machines: dict[frozenset[int], list[int]] = {}
        for operation in operations.tolist():
            by_machines.setdefault(self.machines[operation], []).append(operation)
        busiest = sorted(by_machines, key=lambda group: -self.shortest[by_machines[group]].sum() / len(group))
        for group in {*busiest[:MOST_GROUPS], frozenset[int]().union(*busiest)}:
            own = [each for machines, some in by_machines.items() if machines <= group for each in some]
            opens, closes = self.conditions.opens[list(group)], self.conditions.closes[list(group)]
            since, work, after = self.arrival[own].min(), self.shortest[own].sum(), self.after[own].min()
            if (_open_for(opens, closes, end - after) - _open_for(opens, closes, since)).sum() < work:
                end = max(end, _when_done(opens, closes, since, work, self.conditions.horizon) + int(after))
        return end


def _alone(shop: JobShop, conditions: Conditions) -> tuple[Ints, Ints]:
    """Each operation's earliest arrival and end if its job had the shop to itself."""
    opens, closes, carrying = (
        conditions.opens.tolist(),
        conditions.closes.tolist(),
        conditions.carrying.tolist(),
    )
    arrivals, ends = [], []
    for job, (place, release) in enumerate(zip(conditions.place, conditions.release.tolist(), strict=True)):
        ready = [(place, release)]
        for operation in range(*shop.first_operation[job : job + 2]):
            reached, ended = [], []
            for way in range(*shop.first_way[operation : operation + 2]):
                machine = shop.machine[way]
                reached.append(min(time + carrying[source][machine] for source, time in ready))
                span = bisect_left(closes[machine], reached[-1])
                end = max(reached[-1], opens[machine][span]) + int(shop.time[way])
                while end > closes[machine][span]:
                    end += opens[machine][span + 1] - closes[machine][span]
                    span += 1
                ended.append((machine, end))
            ready = ended
            arrivals.append(min(reached))
            ends.append(min(end for _, end in ended))
    return ints(arrivals), ints(ends)
