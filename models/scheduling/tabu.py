"""Tabu search for the least makespan of a plain flexible job shop.

A move takes one operation off a longest path, and inserts it on any of its machines where that makes no cycle
(Mastrolilli and Gambardella, 2000). Moves are rated from heads and tails, without being made; along one
machine that is the estimate of Balas and Vazacopoulos (1998).
"""

import numpy as np

from models.scheduling.graph import (
    ARC_SLOTS,
    DICE,
    ITERATION,
    LEAST_MAKESPAN,
    OPERATION,
    SLOT,
    WAY,
    Graph,
    Memory,
)
from models.scheduling.kernels import inner_kernel, kernel
from models.scheduling.problem import Ints, JobShop

FORBIDDEN = 1e14
"""The score of a tabu move, so that one is made only if there is no other."""


@inner_kernel
def _chance(counts: Ints) -> float:
    """From 0 to 1, by a linear congruential generator, as NumPy's takes long to compile."""
    counts[DICE] = (counts[DICE] * 1664525 + 1013904223) & 0xFFFFFFFF
    return float(counts[DICE] * 2.0**-32)


@inner_kernel
def _arc(first: int, second: int) -> int:
    return (first * 7919 + second * 31 + (first * second >> 3)) & (ARC_SLOTS - 1)


@inner_kernel
def _measure(graph: Graph, since: int, until: int) -> None:
    """Renew the ends from one place in the sequence on, and the tails from another back."""
    for rank in range(since, len(graph.sequence)):
        at = np.uint64(graph.sequence[rank])  # unsigned indices need no check for being negative
        job, machine = np.uint64(graph.job_before[at]), np.uint64(graph.machine_before[at])
        graph.end[at] = max(graph.end[job], graph.end[machine]) + graph.time[at]
    for rank in range(until, -1, -1):
        at = np.uint64(graph.sequence[rank])
        job, machine = np.uint64(graph.job_after[at]), np.uint64(graph.machine_after[at])
        graph.tail[at] = max(graph.tail[job], graph.tail[machine]) + graph.time[at]


@inner_kernel
def _offer(memory: Memory, length: int, extra: float, tabu: bool, move: tuple[int, int, int]) -> None:
    score = length + extra
    if tabu and length >= memory.counts[LEAST_MAKESPAN]:
        score = FORBIDDEN
    if score < memory.score[0]:
        score += 0.5 * _chance(memory.counts)
        if score < memory.score[0]:
            memory.score[0] = score
            memory.counts[OPERATION], memory.counts[WAY], memory.counts[SLOT] = move


@inner_kernel
def _rate_transfers(shop: JobShop, graph: Graph, memory: Memory, at: int, thrift: float) -> None:
    """Offer the places on its other machines. `thrift` is the worth of a tick of work against one of path."""
    after = graph.job_after[at]
    ready, rest = graph.end[graph.job_before[at]], graph.tail[after]
    for way in range(shop.first_way[at], shop.first_way[at + 1]):
        extra = thrift * (shop.time[way] - graph.time[at])
        if way == graph.way[at] or ready + shop.time[way] + rest + extra >= memory.score[0]:
            continue
        machine = shop.machine[way]
        tabu = memory.way_free_at[way] > memory.counts[ITERATION]
        # What ends before the job is ready may as well stay ahead, and nothing later can lead to the job.
        slot, high = 1, graph.lengths[machine] + 1
        while slot < high:
            middle = (slot + high) >> 1
            if graph.end[graph.queues[machine, middle]] > ready:
                high = middle
            else:
                slot = middle + 1
        while not _may_lead(graph, after, graph.queues[machine, slot - 1]):
            ahead, behind = (
                graph.end[graph.queues[machine, slot - 1]],
                graph.tail[graph.queues[machine, slot]],
            )
            length = max(ready, ahead) + shop.time[way] + max(rest, behind)
            _offer(memory, length, extra, tabu, (at, way, slot))
            if behind <= rest:
                break
            slot += 1


