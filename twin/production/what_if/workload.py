"""All that is the same in every run of one shop, worked out once."""

import math
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from twin.errors import InputError
from twin.production.calendar import shift_spans, working_spans
from twin.production.shop import Shop, Way
from twin.production.standing import LotToMake, Standing, lots_to_make
from twin.production.what_if.known_trips import KnownTrips
from twin.production.what_if.timetable import Timetable
from twin.production.what_if.trial import Trial
from twin.production.what_if.wear import ComingFailure, WornStanding
from twin.units import DAY_S

if TYPE_CHECKING:
    from twin.fleet.routes import RouteMap
    from twin.production.schedules.plan import Schedule

    Ways = RouteMap | KnownTrips | None
    """What tells how long a robot drives. With None, it drives straight."""

MOST_STEPS = 500_000
MOST_FAILURES = 500_000
"""Both in one run."""


class Task(NamedTuple):
    """One step of one lot."""

    rank: int
    """Of the lots in front of a machine, the lowest goes first."""
    ways: dict[int, Way]
    """By machine, the fastest first."""


class Job(NamedTuple):
    lot: LotToMake
    ready_s: float
    """When it is released and has its material. Infinite if that never comes."""
    tasks: tuple[Task, ...]


@dataclass(frozen=True)
class Workload:
    shop: Shop
    standing: Standing
    trial: Trial
    end_s: float
    jobs: list[Job]
    """In the order in which they are ready."""
    shifts: Timetable
    timetables: list[Timetable]
    driving_s: list[list[float]]

    @property
    def failures(self) -> dict[str, ComingFailure]:
        return self.standing.failures if isinstance(self.standing, WornStanding) else {}

    def serviced_s(self, machine: str) -> float:
        """When its next maintenance starts, which averts a failure that is forecast for later."""
        stops = (each for each in self.shop.maintenance if each.machine == machine)
        return min((each.start_s for each in stops if each.end_s > self.standing.now_s), default=math.inf)


def workload(
    shop: Shop,
    standing: Standing,
    routes: "Ways",
    trial: Trial,
    schedule: "Schedule | None" = None,
    ahead: Collection[str] = (),
) -> Workload:
    """Without a schedule, and for steps that it leaves out, the orders that are `ahead` go first, and then
    the lot that was released first."""
    now_s, end_s = standing.now_s, standing.now_s + trial.days * DAY_S
    timetables = [
        Timetable(working_spans(shop, each.name, back_s, end_s) if back_s < end_s else ())
        for each in shop.machines
        for back_s in [max(now_s, standing.down_until_s.get(each.name, now_s))]
    ]
    _check_size(shop, timetables)
    lots = lots_to_make(shop, standing)
    lots.sort(key=lambda lot: (lot.order.name not in ahead, lot.at is None, lot.ready_s))
    tasks = _tasks(shop, lots, schedule)
    ready_s = _with_material(shop, lots, [each[0].rank for each in tasks], now_s)
    jobs = sorted(map(Job, lots, ready_s, tasks), key=lambda job: (job.ready_s, job.lot.at is None))
    return Workload(
        shop,
        standing,
        trial,
        end_s,
        jobs,
        Timetable((span.start_s, span.end_s) for span in shift_spans(shop, now_s, end_s)),
        timetables,
        _driving_s(shop, routes),
    )


def _driving_s(shop: Shop, routes: "Ways") -> list[list[float]]:
    if isinstance(routes, KnownTrips):
        return routes.between(shop)
    from twin.production.carrying import carrying_s  # slow to import

    return [row.tolist() for row in carrying_s(shop, routes)]


def _check_size(shop: Shop, timetables: Sequence[Timetable]) -> None:
    products = [shop.product_named[order.product] for order in shop.orders]
    steps = sum(
        math.ceil(order.quantity / product.lot_size) * len(product.steps)
        for order, product in zip(shop.orders, products, strict=True)
    )
    if steps > MOST_STEPS:
        raise InputError(
            f"The orders come to {steps:,} steps of lots, and a what-if takes {MOST_STEPS:,}. "
            "Use larger lots or fewer orders."
        )
    failures = {
        machine.name: table.total_s / (machine.mtbf_s + machine.mttr_s)
        for machine, table in zip(shop.machines, timetables, strict=True)
        if machine.mtbf_s
    }
    if sum(failures.values()) > MOST_FAILURES:
        raise InputError(
            f"The machines could fail more than {MOST_FAILURES:,} times in a run. "
            f"Check the MTBF of {max(failures, key=failures.__getitem__)}, or simulate fewer days."
        )


def _tasks(shop: Shop, lots: Sequence[LotToMake], schedule: "Schedule | None") -> list[tuple[Task, ...]]:
    """Each lot's. The schedule's have the lowest ranks."""
    index = {machine.name: at for at, machine in enumerate(shop.machines)}
    ways = {
        product.name: [
            {index[way.machine]: way for way in sorted(step.ways, key=lambda way: way.cycle_s)}
            for step in product.steps
        ]
        for product in shop.products
    }
    in_order = sorted(schedule.operations if schedule else (), key=lambda each: (each.start_s, each.step))
    plan = {(each.order, each.lot, each.step): (rank, each.machine) for rank, each in enumerate(in_order)}

    def task(place: int, lot: LotToMake, step: int) -> Task:
        possible = ways[lot.product.name][step]
        rank, machine = plan.get((lot.order.name, lot.number, step), (0, ""))
        if (at := index.get(machine, -1)) in possible:
            return Task(rank, {at: possible[at]})
        return Task(len(in_order) + place, possible)

    return [
        tuple(task(place, lot, step) for step in range(len(lot.product.steps)))
        for place, lot in enumerate(lots)
    ]


def _with_material(shop: Shop, lots: Sequence[LotToMake], ranks: Sequence[int], now_s: float) -> list[float]:
    """When each lot can start. Stock and deliveries go to the lots in the order of their ranks."""
    materials = {material.name: material for material in shop.materials}
    taken = defaultdict[str, float](float)
    ready_s = [lot.ready_s for lot in lots]
    for at in sorted(range(len(lots)), key=ranks.__getitem__):
        lot = lots[at]
        if lot.at is None and (material := materials.get(lot.product.material or "")):
            taken[material.name] += lot.parts * lot.product.material_per_part
            short = round(taken[material.name] - material.on_hand, 9)
            if short > 0 and material.delivery and material.delivery_every_s:
                deliveries = math.ceil(short / material.delivery)
                ready_s[at] = max(lot.ready_s, now_s + deliveries * material.delivery_every_s)
            elif short > 0:
                ready_s[at] = math.inf
    return ready_s
