"""Lower bounds on a plain job shop's makespan, from its longest job and its machines' loads."""

import math

import numpy as np

from models.scheduling.problem import Ints, JobShop, ints, operation_of_ways, shortest_times, work_around

MOST_WAYS = 15_000
"""Beyond this, HiGHS overruns its time limit."""
LONGEST_TIME = 100_000
"""Beyond this, its tolerances could make the bound untrue."""
TOLERANCE = 1e-6


def quick_bound(shop: JobShop) -> int:
    """The longest job, all work spread evenly, or the work that only one machine can do."""
    shortest = shortest_times(shop)
    before, after = work_around(shop, shortest)
    bound = max((before + shortest + after).max(), -(-shortest.sum() // len(np.unique(shop.machine))))
    only = np.where(np.diff(shop.first_way) == 1, shop.machine[shop.first_way[:-1]], -1)
    for machine in np.unique(only[only >= 0]):
        own = np.flatnonzero(only == machine)
        for ahead, behind in ((before, after), (after, before)):
            late_first = own[np.argsort(-ahead[own])]
            rest = np.cumsum(shortest[late_first]) + np.minimum.accumulate(behind[late_first])
            bound = max(bound, (ahead[late_first] + rest).max())
    return int(bound)


def balance(shop: JobShop, known: int, seconds: float) -> tuple[int, Ints | None]:
    """Choose ways so that the longest job and the fullest machine are least, as an integer program.

    Returns a bound no worse than the `known` one, and the ways if any were found in time.
    """
    ways = len(shop.time)
    if ways == len(shop.job) or ways > MOST_WAYS or shop.time.max() > LONGEST_TIME or seconds <= 0:
        return known, None
    from scipy.optimize import Bounds, LinearConstraint, milp
    from scipy.sparse import csr_array

    operation = operation_of_ways(shop)
    rows = _rows(shop, known)
    columns = [np.append(members, ways) for members, _ in rows]
    weights = np.append(shop.time, -1.0)[np.concatenate(columns)]
    loads = csr_array((weights, np.concatenate(columns), np.cumsum([0, *map(len, columns)])))
    one_way = csr_array((np.ones(ways), (operation, np.arange(ways))), (len(shop.job), ways + 1))
    result = milp(
        np.append(np.zeros(ways), 1),
        integrality=np.ones(ways + 1),
        bounds=Bounds(np.append(np.zeros(ways), known), np.append(np.ones(ways), np.inf)),
        constraints=[
            LinearConstraint(one_way, 1, 1),
            LinearConstraint(loads, ub=[-wait for _, wait in rows]),
        ],
        options={"time_limit": seconds, "presolve": False},
    )
    if result.x is None:
        return known, None
    chosen = np.flatnonzero(result.x[:-1] > 0.5)
    return math.ceil(max(known, result.mip_dual_bound * (1 - TOLERANCE) - TOLERANCE)), ints(chosen)


def _rows(shop: JobShop, known: int) -> list[tuple[Ints, int]]:
    """Sets of ways that cannot overlap, each with the time that must pass before and after all of them."""
    operation = operation_of_ways(shop)
    before, after = (each[operation] for each in work_around(shop, shortest_times(shop)))
    forced = (np.diff(shop.first_way) == 1)[operation]
    rows = [
        (each, 0) for each in np.split(np.arange(len(operation)), shop.first_way[shop.first_operation[1:-1]])
    ]
    for machine in np.unique(shop.machine):
        own = shop.machine == machine
        groups = [own, own & forced] if (own & forced).any() else [own]
        for ahead in {before[group].min() for group in groups}:
            for behind in {after[group].min() for group in groups}:
                # The wait is capped so that the row also holds if none of its ways is taken.
                members = np.flatnonzero(own & (before >= ahead) & (after >= behind))
                rows.append((members, min(int(ahead + behind), known)))
    return rows
