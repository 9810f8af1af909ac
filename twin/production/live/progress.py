"""How far each order has come, from the parts that machines have counted."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from twin.production.live.memory import Worked
from twin.production.live.state import MachineNow
from twin.production.shop import Order, Product, Shop
from twin.production.standing import Lot, Standing

USUAL_REPAIR_S = 1800.0
"""For a machine whose row gives no time to repair."""
SHORTEST_REST_S = 1.0
"""Of a lot that should be finished by now, and is not."""


class Progress(NamedTuple):
    order: Order
    finished: int
    """Good parts out of the last step."""
    scrap: int
    waiting: tuple[int, ...]
    """For each step, the parts that are in it or wait for it. The first has all that are not started."""
    last: tuple[Worked | None, ...]
    """For each step, the work of the machine that counted last."""

    @property
    def is_done(self) -> bool:
        return not any(self.waiting)


def progress_of(shop: Shop, worked: Sequence[Worked]) -> list[Progress]:
    of_order = defaultdict[str | None, list[Worked]](list)
    for each in sorted(worked, key=lambda each: each.last_s):
        of_order[each.order].append(each)
    return [
        _progress(order, shop.product_named[order.product], of_order[order.name]) for order in shop.orders
    ]


def _progress(order: Order, product: Product, worked: list[Worked]) -> Progress:
    """Parts that a later step counted have passed the earlier ones, even where those do not report."""
    steps = range(len(product.steps))
    own = [[each for each in worked if each.stage == at and each.product == product.name] for at in steps]
    good = [max(0, round(sum(each.good for each in step))) for step in own]
    scrap = [max(0, round(sum(each.scrap for each in step))) for step in own]
    room = max(0, order.quantity - good[-1] - sum(scrap))
    waiting, taken = [0] * len(steps), good[-1] + scrap[-1]
    for at in reversed(steps[1:]):
        waiting[at] = min(room, max(0, good[at - 1] - taken))
        room -= waiting[at]
        taken = max(taken, good[at - 1]) + scrap[at - 1]
    waiting[0] = room
    return Progress(
        order, good[-1], sum(scrap), tuple(waiting), tuple(step[-1] if step else None for step in own)
    )


def stage_of(machine: MachineNow, shop: Shop) -> int | None:
    """The step of its product that it is at, if its names leave only one."""
    if machine.product not in shop.product_named:
        return None
    steps = shop.product_named[machine.product].steps
    able = [at for at, step in enumerate(steps) if any(way.machine == machine.name for way in step.ways)]
    fitting = [at for at in able if steps[at].name == machine.step] or able
    return fitting[0] if len(fitting) == 1 else None


def _at_work(machines: Mapping[str, MachineNow], shop: Shop) -> dict[tuple[str, str, int], list[MachineNow]]:
    """The machines that have a lot on them, by order, product and step."""
    busy = defaultdict[tuple[str, str, int], list[MachineNow]](list)
    for each in machines.values():
        stage = stage_of(each, shop) if each.state in ("running", "setup") else None
        if stage is not None and each.order and each.product:
            busy[each.order, each.product, stage].append(each)
    return busy


def queues(shop: Shop, orders: Sequence[Progress], machines: Mapping[str, MachineNow]) -> Counter[str]:
    """The started lots that wait for each machine. Those that several could take are dealt out evenly."""
    busy, waiting = _at_work(machines, shop), Counter[str]()
    for progress in orders:
        product = shop.product_named[progress.order.product]
        for at, parts in enumerate(progress.waiting[1:], start=1):
            lots = -(-parts // product.lot_size) - len(busy.get((progress.order.name, product.name, at), ()))
            if lots > 0:
                able = sorted((way.machine for way in product.steps[at].ways), key=waiting.__getitem__)
                waiting.update({name: len(range(turn, lots, len(able))) for turn, name in enumerate(able)})
    return waiting


def standing_of(
    shop: Shop,
    orders: Sequence[Progress],
    worked: Sequence[Worked],
    machines: Mapping[str, MachineNow],
    now_s: float,
) -> Standing:
    counted_s = {each.machine: each.last_s for each in sorted(worked, key=lambda each: each.last_s)}
    busy = _at_work(machines, shop)
    own = [machines[name] for name in shop.machine_named]
    return Standing(
        now_s=now_s,
        lots=tuple(lot for each in orders for lot in _lots(each, shop, busy, counted_s, now_s)),
        done={each.order.name: done for each in orders if (done := each.order.quantity - sum(each.waiting))},
        down_until_s={
            each.name: now_s + (shop.machine_named[each.name].mttr_s or USUAL_REPAIR_S)
            for each in own
            if each.state == "down"
            or (each.state == "maintenance" and not _is_planned(each.name, shop, now_s))
        },
        set_up_for={
            each.name: (each.product, stage)
            for each in own
            if each.product and each.state != "setup" and (stage := stage_of(each, shop)) is not None
        },
    )


def _is_planned(machine: str, shop: Shop, now_s: float) -> bool:
    return any(each.machine == machine and each.start_s <= now_s < each.end_s for each in shop.maintenance)


def _lots(
    progress: Progress,
    shop: Shop,
    busy: Mapping[tuple[str, str, int], list[MachineNow]],
    counted_s: Mapping[str, float],
    now_s: float,
) -> Iterator[Lot]:
    """The furthest first. A lot that waits is taken to lie where it was last worked."""
    order, product = progress.order.name, shop.product_named[progress.order.product]
    for at in reversed(range(len(product.steps))):
        rest = progress.waiting[at]
        for machine in busy.get((order, product.name, at), ()):
            if parts := min(rest, product.lot_size):
                rest -= parts
                cycle_s = next(way.cycle_s for way in product.steps[at].ways if way.machine == machine.name)
                began_s = max(machine.since_s or now_s, counted_s.get(machine.name, 0.0))
                spent_s = max(0.0, now_s - began_s)
                left_s = (
                    max(SHORTEST_REST_S, parts * cycle_s - spent_s) if machine.state == "running" else None
                )
                yield Lot(order=order, parts=parts, step=at, at=machine.name, left_s=left_s)
        if at and (source := progress.last[at - 1]):
            for left in range(rest, 0, -product.lot_size):
                yield Lot(order=order, parts=min(left, product.lot_size), step=at, at=source.machine)
