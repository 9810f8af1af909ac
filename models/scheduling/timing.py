"""Kernels that turn a list of jobs into times under a real shop's conditions, and anneal that list.

A job's nth entry in the list stands for its nth operation, so every order of the list is a schedule.
An operation is booked ahead of its entry if its machine's buffer must make room.
"""

from typing import NamedTuple

import numpy as np

from models.scheduling.board import NOBODY, SOONEST, Board, book_next, clear, fit, setup_for
from models.scheduling.kernels import inner_kernel, kernel
from models.scheduling.problem import ENERGY, LATENESS, MAKESPAN, NEVER, Conditions, Floats, Ints, JobShop


class Draft(NamedTuple):
    jobs: Ints
    """(operations,) The list."""
    wish: Ints
    """(operations,) A way, or SOONEST."""


@inner_kernel
def _turn(shop: JobShop, board: Board, job: int) -> int:
    """When a machine could take the job."""
    operation, free = board.next_operation[job], NEVER
    for way in range(shop.first_way[operation], shop.first_way[operation + 1]):
        if board.promised[job] == SOONEST or board.promised[job] == way:
            free = min(free, board.free[shop.machine[way]])
    return int(max(free, board.ready[job]))


@kernel
def queue_up(shop: JobShop, conditions: Conditions, draft: Draft, board: Board) -> None:
    """Fill the draft's list with jobs in the order in which they become ready.

    Where places are scarce, that would start every job at once and clog them. There, whichever machine is
    free next takes the job that was released first.
    """
    clear(shop, conditions, board)
    urgent, scarce = NOBODY, board.vacated.size > 0
    for entry in range(len(draft.jobs)):
        first, earliest = (entry if urgent == NOBODY else urgent), (NEVER, NEVER)
        if entry >= conditions.running and urgent == NOBODY:
            for job in range(len(board.ready)):
                if (
                    board.ready[job] <= earliest[0]
                    and board.next_operation[job] < shop.first_operation[job + 1]
                ):
                    turn = (
                        (_turn(shop, board, job), conditions.release[job])
                        if scarce
                        else (board.ready[job], 0)
                    )
                    if turn < earliest:
                        first, earliest = job, turn
        draft.jobs[entry] = first
        urgent = book_next(shop, conditions, board, first, draft.wish)


@kernel
def lay_out(shop: JobShop, conditions: Conditions, draft: Draft, board: Board, goal: int) -> float:
    """Fill the board. Returns a smoother stand-in for the goal's value, to guide the search."""
    clear(shop, conditions, board)
    for job in draft.jobs:
        board.listed[job] += 1
        urgent = job if board.listed[job] > board.next_operation[job] else NOBODY
        while urgent != NOBODY:
            urgent = book_next(shop, conditions, board, urgent, draft.wish)
    energy = 0.0
    for way in board.way:
        machine = shop.machine[way]
        energy += shop.time[way] * (conditions.running_power[machine] - conditions.idle_power[machine])
    makespan, lateness, mean_end, idle_power, nearly_last = 0, 0, 0.0, 0.0, 0.0
    for job in range(len(board.ready)):
        order = conditions.order[job]
        board.order_end[order] = max(board.order_end[order], board.ready[job])
        mean_end += board.ready[job] / len(board.ready)
    for order in range(len(board.order_end)):
        makespan = max(makespan, board.order_end[order])
        lateness += max(0, board.order_end[order] - conditions.due[order])
    for machine in range(shop.machines):
        idle_power += conditions.idle_power[machine]
        nearly_last += (board.free[machine] / (makespan + 1)) ** 8 / shop.machines
        span = 0
        while span < conditions.opens.shape[1] and conditions.opens[machine, span] < makespan:
            open_for = min(makespan, conditions.closes[machine, span]) - conditions.opens[machine, span]
            energy += open_for * conditions.idle_power[machine]
            span += 1
    board.totals[0], board.totals[1], board.totals[2] = makespan, lateness, energy
    # Few moves change when the last job ends. The other machines' and jobs' ends tell the rest apart.
    if goal == MAKESPAN:
        return float(makespan * (0.3 + nearly_last**0.125) + 0.1 * mean_end)
    return float(board.totals[goal] + 0.3 * mean_end * (idle_power if goal == ENERGY else 1.0))