@inner_kernel
def _may_lead(graph: Graph, source: int, target: int) -> bool:
    """False only if there is surely no path from one to the other."""
    return bool(
        0 <= graph.rank[source] <= graph.rank[target]
        and (
            source == target
            or (
                graph.end[source] + graph.time[target] <= graph.end[target]
                and graph.tail[target] + graph.time[source] <= graph.tail[source]
            )
        )
    )


@inner_kernel
def _rate_shifts(graph: Graph, memory: Memory, at: int, edge: int, inward: bool, step: int) -> None:
    """Offer places further on (step 1) or back (-1) on its own machine, as far as the edge of its block.

    Only a move to or from an edge can shorten the path: `inward` says that it leaves the other one.
    """
    onward, backward, head, tail = graph.machine_after, graph.machine_before, graph.end, graph.tail
    job_onward, job_backward = graph.job_after, graph.job_before
    if step < 0:
        onward, backward, head, tail = backward, onward, tail, head
        job_onward, job_backward = job_backward, job_onward
    passed, reached, longest, tabu = at, head[backward[at]], 0, False
    while passed != edge:
        passed = onward[passed]
        source, target = (job_onward[at], passed) if step > 0 else (passed, job_onward[at])
        if _may_lead(graph, source, target):
            return
        arc = _arc(passed, at) if step > 0 else _arc(at, passed)
        tabu |= memory.arc_free_at[arc] > memory.counts[ITERATION]
        reached = max(reached, head[job_backward[passed]]) + graph.time[passed]
        longest = max(longest, reached + tail[job_onward[passed]])
        if inward or passed == edge:
            through = max(reached, head[job_backward[at]]) + graph.time[at]
            through += max(tail[job_onward[at]], tail[onward[passed]])
            _offer(memory, max(longest, through), 0.0, tabu, (at, graph.way[at], graph.slot[passed]))


@inner_kernel
def _rate_path(shop: JobShop, graph: Graph, memory: Memory, last: int, thrift: float) -> int:
    """Offer the moves of a random longest path that ends in `last`, block by block. Returns its length."""
    none, operations = len(graph.sequence), 0
    while last != none:
        first = last
        while True:
            by_machine, by_job = graph.end[graph.machine_before[first]], graph.end[graph.job_before[first]]
            if graph.machine_before[first] == none or by_machine + _chance(memory.counts) < by_job + 0.5:
                break
            first = graph.machine_before[first]
        at = first
        while at != graph.machine_after[last]:
            _rate_transfers(shop, graph, memory, at, thrift)
            opens, closes = graph.job_before[first] != none, graph.job_after[last] != none
            for step in range(-1, 2, 2):
                edge, inward = (last, at == first and opens) if step > 0 else (first, at == last and closes)
                if inward or (closes if step > 0 else opens):
                    _rate_shifts(graph, memory, at, edge, inward, step)
            at = graph.machine_after[at]
            operations += 1
        last = graph.job_before[first]
    return operations


@inner_kernel
def _move(shop: JobShop, graph: Graph, memory: Memory, free_at: int) -> None:
    """Make the best move that was offered, and forbid its undoing until `free_at`."""
    at, way, slot = memory.counts[OPERATION], memory.counts[WAY], memory.counts[SLOT]
    source, target, queues = shop.machine[graph.way[at]], shop.machine[way], graph.queues
    if source != target:
        memory.way_free_at[graph.way[at]] = free_at
    else:
        for each in range(min(slot, graph.slot[at]), max(slot, graph.slot[at]) + 1):
            passed = queues[source, each]
            memory.arc_free_at[_arc(at, passed) if slot > graph.slot[at] else _arc(passed, at)] = free_at
    before, after = graph.machine_before[at], graph.machine_after[at]
    graph.machine_after[before], graph.machine_before[after] = after, before
    for each in range(graph.slot[at], graph.lengths[source] + 1):
        queues[source, each] = queues[source, each + 1]
        graph.slot[queues[source, each]] = each
    graph.lengths[source] -= 1
    for each in range(graph.lengths[target], slot - 1, -1):
        queues[target, each + 1] = queues[target, each]
        graph.slot[queues[target, each]] = each + 1
    graph.lengths[target] += 1
    queues[target, slot] = at
    graph.slot[at], graph.way[at], graph.time[at] = slot, way, shop.time[way]
    before, after = queues[target, slot - 1], queues[target, slot + 1]
    graph.machine_before[at], graph.machine_after[at] = before, after
    graph.machine_after[before] = graph.machine_before[after] = at


