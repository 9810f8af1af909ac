"""Kernels that book operations one by one under a real shop's conditions.

A job takes a place at its next machine as it leaves the last, and blocks that one until a place is free.
Once all of a machine's places are promised, the next booking is one of its own jobs. So a job always finds
a place whose time is known, and machines never block each other in a ring.
"""

from typing import NamedTuple

import numpy as np

from models.scheduling.kernels import inner_kernel
from models.scheduling.problem import NEVER, Conditions, Floats, Ints, JobShop

SOONEST = -1
"""In place of a way: whichever ends first."""
NOBODY = -1


class Board(NamedTuple):
    """A schedule as it is being laid out."""

    way: Ints
    start: Ints
    end: Ints
    setup: Ints
    blocked: Ints
    next_operation: Ints
    """(jobs,) As are the next four."""
    listed: Ints
    """The operation that its next entry in the list stands for."""
    promised: Ints
    """The way of its next operation, or SOONEST while that is open."""
    ready: Ints
    place: Ints
    free: Ints
    """(machines,) As are the next six."""
    queued: Ints
    """The work that is promised to it and not booked."""
    waiters: Ints
    entered: Ints
    """How many jobs have taken a place there."""
    left: Ints
    family: Ints
    span: Ints
    """None before this one is open when the machine is free."""
    order_end: Ints
    waiting: Ints
    """(machines, places) The first `waiters` jobs have a place and are not booked, the longest first."""
    vacated: Ints
    """(machines, places) When each place was last given up. They are used in turn."""
    totals: Floats
    """Makespan, lateness and energy."""


def empty_board(shop: JobShop, conditions: Conditions) -> Board:
    sizes = [len(shop.job)] * 5 + [len(conditions.release)] * 5 + [shop.machines] * 7 + [len(conditions.due)]
    places = np.zeros((2, shop.machines, conditions.places.max()), np.int64)
    return Board._make([*(np.zeros(size, np.int64) for size in sizes), *places, np.zeros(3)])


@inner_kernel
def clear(shop: JobShop, conditions: Conditions, board: Board) -> None:
    for job in range(len(board.ready)):
        board.next_operation[job] = board.listed[job] = shop.first_operation[job]
        board.promised[job] = SOONEST
        board.ready[job] = conditions.release[job]
        board.place[job] = conditions.place[job]
    for machine in range(shop.machines):
        board.free[machine] = board.span[machine] = board.queued[machine] = 0
        board.waiters[machine] = board.entered[machine] = board.left[machine] = 0
        for place in range(conditions.places[machine]):
            board.vacated[machine, place] = 0
        board.family[machine] = conditions.set_up_for[machine]
    for order in range(len(board.order_end)):
        board.order_end[order] = 0


@inner_kernel
def setup_for(shop: JobShop, conditions: Conditions, board: Board, job: int, way: int) -> int:
    changes = board.family[shop.machine[way]] != conditions.family[board.next_operation[job]]
    return int(conditions.setup[way] * changes)


@inner_kernel
def fit(shop: JobShop, conditions: Conditions, board: Board, job: int, way: int) -> tuple[int, int, int]:
    """The start, end and last span of a job's next operation, if it came next on this way's machine."""
    machine = shop.machine[way]
    start = max(board.free[machine], board.ready[job] + conditions.carrying[board.place[job], machine])
    span = board.span[machine]
    while conditions.closes[machine, span] <= start:
        span += 1
    start = max(start, conditions.opens[machine, span])
    end = start + setup_for(shop, conditions, board, job, way) + shop.time[way]
    while end > conditions.closes[machine, span]:
        end += conditions.opens[machine, span + 1] - conditions.closes[machine, span]
        span += 1
    return start, end, span


@inner_kernel
def _needs_place(conditions: Conditions, job: int, machine: int) -> bool:
    return bool(conditions.places[machine] > 0 and conditions.place[job] < 0)


