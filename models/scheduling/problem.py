"""What the solvers take and give."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]
Jobs = Sequence[Sequence[Sequence[tuple[int, int]]]]
"""For each step of each job, its ways: a machine, and the time that it takes there."""

NEVER = 2**60
MAKESPAN, LATENESS, ENERGY = range(3)


class JobShop(NamedTuple):
    """Operations are numbered job after job, and ways operation after operation."""

    machines: int
    first_operation: Ints
    """(jobs + 1,)"""
    job: Ints
    """(operations,)"""
    first_way: Ints
    """(operations + 1,)"""
    machine: Ints
    """(ways,)"""
    time: Ints
    """(ways,)"""


class Conditions(NamedTuple):
    """What a real shop adds. A machine is set up once the job is there, and pauses outside its spans."""

    running: int
    """So many of the first jobs are already on their first machine, and stay ahead of all others there."""
    release: Ints
    """(jobs,)"""
    place: Ints
    """(jobs,) The machine where each lies, or -1."""
    order: Ints
    """(jobs,) An order is finished with the last of its jobs."""
    due: Ints
    """(orders,)"""
    family: Ints
    """(operations,) A machine needs a set-up between operations of different families."""
    set_up_for: Ints
    """(machines,) A family, or -1."""
    setup: Ints
    """(ways,)"""
    places: Ints
    """(machines,) For jobs, on it, in its buffer or on their way. 0 is any number. Started jobs need none."""
    carrying: Ints
    """(machines + 1, machines) The last row, for a job that lies nowhere yet, is zero."""
    opens: Ints
    """(machines, spans) When each working span starts. Every machine has one that never closes."""
    closes: Ints
    horizon: int
    """The spans are true up to here, so no schedule may end later."""
    running_power: Floats
    """(machines,)"""
    idle_power: Floats
    """(machines,) Drawn in the rest of its spans, until the last job ends."""


class Solution(NamedTuple):
    sequence: Ints
    """The operations, each after those that it waits for."""
    way: Ints
    """(operations,) As are the next three."""
    start: Ints
    end: Ints
    setup: Ints
    totals: tuple[float, ...]
    """Makespan, and under a real shop's conditions also lateness and energy."""
    value: float
    """The total that was the goal."""
    bound: float
    """No schedule has a lower value."""
    blocked: Ints | None = None
    """(operations,) Under a real shop's conditions, how long each job stays on its machine after its end."""

    @property
    def optimal(self) -> bool:
        return self.value <= self.bound


def job_shop(jobs: Jobs, machines: int) -> JobShop:
    steps = [step for job in jobs for step in job]
    ways = [way for step in steps for way in step]
    return JobShop(
        machines,
        first_operation=ints(np.cumsum([0, *map(len, jobs)])),
        job=ints(np.repeat(np.arange(len(jobs)), [len(job) for job in jobs])),
        first_way=ints(np.cumsum([0, *map(len, steps)])),
        machine=ints([machine for machine, _ in ways]),
        time=ints([time for _, time in ways]),
    )


def ints(values: object) -> Ints:
    """In the one layout for which the kernels are compiled."""
    return np.array(values, dtype=np.int64, order="C")


def shortest_times(shop: JobShop) -> Ints:
    return np.minimum.reduceat(shop.time, shop.first_way[:-1])


def operation_of_ways(shop: JobShop) -> Ints:
    return np.repeat(np.arange(len(shop.job)), np.diff(shop.first_way))


def work_around(shop: JobShop, times: Ints) -> tuple[Ints, Ints]:
    """For each operation, its job's work before it and after it, given each operation's time."""
    total = np.concatenate([[0], np.cumsum(times)])
    before = total[:-1] - total[shop.first_operation[shop.job]]
    return before, total[shop.first_operation[shop.job + 1]] - total[1:]