@inner_kernel
def _resort(graph: Graph, at: int) -> tuple[int, int]:
    """Mend the sequence after a move: the operation, and what hangs on it, passes its new neighbour.

    Returns the first and last places that changed.
    """
    none, origin = len(graph.sequence), graph.rank[at]
    step, by_job, by_machine = 1, graph.job_before, graph.machine_before
    if graph.rank[by_machine[at]] < origin:
        step, by_job, by_machine = -1, graph.job_after, graph.machine_after
        if not 0 <= graph.rank[by_machine[at]] < origin:
            return origin, origin
    far = graph.rank[by_machine[at]]
    place, held, rank = origin, 0, origin
    while rank != far + step:
        each = graph.sequence[rank]
        if each == at or graph.rank[by_job[each]] == none or graph.rank[by_machine[each]] == none:
            graph.spare[held], graph.rank[each] = each, none
            held += 1
        else:
            graph.sequence[place], graph.rank[each] = each, place
            place += step
        rank += step
    for each in range(held):
        graph.sequence[place], graph.rank[graph.spare[each]] = graph.spare[each], place
        place += step
    return min(origin, far), max(origin, far)


@kernel
def search(
    shop: JobShop, graph: Graph, memory: Memory, patience: int, thrift: float, tenure: float, enough: Ints
) -> None:
    """Move until `patience` moves in a row bring no new best, or the best is no more than `enough[0]`.

    Another thread may raise that. Of two schedules that are as long, the one with less work is better.
    A move is tabu for up to `tenure` times the operations on the path.
    """
    counts, since, until = memory.counts, 0, len(graph.sequence) - 1
    stalled = work = least_work = 0
    while True:
        _measure(graph, since, until)
        last, latest = 0, -1.0
        for job in range(1, len(shop.first_operation)):
            at = shop.first_operation[job] - 1
            end = graph.end[at] + 0.5 * _chance(counts)
            if end > latest:
                last, latest = at, end
        stalled += 1
        if graph.end[last] < counts[LEAST_MAKESPAN] + (work < least_work):
            counts[LEAST_MAKESPAN], least_work, stalled = graph.end[last], work, 0
            for at in range(len(graph.sequence)):
                memory.best_sequence[at], memory.best_way[at] = graph.sequence[at], graph.way[at]
                memory.best_end[at] = graph.end[at]
        if stalled >= patience or counts[LEAST_MAKESPAN] <= enough[0]:
            return
        counts[ITERATION] += 1
        memory.score[0] = np.inf
        operations = _rate_path(shop, graph, memory, last, thrift)
        if memory.score[0] == np.inf:
            continue
        at = counts[OPERATION]
        before, after = graph.machine_before[at], graph.machine_after[at]
        work += shop.time[counts[WAY]] - graph.time[at]
        _move(
            shop,
            graph,
            memory,
            counts[ITERATION] + 2 + int((4 + tenure * operations) * (0.3 + _chance(counts))),
        )
        since, until = _resort(graph, at)
        until = max(until, graph.rank[before], graph.rank[graph.machine_before[at]])
        if graph.rank[after] >= 0:
            since = min(since, graph.rank[after])
