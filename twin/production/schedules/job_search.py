"""Search for the shortest schedule of a job-shop file."""

import time
from collections.abc import Callable, Iterator

import numpy as np

from models.scheduling import memetic
from models.scheduling.problem import job_shop
from twin.production.schedules.job_check import JobOperation, JobSchedule, violations
from twin.production.schedules.job_files import JobFile

CLOSING_S_AN_OPERATION = 20e-6
"""To check and print the last schedule."""


def shorten(
    file: JobFile, seconds: float, *, seed: int = 0, clock: Callable[[], float] = time.monotonic
) -> Iterator[JobSchedule]:
    """Yields whenever the schedule or its bound gets better. Each has passed the validator."""
    deadline = clock() + seconds - CLOSING_S_AN_OPERATION * sum(map(len, file.jobs))
    steps = [[[(machine - 1, time) for machine, time in step.items()] for step in job] for job in file.jobs]
    shop = job_shop(steps, file.machines)
    step = np.arange(len(shop.job)) - shop.first_operation[shop.job]
    for found in memetic.solve(shop, deadline - clock(), seed, clock):
        rows = np.column_stack([shop.job + 1, step + 1, shop.machine[found.way] + 1, found.start, found.end])
        schedule = JobSchedule(
            makespan=int(found.value),
            bound=int(found.bound),
            status="optimal" if found.optimal else "feasible",
            operations=list(map(JobOperation._make, rows.tolist())),
        )
        if faults := violations(file, schedule):
            raise RuntimeError(f"The solver's schedule is not valid: {faults[0]}")
        yield schedule