@kernel
def dispatch(
    shop: JobShop, conditions: Conditions, delay: Floats, thrift: float, draft: Draft, board: Board
) -> None:
    """Fill the draft by always booking the way that scores least.

    It scores its end, plus its own `delay`, plus `thrift` times its set-up.
    """
    clear(shop, conditions, board)
    urgent = NOBODY
    for entry in range(len(draft.jobs)):
        least, chosen_job, chosen_way = np.inf, 0, 0
        for job in range(len(board.ready)) if urgent == NOBODY else range(urgent, urgent + 1):
            operation = board.next_operation[job]
            if operation == shop.first_operation[job + 1] or job != entry < conditions.running:
                continue
            for way in range(shop.first_way[operation], shop.first_way[operation + 1]):
                if board.promised[job] != SOONEST and board.promised[job] != way:
                    continue
                score = fit(shop, conditions, board, job, way)[1] + delay[way]
                score += thrift * setup_for(shop, conditions, board, job, way)
                if score < least:
                    least, chosen_job, chosen_way = score, job, way
        draft.jobs[entry] = chosen_job
        operation = board.next_operation[chosen_job]
        draft.wish[operation] = chosen_way
        urgent = book_next(shop, conditions, board, chosen_job, draft.wish)


@inner_kernel
def _copy(source: Draft, target: Draft) -> None:
    for entry in range(len(source.jobs)):
        target.jobs[entry], target.wish[entry] = source.jobs[entry], source.wish[entry]


@inner_kernel
def _vary(shop: JobShop, conditions: Conditions, draft: Draft, dice: Floats, varied: Draft) -> None:
    """Move a job or its whole order to one end of a stretch of the list, or change ways, or do both.

    Stretches of every length are tried, short ones most.
    """
    kind, where, reach, side, scope, pick = dice[0], dice[1], dice[2], dice[3], dice[4], dice[5]
    _copy(draft, varied)
    entries = len(draft.jobs)
    origin = conditions.running + int(where * (entries - conditions.running))
    job, whole_order = draft.jobs[origin], scope < 0.3
    order, length = conditions.order[job], int((entries + 1.0) ** reach)
    if kind < 0.8:
        step = 1 if side < 0.5 else -1
        far = min(max(origin - step * length, conditions.running), entries - 1)
        slot = far
        for turn in range(2):
            for offset in range(abs(origin - far) + 1):
                other = draft.jobs[far + step * offset]
                moves = conditions.order[other] == order if whole_order else other == job
                if moves == (turn == 0):
                    varied.jobs[slot] = other
                    slot += step
    if kind > 0.6:
        operation = shop.first_operation[job]
        for entry in range(origin):
            operation += draft.jobs[entry] == job
        ways = shop.first_way[operation + 1] - shop.first_way[operation]
        nth = int(pick * (ways + 1))
        for other in range(operation, min(entries, operation + (8 * length if whole_order else 1))):
            alike = conditions.family[other] == conditions.family[operation]
            if alike and conditions.order[shop.job[other]] == order:
                way = shop.first_way[other] + nth
                varied.wish[other] = way if way < shop.first_way[other + 1] else SOONEST


@kernel
def anneal(
    shop: JobShop,
    conditions: Conditions,
    goal: int,
    most_lateness: float,
    drafts: tuple[Draft, Draft, Draft],
    board: Board,
    dice: Floats,
    tolerances: Floats,
) -> None:
    """Try a move for each row of dice, and keep it unless it costs more than its tolerance.

    The drafts are the current one, the best one, and room for a trial.
    """
    current, best, trial = drafts
    lay_out(shop, conditions, best, board, goal)
    least = board.totals[goal]
    cost = lay_out(shop, conditions, current, board, goal)
    for move in range(len(dice)):
        _vary(shop, conditions, current, dice[move], trial)
        trial_cost = lay_out(shop, conditions, trial, board, goal)
        if board.totals[MAKESPAN] > conditions.horizon or board.totals[LATENESS] > most_lateness:
            continue
        if board.totals[goal] < least:
            least = board.totals[goal]
            _copy(trial, best)
        if trial_cost <= cost + tolerances[move]:
            cost = trial_cost
            _copy(trial, current)
