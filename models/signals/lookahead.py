"""Foresees the delay at one junction if its green is kept, and if it ends now.

Forward dynamic programming over time and stage, after Sen and Head, Controlled Optimization of Phases at
an Intersection (1997). Each lane is a queue that lets one vehicle go every headway while its link is green.
"""

from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from models.signals.rights import PERMITTED, PROTECTED, RED

Floats = NDArray[np.float64]
Whole = NDArray[np.int64]

KEEP, CHANGE = 0, 1


class Habits(NamedTuple):
    headway_s: float = 1.9
    yielding_s: float = 2.5
    start_up_s: float = 1.0
    stop_s: float = 2.5
    left_over_s: float = 10.0
    green_left_s: float = 10.0
    horizon_s: float = 40.0
    blocked_s: float = 20.0
    accel: float = 2.0
    unseen: float = 0.8
    drain: float = 2.0
    fine: float = 6.0
    back: float = 1.0
    grow: float = 1.0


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
    """Less than one for a share of a vehicle that is not yet in sight."""
    momentum: Floats
    """What it has to lose by stopping, from 0 to 1."""
    yields_until_s: Floats
    """It has been seen to find no gap, so until then only a protected green helps it."""


@njit(nogil=True, cache=True)
def foresee(layout: Layout, queues: Queues, stage: int, habits: Habits) -> tuple[float, float, int]:
    """The least delay in vehicle-seconds if `stage` is kept, the least if it ends now, and for which stage."""
    stages, lanes, horizon = len(layout.min_s), len(queues.backlog), int(habits.horizon_s)
    shape = (horizon + 1, 2, stages)
    rank, spent, successor = np.full(shape, np.inf), np.zeros(shape), np.zeros(shape, np.int64)
    heads, frees_s = np.empty((*shape, lanes), np.int64), np.zeros((*shape, lanes))
    head, free_s = queues.starts[:-1].copy(), np.zeros(lanes)
    rank[0, KEEP, stage] = 0.0
    _copy(head, free_s, heads[0, KEEP, stage], frees_s[0, KEEP, stage])
    for now, first, old in np.ndindex(horizon, 2, stages):
        if rank[now, first, old] == np.inf:
            continue
        for new in range(stages):
            until = now + (1 if new == old else int(layout.change_s[old, new] + layout.min_s[new]))
            until = min(until + (until % 2 if now >= habits.fine else 0), horizon)
            _copy(heads[now, first, old], frees_s[now, first, old], head, free_s)
            cost = spent[now, first, old] + _serve(layout, queues, habits, old, new, now, until, head, free_s)
            total = cost + _waiting(queues, habits, layout.rights[new], until, head)
            node = (until, CHANGE if now == 0 and new != old else first, new)
            if total < rank[node]:
                rank[node], spent[node] = total, cost
                successor[node] = new if now == 0 else successor[now, first, old]
                _copy(head, free_s, heads[node], frees_s[node])
    last = np.argmin(rank[horizon, CHANGE])
    return rank[horizon, KEEP].min(), rank[horizon, CHANGE, last], successor[horizon, CHANGE, last]


@njit(nogil=True, cache=True)
def _copy(head: Whole, free_s: Floats, into_head: Whole, into_free_s: Floats) -> None:
    for lane in range(len(head)):
        into_head[lane], into_free_s[lane] = head[lane], free_s[lane]


@njit(nogil=True, cache=True)
def _serve(
    layout: Layout,
    queues: Queues,
    habits: Habits,
    old: int,
    new: int,
    now: int,
    until: int,
    head: Whole,
    free_s: Floats,
) -> float:
    """Let go those who can while `old` gives way to `new`, and return their delay."""
    delay = 0.0
    opens_s = now + layout.change_s[old, new] + habits.start_up_s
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
            delay += queues.weight[each] * (late_s + queues.momentum[each] * min(late_s, habits.stop_s))
            headway_s = habits.headway_s + (habits.yielding_s if right == PERMITTED else 0.0)
            free_s[lane] = leaves_s + queues.weight[each] * headway_s
            head[lane] += 1
    return delay


@njit(nogil=True, cache=True)
def _waiting(queues: Queues, habits: Habits, rights: Whole, now: int, head: Whole) -> float:
    """The delay so far of those who are still there, and a guess at the rest of it."""
    delay = 0.0
    for lane in range(len(head)):
        ahead = queues.backlog[lane] * habits.back
        for each in range(head[lane], queues.starts[lane + 1]):
            late_s = now - queues.due_s[each]
            if late_s <= 0:
                break
            to_come_s = habits.left_over_s if rights[queues.link[each]] == RED else habits.green_left_s
            to_come_s += ahead * habits.headway_s * habits.drain + queues.momentum[each] * habits.stop_s
            delay += queues.weight[each] * (late_s + to_come_s)
            ahead += queues.weight[each]
    return delay
