"""A shop's open work as the solver's arrays, and the solver's answer as a schedule."""

from dataclasses import dataclass, replace
from typing import Self, get_args

import numpy as np
from numpy.typing import NDArray

from models.scheduling.problem import NEVER, Conditions, Ints, JobShop, Solution, ints, job_shop
from twin.errors import InputError
from twin.production.calendar import working_spans
from twin.production.schedules.plan import MOST_OPERATIONS, Goal, Operation, Schedule
from twin.production.shop import Machine, Shop
from twin.production.standing import LotToMake, Standing, lots_to_make
from twin.units import DAY_S, HOUR_S

TICKS_A_SECOND = 1000
GOAL_UNITS = (TICKS_A_SECOND, TICKS_A_SECOND, TICKS_A_SECOND * HOUR_S)
"""What the solver counts for a second of makespan or lateness, and for a kilowatt hour."""
FIRST_HORIZON_S = 28 * DAY_S
LONGEST_S = 5 * 365 * DAY_S
TOO_LONG = "The work would not end within five years. Check the quantities, cycle times, dates and shifts."


@dataclass(frozen=True)
class Posed:
    shop: Shop
    standing: Standing
    lots: list[LotToMake]
    """One for each of the solver's jobs."""
    jobs: JobShop
    conditions: Conditions

    def with_horizon(self, horizon_s: float) -> Self:
        opens, closes = _spans(self.shop, self.standing, horizon_s)
        return replace(
            self, conditions=self.conditions._replace(opens=opens, closes=closes, horizon=_ticks(horizon_s))
        )

    def schedule(self, found: Solution, goal: Goal) -> Schedule:
        assert found.blocked is not None
        jobs, now_s = self.jobs, self.standing.now_s
        steps = (np.arange(len(jobs.job)) - jobs.first_operation[jobs.job]).tolist()
        operations = [
            Operation(
                order=(lot := self.lots[job]).order.name,
                lot=lot.number,
                step=lot.step + step,
                machine=self.shop.machines[machine].name,
                parts=lot.parts,
                start_s=now_s + start / TICKS_A_SECOND,
                end_s=now_s + end / TICKS_A_SECOND,
                setup_s=setup / TICKS_A_SECOND,
                blocked_s=blocked / TICKS_A_SECOND,
            )
            for job, step, machine, start, end, setup, blocked in np.column_stack(
                [jobs.job, steps, jobs.machine[found.way], found.start, found.end, found.setup, found.blocked]
            )[found.sequence].tolist()
        ]
        makespan_s, lateness_s, energy_kwh = np.divide(found.totals, GOAL_UNITS)
        return Schedule(
            goal=goal,
            status="optimal" if found.optimal else "feasible",
            bound=found.bound / GOAL_UNITS[get_args(Goal).index(goal)],
            makespan_s=makespan_s,
            lateness_s=lateness_s,
            energy_kwh=energy_kwh,
            operations=tuple(sorted(operations, key=lambda each: each.start_s)),
        )


def pose(shop: Shop, standing: Standing, carrying_s: NDArray[np.float64]) -> Posed:
    lots = sorted(lots_to_make(shop, standing), key=lambda lot: lot.left_s is None)
    _check(shop, standing, lots)
    machine_at = {machine.name: at for at, machine in enumerate(shop.machines)}
    order_at = {order.name: at for at, order in enumerate(shop.orders)}
    steps = [(product.name, step) for product in shop.products for step in range(len(product.steps))]
    family_of = {step: family for family, step in enumerate(steps)}
    ways = [_ways(lot, machine_at) for lot in lots]
    jobs = [[[way[:2] for way in step] for step in job] for job in ways]
    moving_s = (carrying_s + 2 * shop.handling_s) * (1 - np.eye(len(shop.machines)))
    opens, closes = _spans(shop, standing, FIRST_HORIZON_S)
    conditions = Conditions(
        running=sum(lot.left_s is not None for lot in lots),
        release=ints([_ticks(lot.ready_s - standing.now_s) for lot in lots]),
        place=ints([-1 if lot.at is None else machine_at[lot.at] for lot in lots]),
        order=ints([order_at[lot.order.name] for lot in lots]),
        due=_dues(shop, standing, lots),
        family=ints(
            [
                family_of[lot.product.name, at]
                for lot in lots
                for at in range(lot.step, len(lot.product.steps))
            ]
        ),
        set_up_for=ints([family_of.get(standing.set_up_for.get(name, ("", 0)), -1) for name in machine_at]),
        setup=ints([setup for job in ways for step in job for _, _, setup in step]),
        places=ints([_places(machine, len(lots)) for machine in shop.machines]),
        carrying=ints(np.vstack([np.rint(moving_s * TICKS_A_SECOND), np.zeros(len(shop.machines))])),
        opens=opens,
        closes=closes,
        horizon=_ticks(FIRST_HORIZON_S),
        running_power=np.array([machine.running_kw for machine in shop.machines], float),
        idle_power=np.array([machine.idle_kw for machine in shop.machines], float),
    )
    return Posed(shop, standing, lots, job_shop(jobs, len(shop.machines)), conditions)


