"""Schedules of a plain job shop that breed: each newcomer is improved by tabu search before it competes."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from models.scheduling import tabu
from models.scheduling.graph import LEAST_MAKESPAN, prepared
from models.scheduling.problem import Ints, JobShop, ints, shortest_times, work_around

PATIENCE = 3000
"""Moves without a new best, after which a search ends."""
MOST_MEMBERS = 30
FOUNDING_SHARE = 0.1
THRIFTS = (0.03, 3.0)
TENURES = (0.05, 1.0)
CLOSE = 0.1
"""A newcomer this near a member competes with that one alone. It shrinks to nothing as the time runs out."""


class Member(NamedTuple):
    makespan: int
    sequence: Ints
    way: Ints
    end: Ints
    thrift: float
    """Of the search that found it. Children inherit it, as the best value differs from shop to shop."""


class Population:
    def __init__(self, shop: JobShop, random: np.random.Generator) -> None:
        self.shop, self.random = shop, random
        self.members: list[Member] = []
        self.balanced: list[Ints] = []
        """Ways for the next searches to start from."""
        self.spent = 0.0

    def next_search(self, spent: float, enough: Ints) -> Callable[[], Member]:
        """Founders are made for the first part of the time, so a large shop gets few. Then come children."""
        shop, random = self.shop, self.random.spawn(1)[0]
        self.spent = spent
        balanced = self.balanced.pop() if self.balanced else None
        founding = self._is_founding() or balanced is not None
        parents = [] if founding else [self.members[at] for at in random.choice(len(self.members), 2, False)]
        thrift, tenure = (np.exp(random.uniform(*np.log(span))) for span in (THRIFTS, TENURES))
        if parents:
            thrift = np.clip(parents[0].thrift * 10 ** random.normal(0, 0.3), *THRIFTS)

        def search() -> Member:
            sequence, way = (
                _child(shop, parents[0], parents[1], random) if parents else _founder(shop, balanced, random)
            )
            graph, memory = prepared(shop, sequence, way, int(random.integers(2**32)))
            patience = min(PATIENCE, 30 * len(way))
            tabu.search(shop, graph, memory, patience, thrift, tenure, enough)
            makespan = int(memory.counts[LEAST_MAKESPAN])
            return Member(makespan, memory.best_sequence, memory.best_way, memory.best_end, thrift)

        return search

    def admit(self, new: Member) -> None:
        if self._is_founding():
            self.members.append(new)
            return
        distances = [_distance(new, each) for each in self.members]
        nearest = int(np.argmin(distances))
        worst = max(range(len(self.members)), key=lambda at: self._cost(self.members[at]))
        rival = nearest if distances[nearest] < CLOSE * (1 - self.spent) else worst
        if self._cost(new) <= self._cost(self.members[rival]):
            self.members[rival] = new

    def _is_founding(self) -> bool:
        return len(self.members) < 2 or (len(self.members) < MOST_MEMBERS and self.spent < FOUNDING_SHARE)

    def _cost(self, member: Member) -> tuple[int, int]:
        return member.makespan, int(self.shop.time[member.way].sum())


def _distance(one: Member, other: Member) -> float:
    """The share of operations on other machines, plus their mean shift as a share of the makespan."""
    return float((one.way != other.way).mean() + np.abs(one.end - other.end).mean() / max(one.makespan, 1))


def _child(shop: JobShop, mother: Member, father: Member, random: np.random.Generator) -> tuple[Ints, Ints]:
    """Each job's times lie between its times in the parents, and each operation takes the way of either."""
    share = random.random(len(shop.first_operation) - 1)[shop.job]
    starts = [parent.end - shop.time[parent.way] for parent in (mother, father)]
    sequence = np.argsort(share * starts[0] + (1 - share) * starts[1], kind="stable")
    return sequence, np.where(random.random(len(share)) < share, mother.way, father.way)


def _founder(shop: JobShop, way: Ints | None, random: np.random.Generator) -> tuple[Ints, Ints]:
    """Book whatever can start first, leaning to jobs with much work left."""
    if way is None:
        way = _spread(shop, random)
    times, machine = shop.time[way], shop.machine[way]
    left = work_around(shop, times)[1] * random.uniform(0.8, 1.2, len(way))
    lead = left * (random.uniform(0.1, 1) * shortest_times(shop).mean() / (left.max() + 1))
    next_operation = shop.first_operation[:-1].copy()
    ready, free = np.zeros(len(next_operation)), np.zeros(shop.machines)
    sequence = np.zeros(len(way), np.int64)
    for entry in range(len(way)):
        starts = np.maximum(ready, free[machine[next_operation]])
        job = (starts - lead[next_operation]).argmin()
        sequence[entry] = operation = next_operation[job]
        ready[job] = free[machine[operation]] = starts[job] + times[operation]
        if operation + 1 < shop.first_operation[job + 1]:
            next_operation[job] += 1
        else:
            ready[job] = np.inf
    return sequence, way


def _spread(shop: JobShop, random: np.random.Generator) -> Ints:
    """Ways that are quick, and that even out the machines' loads."""
    first_way, machine, times = shop.first_way.tolist(), shop.machine.tolist(), shop.time.tolist()
    loads, way, haste = [0] * shop.machines, [0] * len(shop.job), 10 ** random.uniform(0.5, 1.5)
    for operation in random.permutation(len(way)).tolist():
        ways = range(first_way[operation], first_way[operation + 1])
        way[operation] = chosen = min(ways, key=lambda each: loads[machine[each]] + haste * times[each])
        loads[machine[chosen]] += times[chosen]
    return ints(way)
