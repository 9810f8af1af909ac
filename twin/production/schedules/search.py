"""Search for a shop's schedule."""

import time
from collections.abc import Callable, Iterator
from typing import get_args

import numpy as np
from numpy.typing import NDArray

from models.scheduling import annealing
from models.scheduling.problem import MAKESPAN
from models.scheduling.timing import Draft
from twin.errors import InputError
from twin.production.schedules.check import violations
from twin.production.schedules.plan import Goal, Schedule
from twin.production.schedules.posing import LONGEST_S, TICKS_A_SECOND, TOO_LONG, Posed, pose
from twin.production.shop import Shop
from twin.production.standing import Standing

REPORTING_SHARE = 0.1
"""Of the time, at most about this goes into writing out and checking schedules that are soon bettered."""


def improve(
    shop: Shop,
    standing: Standing,
    carrying_s: NDArray[np.float64],
    goal: Goal,
    seconds: float,
    *,
    seed: int = 0,
    clock: Callable[[], float] = time.monotonic,
    least_gap_s: float = 0.0,
    each_round: Callable[[], None] = lambda: None,
) -> Iterator[Schedule]:
    """Yields first come, first served, then ever better schedules until one is optimal or the time is up.

    Each has passed the validator. Of several that are found in quick succession, or within
    `least_gap_s`, only the last is given. `each_round` is called whether or not anything better was found.
    """
    deadline = clock() + seconds
    posed = pose(shop, standing, carrying_s)
    if not posed.lots:
        yield Schedule(
            goal=goal, status="optimal", bound=0, makespan_s=0, lateness_s=0, energy_kwh=0, operations=()
        )
        return
    posed, first = _within_horizon(posed)
    began, reporting_s, next_report = clock(), 0.0, -np.inf

    def spent() -> float:
        left_s = deadline - reporting_s - began
        return (clock() - began) / left_s if left_s > 0 else 1.0

    reported = None
    for best in annealing.solve(posed.jobs, posed.conditions, get_args(Goal).index(goal), first, spent, seed):
        if best is not reported and (now := clock()) >= next_report:
            yield _checked(posed, posed.schedule(best, goal), carrying_s)
            reported, reporting_s = best, clock() - now
            next_report = now + max(least_gap_s, reporting_s / REPORTING_SHARE)
        each_round()
    if best is not reported:
        yield _checked(posed, posed.schedule(best, goal), carrying_s)


def _within_horizon(posed: Posed) -> tuple[Posed, Draft]:
    """Lays out the calendar far enough for first come, first served, with room to spare."""
    while True:
        first = annealing.first_come(posed.jobs, posed.conditions)
        needed_s = annealing.totals(posed.jobs, posed.conditions, first)[MAKESPAN] / TICKS_A_SECOND
        horizon_s = posed.conditions.horizon / TICKS_A_SECOND
        if needed_s >= LONGEST_S:
            raise InputError(TOO_LONG)
        if min(2 * needed_s, LONGEST_S) <= horizon_s:
            return posed, first
        posed = posed.with_horizon(min(3 * needed_s, LONGEST_S))


def _checked(posed: Posed, schedule: Schedule, carrying_s: NDArray[np.float64]) -> Schedule:
    if faults := violations(posed.shop, posed.standing, carrying_s, schedule):
        raise RuntimeError(f"The solver's schedule is not valid: {faults[0]}")
    return schedule