@inner_kernel
def _place_free(conditions: Conditions, board: Board, job: int, machine: int) -> int:
    """When the job could have a place there."""
    if board.place[job] == machine or not _needs_place(conditions, job, machine):
        return 0
    return int(board.vacated[machine, board.entered[machine] % conditions.places[machine]])


@inner_kernel
def _best_way(shop: JobShop, conditions: Conditions, board: Board, job: int, wish: int, early: bool) -> int:
    """A choice that is made `early` counts the work that waits for each machine."""
    operation = board.next_operation[job]
    way, last = shop.first_way[operation], shop.first_way[operation + 1]
    if wish != SOONEST or last == way + 1:
        return int(max(wish, way))
    least = NEVER
    for other in range(way, last):
        end = fit(shop, conditions, board, job, other)[1] + early * board.queued[shop.machine[other]]
        if end < least:
            way, least = other, end
    return int(way)


@inner_kernel
def _send_on(shop: JobShop, conditions: Conditions, board: Board, job: int, wishes: Ints) -> None:
    """If places are scarce for the job's next operation, choose its way now, and wait for one."""
    operation = board.next_operation[job]
    scarce = False
    for way in range(shop.first_way[operation], shop.first_way[operation + 1]):
        scarce |= _needs_place(conditions, job, shop.machine[way])
    if not scarce:
        return
    way = board.promised[job] = _best_way(shop, conditions, board, job, wishes[operation], True)
    here, goal = board.place[job], shop.machine[way]
    board.ready[job] = board.free[here] = max(board.ready[job], _place_free(conditions, board, job, goal))
    board.blocked[operation - 1] = board.ready[job] - board.end[operation - 1]
    board.queued[goal] += shop.time[way]
    if _needs_place(conditions, job, goal):
        board.entered[goal] += goal != here
        board.waiting[goal, board.waiters[goal]] = job
        board.waiters[goal] += 1


@inner_kernel
def _take_in(shop: JobShop, conditions: Conditions, board: Board, job: int, way: int) -> None:
    """The job comes out of the machine's buffer, or takes a place there for its first operation."""
    machine = shop.machine[way]
    if board.promised[job] != SOONEST:
        board.promised[job] = SOONEST
        board.queued[machine] -= shop.time[way]
        kept = 0
        for slot in range(board.waiters[machine]):
            board.waiting[machine, kept] = other = board.waiting[machine, slot]
            kept += other != job
        board.waiters[machine] = kept
    elif _needs_place(conditions, job, machine):
        board.entered[machine] += 1


@inner_kernel
def book_next(shop: JobShop, conditions: Conditions, board: Board, job: int, wishes: Ints) -> int:
    """Put a job's next operation last on a machine. Returns the job that must be booked next, or NOBODY."""
    operation, way = board.next_operation[job], board.promised[job]
    if way == SOONEST:
        way = _best_way(shop, conditions, board, job, wishes[operation], False)
    machine = shop.machine[way]
    board.way[operation], board.blocked[operation] = way, 0
    board.setup[operation] = setup_for(shop, conditions, board, job, way)
    board.start[operation], board.end[operation], board.span[machine] = fit(shop, conditions, board, job, way)
    _take_in(shop, conditions, board, job, way)
    board.ready[job] = board.free[machine] = board.end[operation]
    board.place[job] = machine
    board.family[machine] = conditions.family[operation]
    board.next_operation[job] += 1
    if board.next_operation[job] < shop.first_operation[job + 1]:
        _send_on(shop, conditions, board, job, wishes)
    goal = NOBODY if board.promised[job] == SOONEST else shop.machine[board.promised[job]]
    if goal != machine and _needs_place(conditions, job, machine):
        board.vacated[machine, board.left[machine] % conditions.places[machine]] = board.ready[job]
        board.left[machine] += 1
    if goal != NOBODY and board.waiters[goal] == conditions.places[goal] > 0:
        return int(board.waiting[goal, 0])
    return NOBODY
