"""Foresees the delay at one junction if its green is kept, and if it ends now.

Forward dynamic programming over time and stage, after the controlled optimisation of phases of Sen and
Head. Each lane is a queue that lets one vehicle go every headway while its link is green.
"""

from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from models.signals.rights import PERMITTED, PROTECTED, RED

Floats = NDArray[np.float64]
Whole = NDArray[np.int64]

HORIZON_S = 40
EVERY_SECOND_S = 6
"""Further ahead, a change is tried only every other second."""
HEADWAY_S = 1.9
YIELDING_S = 2.5
"""Added to the headway of a link that must give way."""
START_UP_S = 1.0
STOP_S = 2.5
"""What a vehicle at full speed loses by stopping, beyond its wait."""
LEFT_OVER_S, PER_PLACE_S = 10.0, 2 * HEADWAY_S
"""The further wait of a vehicle that is not served in time, and for each that is ahead of it."""
KEEP, CHANGE = 0, 1


class Layout(NamedTuple):
    rights: Whole
    """(stages, links)"""
    min_s: Floats
    """(stages,)"""
    change_s: Floats
    """(stages, stages)"""


class Queues(NamedTuple):
    """Everyone who is expected within the horizon, lane by lane and in order."""

    starts: Whole
    """(lanes + 1,)"""
    backlog: Floats
    """(lanes,) Those who queue too far back to be expected."""
    link: Whole
    due_s: Floats
    """When it would reach the stop line, were nothing in its way."""
    weight: Floats
    """A share of a vehicle, for traffic that is not yet in sight."""
    momentum: Floats
    """What it has to lose by stopping, from 0 to 1."""
    yields_until_s: Floats
    """It has been seen to find no gap, so until then only a protected green helps it."""


@njit(nogil=True, cache=True)
def foresee(layout: Layout, queues: Queues, stage: int) -> tuple[float, float, int]:
    """The least delay in vehicle-seconds if `stage` is kept, the least if it ends now, and its successor."""
    stages, lanes = len(layout.min_s), len(queues.backlog)
    # For each second, first choice and stage, the best way there: its cost, and how it leaves the lanes.
    shape = (HORIZON_S + 1, 2, stages)
    rank, spent, successor = np.full(shape, np.inf), np.zeros(shape), np.zeros(shape, np.int64)
    heads, frees_s = np.zeros((*shape, lanes), np.int64), np.zeros((*shape, lanes))
    head, free_s = np.zeros(lanes, np.int64), np.zeros(lanes)
    rank[0, KEEP, stage] = 0.0
    for now, first, old in np.ndindex(HORIZON_S, 2, stages):
        if rank[now, first, old] == np.inf:
            continue
        for new in range(stages):
            until = now + (1 if new == old else int(layout.change_s[old, new] + layout.min_s[new]))
            until = min(until + (until % 2 if now >= EVERY_SECOND_S else 0), HORIZON_S)
            for lane in range(lanes):
                head[lane] = heads[now, first, old, lane] if now else queues.starts[lane]
                free_s[lane] = frees_s[now, first, old, lane]
            cost = spent[now, first, old] + _serve(layout, queues, old, new, now, until, head, free_s)
            total = cost + _waiting(queues, until, head)
            choice = CHANGE if now == 0 and new != old else first
            if total < rank[until, choice, new]:
                rank[until, choice, new], spent[until, choice, new] = total, cost
                successor[until, choice, new] = successor[now, first, old] if now else new
                for lane in range(lanes):
                    heads[until, choice, new, lane] = head[lane]
                    frees_s[until, choice, new, lane] = free_s[lane]
    last = np.argmin(rank[HORIZON_S, CHANGE])
    return rank[HORIZON_S, KEEP].min(), rank[HORIZON_S, CHANGE, last], successor[HORIZON_S, CHANGE, last]


@njit(nogil=True, cache=True, inline="always")
def _serve(
    layout: Layout, queues: Queues, old: int, new: int, now: int, until: int, head: Whole, free_s: Floats
) -> float:
    """Let go those who can while `old` gives way to `new`, and return their delay."""
    delay = 0.0
    opens_s = now + layout.change_s[old, new] + START_UP_S
    for lane in range(len(head)):
        for each in range(head[lane], queues.starts[lane + 1]):
            leaves_s = max(queues.due_s[each], free_s[lane], now)
            before, after = layout.rights[old, queues.link[each]], layout.rights[new, queues.link[each]]
            right = before
            if before == RED or after < before:
                leaves_s, right = max(leaves_s, opens_s), after
            if right == PERMITTED and leaves_s < queues.yields_until_s[each]:
                leaves_s = max(leaves_s, opens_s if after == PROTECTED else queues.yields_until_s[each])
                right = after
            if right == RED or leaves_s >= until:
                break
            late_s = leaves_s - queues.due_s[each]
            delay += queues.weight[each] * (late_s + queues.momentum[each] * min(late_s, STOP_S))
            headway_s = HEADWAY_S + (YIELDING_S if right == PERMITTED else 0.0)
            free_s[lane] = leaves_s + queues.weight[each] * headway_s
            head[lane] += 1
    return delay


@njit(nogil=True, cache=True, inline="always")
def _waiting(queues: Queues, now: int, head: Whole) -> float:
    """The delay so far of those who are still there, and a guess at the rest of it."""
    delay = 0.0
    for lane in range(len(head)):
        places = queues.backlog[lane]
        for each in range(head[lane], queues.starts[lane + 1]):
            late_s = now - queues.due_s[each]
            if late_s <= 0:
                break
            to_come_s = LEFT_OVER_S + places * PER_PLACE_S + queues.momentum[each] * STOP_S
            delay += queues.weight[each] * (late_s + to_come_s)
            places += queues.weight[each]
    return delay
