"""Schedules under a real shop's conditions: dispatching rules, then simulated annealing from the best."""

import math
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from models.scheduling.board import SOONEST, empty_board
from models.scheduling.problem import (
    ENERGY,
    LATENESS,
    MAKESPAN,
    NEVER,
    Conditions,
    JobShop,
    Solution,
    ints,
    operation_of_ways,
    shortest_times,
    work_around,
)
from models.scheduling.shop_bounds import lower_bound
from models.scheduling.timing import Draft, anneal, dispatch, lay_out, queue_up

RULES_SHARE = 0.15
MOST_RULES = 400
OPERATIONS_A_ROUND = 1_500_000
"""Laid out between two looks at the clock."""
MOST_MOVES_A_ROUND = 4000
HEATS = (0.15, 0.01)
"""Of each thread's chain at first, in mean operations. Hot suits small shops, and cool large ones."""
COOLING = 0.01
REGROUPINGS = 5
ROUNDING = 1e-12


def first_come(shop: JobShop, conditions: Conditions) -> Draft:
    """Jobs are served in turn, each where it would end first."""
    draft = Draft(np.zeros(len(shop.job), np.int64), np.full(len(shop.job), SOONEST, np.int64))
    queue_up(shop, conditions, draft, empty_board(shop, conditions))
    return draft


def totals(shop: JobShop, conditions: Conditions, draft: Draft) -> list[float]:
    """Makespan, lateness and energy."""
    board = empty_board(shop, conditions)
    lay_out(shop, conditions, draft, board, MAKESPAN)
    return [float(each) for each in board.totals]


def solve(
    shop: JobShop, conditions: Conditions, goal: int, first: Draft, spent: Callable[[], float], seed: int = 0
) -> Iterator[Solution]:
    """Yields `first`, then after each round the best so far, until it meets the bound or `spent` reaches 1.

    Energy is never saved by being later in total than `first`.
    """
    bound, board = lower_bound(shop, conditions, goal), empty_board(shop, conditions)
    best = None
    for draft in _drafts(shop, conditions, goal, first, spent, np.random.default_rng(seed)):
        lay_out(shop, conditions, draft, board, goal)
        value = float(board.totals[goal])
        if best is None or value < best.value * (1 - ROUNDING):
            best = Solution(
                sequence=np.argsort(np.argsort(draft.jobs, kind="stable")),
                way=board.way.copy(),
                start=board.start.copy(),
                end=board.end.copy(),
                setup=board.setup.copy(),
                blocked=board.blocked.copy(),
                totals=tuple(board.totals.tolist()),
                value=value,
                bound=value if math.isclose(value, bound, rel_tol=ROUNDING) else bound,
            )
        yield best
        if best.optimal:
            return


def _drafts(
    shop: JobShop,
    conditions: Conditions,
    goal: int,
    first: Draft,
    spent: Callable[[], float],
    random: np.random.Generator,
) -> Iterator[Draft]:
    yield first
    if conditions.running == len(shop.job):
        return
    most_lateness = totals(shop, conditions, first)[LATENESS] if goal == ENERGY else np.inf
    best, least = first, totals(shop, conditions, first)[goal]
    began = spent()
    for _ in range(MOST_RULES):
        if spent() >= began + RULES_SHARE * (1 - began):
            break
        draft = _by_random_rule(shop, conditions, goal, random)
        reached = totals(shop, conditions, draft)
        if (
            reached[goal] < least
            and reached[MAKESPAN] <= conditions.horizon
            and reached[LATENESS] <= most_lateness
        ):
            best, least = draft, reached[goal]
        yield best
    yield from _annealed(shop, conditions, goal, most_lateness, best, spent, random)


def _by_random_rule(shop: JobShop, conditions: Conditions, goal: int, random: np.random.Generator) -> Draft:
    """A random blend of starting soon, being due, having work left, a good machine and no set-up."""
    shortest, operation = shortest_times(shop), operation_of_ways(shop)
    after = work_around(shop, shortest)[1]
    due = conditions.due
    due_rank = np.unique(due, return_inverse=True)[1] / len(due)
    urgency, length, waste, thrift, chance = 10 ** random.uniform([-1, -3, -1, -1, -2], [2, 0, 1, 1.5, 1])
    if goal == MAKESPAN or due.min() == NEVER or (goal == ENERGY and random.random() < 0.5):
        urgency = 0.0
    of_order = shortest.mean() * (urgency * due_rank + chance * random.random(len(due)))
    length *= 1 if urgency == 0 else random.choice([-1, 1])
    of_operation = of_order[conditions.order[shop.job]] - length * after - shortest
    cost = shop.time.astype(float)
    if goal == ENERGY and conditions.running_power.any():
        cost *= (conditions.running_power / conditions.running_power.mean())[shop.machine]
    excess = cost - np.minimum.reduceat(cost, shop.first_way[:-1])[operation]
    draft = Draft(np.zeros(len(shop.job), np.int64), np.full(len(shop.job), SOONEST, np.int64))
    delay = of_operation[operation] + waste * excess
    dispatch(shop, conditions, delay, float(thrift), draft, empty_board(shop, conditions))
    return draft


def _annealed(
    shop: JobShop,
    conditions: Conditions,
    goal: int,
    most_lateness: float,
    start: Draft,
    spent: Callable[[], float],
    random: np.random.Generator,
) -> Iterator[Draft]:
    """Each chain's best after each round. A few times, all chains go on from the best of them."""
    operations = len(shop.job)
    moves = min(OPERATIONS_A_ROUND // operations, MOST_MOVES_A_ROUND, 40 * operations)
    unit = float((shop.time + conditions.setup).mean())
    if goal == ENERGY:
        unit *= float(conditions.running_power.mean())

    def run(chain: tuple[Draft, Draft, Draft], heat: float, own: np.random.Generator) -> Draft:
        dice, tolerances = own.random((moves, 6)), own.exponential(heat * unit, moves)
        anneal(shop, conditions, goal, most_lateness, chain, empty_board(shop, conditions), dice, tolerances)
        return chain[1]

    began, stage, bests, randoms = spent(), -1, [start], random.spawn(len(HEATS))
    with ThreadPoolExecutor(len(HEATS)) as threads:
        while (now := spent()) < 1:
            share = (now - began) / (1 - began)
            if int(share * REGROUPINGS) > stage:
                stage = int(share * REGROUPINGS)
                leader = min(bests, key=lambda draft: totals(shop, conditions, draft)[goal])
                chains = [(_copied(leader), _copied(leader), _copied(leader)) for _ in HEATS]
            bests = list(threads.map(run, chains, [heat * COOLING**share for heat in HEATS], randoms))
            yield from bests


def _copied(draft: Draft) -> Draft:
    return Draft(ints(draft.jobs), ints(draft.wish))
