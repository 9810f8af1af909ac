import itertools
import math

import numpy as np
import pytest

from twin.production.schedules.job_check import JobOperation, JobSchedule, violations
from twin.production.schedules.job_files import JobFile, read_job_file
from twin.production.schedules.job_search import shorten

FILE = JobFile(2, [[{1: 3}, {1: 4, 2: 2}], [{2: 3}]])
VALID = JobSchedule(
    5, 5, "optimal", [JobOperation(1, 1, 1, 0, 3), JobOperation(1, 2, 2, 3, 5), JobOperation(2, 1, 2, 0, 3)]
)


def searched(file, looks):
    """With a clock that moves only when it is read."""
    return list(shorten(file, looks, clock=itertools.count().__next__))


def brute_force(jobs, ready, free):
    least = math.inf
    for at, job in enumerate(jobs):
        for machine, time in job[0].items() if job else ():
            end = max(ready[at], free.get(machine, 0)) + time
            rest = [*jobs[:at], job[1:], *jobs[at + 1 :]]
            least = min(least, brute_force(rest, [*ready[:at], end, *ready[at + 1 :]], free | {machine: end}))
    return least if any(jobs) else max(ready)


@pytest.mark.parametrize("seed", range(25))
def test_tiny_problems_reach_the_optimum_and_their_bound_is_true(seed):
    random = np.random.default_rng(seed)

    def step():
        return {int(machine): int(random.integers(10)) for machine in random.integers(1, 4, 2)}

    file = JobFile(4, [[step() for _ in range(steps)] for steps in random.permutation([3, 2, 2])])

    found = searched(file, 40)

    assert found[-1].bound <= brute_force(file.jobs, [0, 0, 0], {}) == found[-1].makespan
    assert all(a.makespan >= b.makespan and a.bound <= b.bound for a, b in itertools.pairwise(found))


@pytest.mark.parametrize("jobs", [[[{1: 0}]], [[{1: 0}, {1: 0}], [{1: 0, 2: 0}]], [[{1: 10**9}]] * 3])
def test_degenerate_problems_are_solved(jobs):
    assert searched(JobFile(2, jobs), 10)[-1].status == "optimal"


def test_there_is_a_schedule_even_with_no_time():
    assert not violations(FILE, searched(FILE, 0)[-1])


@pytest.mark.parametrize(("name", "optimum"), [("mk04", 60), ("mk07", 139), ("mk09", 307)])
def test_the_search_stops_when_it_meets_the_bound(data, name, optimum):
    *_, best = shorten(read_job_file(data / "production" / "job-shop" / f"{name}.txt"), 120)
    assert (best.makespan, best.bound, best.status) == (optimum, optimum, "optimal")


def changed(at, **fields):
    operations = list(VALID.operations)
    operations[at] = operations[at]._replace(**fields)
    return VALID._replace(operations=operations)


@pytest.mark.parametrize(
    ("schedule", "fault"),
    [
        (VALID._replace(operations=VALID.operations[1:]), "is missing"),
        (VALID._replace(operations=VALID.operations * 2), "one too many"),
        (changed(2, job=3), "one too many"),
        (changed(0, machine=2), "cannot be done"),
        (changed(0, end=2), "wrong time"),
        (changed(0, start=-1, end=2), "before 0"),
        (changed(0, start=1, end=4), "before the step ahead"),
        (changed(2, start=1, end=4), "overlaps"),
        (VALID._replace(makespan=4, bound=4), "not the last end"),
        (VALID._replace(bound=6), "bound is above"),
        (VALID._replace(bound=4), "called optimal"),
    ],
)
def test_the_validator_catches(schedule, fault):
    assert violations(FILE, VALID) == []
    assert fault in " ".join(violations(FILE, schedule))