def _check(shop: Shop, standing: Standing, lots: list[LotToMake]) -> None:
    operations = sum(len(lot.product.steps) - lot.step for lot in lots)
    if operations > MOST_OPERATIONS:
        raise InputError(
            f"The orders make {operations:,} operations, and a schedule holds {MOST_OPERATIONS:,}. "
            "Use larger lots or fewer orders."
        )
    for lot in lots:
        step = lot.product.steps[lot.step]
        if lot.left_s is not None and all(way.machine != lot.at for way in step.ways):
            raise InputError(
                f"A lot of {lot.order.name} is said to be running on {lot.at}, which cannot do its step "
                f"{step.name!r}."
            )
    ordered = {order.name: order.quantity for order in shop.orders}
    for name in standing.done.keys() - ordered.keys():
        raise InputError(f"Parts of {name} are said to be done, but the shop has no such order.")
    for begun in standing.lots:
        ordered[begun.order] -= begun.parts
        if ordered[begun.order] < 0:
            raise InputError(f"More parts of {begun.order} are said to be in progress than were ordered.")
    for name in standing.down_until_s:
        if name not in shop.machine_named:
            raise InputError(f"{name} is said to be down, but the shop has no such machine.")


def _ways(lot: LotToMake, machine_at: dict[str, int]) -> list[list[tuple[int, int, int]]]:
    """For each step that is left: each machine, with the whole lot's time and the set-up."""
    steps = [
        [(machine_at[way.machine], _ticks(way.cycle_s * lot.parts), _ticks(way.setup_s)) for way in step.ways]
        for step in lot.product.steps[lot.step :]
    ]
    if lot.at is not None and lot.left_s is not None:
        steps[0] = [(machine_at[lot.at], _ticks(max(0.0, lot.left_s)), 0)]
    return steps


def _places(machine: Machine, lots: int) -> int:
    """One on the machine, and its buffer's. 0 if they can never run out."""
    return 0 if machine.buffer is None or machine.buffer + 1 >= lots else machine.buffer + 1


def _dues(shop: Shop, standing: Standing, lots: list[LotToMake]) -> Ints:
    unfinished = {lot.order.name for lot in lots}
    return ints(
        [
            NEVER
            if order.due_s is None or order.name not in unfinished
            else round((order.due_s - standing.now_s) * TICKS_A_SECOND)
            for order in shop.orders
        ]
    )


def _spans(shop: Shop, standing: Standing, horizon_s: float) -> tuple[Ints, Ints]:
    now_s, until_s = standing.now_s, standing.now_s + horizon_s
    by_machine = []
    for machine in shop.machines:
        since_s = min(max(now_s, standing.down_until_s.get(machine.name, now_s)), until_s)
        spans = working_spans(shop, machine.name, since_s, until_s)
        by_machine.append([(_ticks(start_s - now_s), _ticks(end_s - now_s)) for start_s, end_s in spans])
    table = np.full((len(by_machine), max(map(len, by_machine), default=0) + 1, 2), NEVER)
    for row, own in zip(table, by_machine, strict=True):
        row[: len(own) + 1] = [*own, (_ticks(horizon_s), NEVER)]
    return ints(table[..., 0]), ints(table[..., 1])


def _ticks(duration_s: float) -> int:
    if not duration_s <= LONGEST_S:
        raise InputError(TOO_LONG)
    return round(duration_s * TICKS_A_SECOND)
