"""A job-shop file's schedule, and its validator, which shares nothing with a solver."""

from collections import Counter
from itertools import pairwise
from typing import NamedTuple

from twin.production.schedules.job_files import JobFile
from twin.production.schedules.plan import Status


class JobOperation(NamedTuple):
    job: int
    """From 1, as are the next two."""
    step: int
    machine: int
    start: int
    end: int


class JobSchedule(NamedTuple):
    makespan: int
    bound: int
    """No schedule is shorter."""
    status: Status
    operations: list[JobOperation]


def violations(file: JobFile, schedule: JobSchedule) -> list[str]:
    """What is wrong with it, in words. Nothing, if it is valid."""
    times = {
        (job, step): ways for job, steps in enumerate(file.jobs, 1) for step, ways in enumerate(steps, 1)
    }
    wanted, given = Counter(times.keys()), Counter((each.job, each.step) for each in schedule.operations)
    faults = [f"Step {step} of job {job} is missing." for job, step in wanted - given]
    faults += [f"Step {step} of job {job} is one too many." for job, step in given - wanted]
    if faults:
        return faults
    for each in schedule.operations:
        if each.machine not in times[each.job, each.step]:
            faults.append(f"{_named(each)} cannot be done on machine {each.machine}.")
        elif each.end - each.start != times[each.job, each.step][each.machine]:
            faults.append(f"{_named(each)} takes the wrong time.")
        if each.start < 0:
            faults.append(f"{_named(each)} starts before 0.")
    faults += [
        f"{_named(later)} starts before the step ahead of it ends."
        for earlier, later in pairwise(sorted(schedule.operations))
        if earlier.job == later.job and later.start < earlier.end
    ]
    faults += [
        f"{_named(later)} overlaps other work on machine {later.machine}."
        for earlier, later in pairwise(sorted(schedule.operations, key=lambda each: each[2:]))
        if earlier.machine == later.machine and later.start < earlier.end
    ]
    if schedule.makespan != max(each.end for each in schedule.operations):
        faults.append("The makespan is not the last end.")
    if schedule.bound > schedule.makespan:
        faults.append("The bound is above the makespan.")
    if schedule.status == "optimal" and schedule.bound < schedule.makespan:
        faults.append("It is called optimal, but does not meet its bound.")
    return faults


def _named(operation: JobOperation) -> str:
    return f"Step {operation.step} of job {operation.job}"
