"""The least makespan of a plain flexible job shop: searches on two threads, until one meets the bound."""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from typing import Any

import numpy as np

from models.scheduling.loads import balance, quick_bound
from models.scheduling.population import Member, Population
from models.scheduling.problem import NEVER, JobShop, Solution, ints

THREADS = 2
LOOK_EVERY_S = 0.02
BALANCING_SHARE = 0.1
MOST_BALANCING_S = 3.0
BALANCED_FOUNDERS = 3
LEAST_SEARCH_S = 0.25
"""Even if compiling the kernels has used up the time."""


def solve(
    shop: JobShop, seconds: float, seed: int = 0, clock: Callable[[], float] = time.monotonic
) -> Iterator[Solution]:
    """Yields whenever the schedule or the bound gets better, until they meet or the time is up."""
    deadline = clock() + seconds
    population, bound = Population(shop, np.random.default_rng(seed)), quick_bound(shop)
    enough, told = ints([NEVER]), None
    with ThreadPoolExecutor(THREADS) as threads:
        balancing = threads.submit(balance, shop, bound, min(BALANCING_SHARE * seconds, MOST_BALANCING_S))
        running: set[Future[Any]] = {balancing}
        best = population.next_search(0.0, enough)()  # ends at once, but loads or compiles the kernels
        began = clock()
        seconds = max(deadline - began, LEAST_SEARCH_S)
        try:
            while True:
                if told != (best.makespan, bound):
                    told = best.makespan, bound
                    yield _solution(shop, best, bound)
                spent = (clock() - began) / seconds
                over = spent >= 1 or best.makespan <= bound
                enough[0] = NEVER if over else bound
                while not over and len(running) < THREADS:
                    running.add(threads.submit(population.next_search(spent, enough)))
                if not running:
                    return
                done, running = wait(running, LOOK_EVERY_S, FIRST_COMPLETED)
                for work in done:
                    if work is balancing:
                        bound, ways = work.result()
                        population.balanced = [] if ways is None else [ways] * BALANCED_FOUNDERS
                    else:
                        population.admit(work.result())
                        best = min(best, work.result(), key=lambda member: member.makespan)
        finally:
            enough[0] = NEVER


def _solution(shop: JobShop, member: Member, bound: int) -> Solution:
    start, no_setup = member.end - shop.time[member.way], np.zeros_like(member.end)
    return Solution(
        member.sequence, member.way, start, member.end, no_setup, (member.makespan,), member.makespan, bound
    )
