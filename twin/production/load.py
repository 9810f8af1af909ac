"""How full a shop's orders make each machine: an estimate, with no waiting in it."""

from collections import Counter

from twin.production.calendar import shift_spans, working_spans
from twin.production.shop import Machine, Part, Shop, Way
from twin.units import WEEK_S

SLICES = 100
"""A step's work is handed to its machines in this many parts."""
CROWDING = 8
"""So high that the emptier machine gets a part, and the quicker one only if they are nearly level."""


class MachineLoad(Part):
    machine: str
    shift_s: float
    """Less its maintenance."""
    work_s: float
    """Cycles, one set-up for each order and step, and the repairs that they are expected to bring."""
    own_work_s: float
    """The part of it that no other machine can do."""
    share: float | None
    """Of its shift time, if it has any."""


class Load(Part):
    since_s: float
    until_s: float
    machines: tuple[MachineLoad, ...]


def load_of(shop: Shop, now_s: float) -> Load:
    """From the first release, or else now, to the last due date, or else for a week."""
    since_s = min(
        (now_s if each.release_s is None else each.release_s for each in shop.orders), default=now_s
    )
    until_s = max((each.due_s for each in shop.orders if each.due_s and each.due_s > since_s), default=0)
    until_s = until_s or since_s + WEEK_S
    shift_s = _shift_s(shop, since_s, until_s)
    steps = _steps_s(shop)
    own_s = dict.fromkeys(shift_s, 0.0)
    for name, step_s in (next(iter(step.items())) for step in steps if len(step) == 1):
        own_s[name] += step_s
    work_s, shared = dict(own_s), [step for step in steps if len(step) > 1]
    for step in shared * SLICES:
        fullness = {name: (work_s[name] + step[name] / SLICES) / max(shift_s[name], 1) for name in step}
        _, name = min((step[name] * fullness[name] ** CROWDING, name) for name in step)
        work_s[name] += step[name] / SLICES
    loads = (
        MachineLoad(
            machine=name,
            shift_s=shift_s[name],
            work_s=work_s[name],
            own_work_s=own_s[name],
            share=work_s[name] / shift_s[name] if shift_s[name] else None,
        )
        for name in shift_s
    )
    return Load(since_s=since_s, until_s=until_s, machines=tuple(loads))


def _shift_s(shop: Shop, since_s: float, until_s: float) -> dict[str, float]:
    all_s = sum(span.end_s - span.start_s for span in shift_spans(shop, since_s, until_s))
    return dict.fromkeys(shop.machine_named, all_s) | {
        name: sum(end_s - start_s for start_s, end_s in working_spans(shop, name, since_s, until_s))
        for name in {each.machine for each in shop.maintenance}
    }


def _steps_s(shop: Shop) -> list[dict[str, float]]:
    """For each step of each product, how long each of its machines would take over all the orders."""
    orders, parts = Counter(order.product for order in shop.orders), Counter[str]()
    for order in shop.orders:
        parts[order.product] += order.quantity
    return [
        {way.machine: _work_s(way, shop.machine_named[way.machine], parts[name], count) for way in step.ways}
        for name, count in orders.items()
        for step in shop.product_named[name].steps
    ]


def _work_s(way: Way, machine: Machine, parts: int, orders: int) -> float:
    repairs = machine.mttr_s / machine.mtbf_s if machine.mtbf_s else 0.0
    return parts * way.cycle_s * (1 + repairs) + orders * way.setup_s
