"""How far a shop's work has come at one moment. Schedules and what-ifs start from this."""

from collections import defaultdict
from typing import NamedTuple

from pydantic import Field

from twin.errors import InputError
from twin.messages import Name
from twin.production.shop import Moment, Order, Part, Product, Shop


class Lot(Part):
    """Parts of one order that have been started, and are not finished."""

    order: Name
    parts: int = Field(ge=1)
    step: int
    """Into its product's steps: the one that it is in, or waits for."""
    at: Name
    """The machine where it lies."""
    left_s: float | None = None
    """If that machine is working on it."""


class Standing(Part):
    now_s: Moment
    lots: tuple[Lot, ...] = ()
    done: dict[Name, int] = Field(default_factory=dict)
    """For each order, the parts that have left the shop, good or scrapped."""
    down_until_s: dict[Name, float] = Field(default_factory=dict)
    set_up_for: dict[Name, tuple[Name, int]] = Field(default_factory=dict)
    """Each machine's last product and step."""


class LotToMake(NamedTuple):
    order: Order
    product: Product
    number: int
    """Within its order, from 1."""
    parts: int
    ready_s: float
    """Now, or its order's release if that is later and it has not been started."""
    step: int = 0
    """The first that it has not finished."""
    at: str | None = None
    """The machine where it lies, if it has been started."""
    left_s: float | None = None
    """If that machine is working on it."""


def lots_to_make(shop: Shop, standing: Standing) -> list[LotToMake]:
    """Order by order: the lots in progress, then the rest in full lots and one smaller."""
    started = defaultdict[str, list[Lot]](list)
    for lot in standing.lots:
        started[lot.order].append(lot)
    lots: list[LotToMake] = []
    for order in shop.orders:
        product, begun = shop.product_named[order.product], started.pop(order.name, [])
        for number, lot in enumerate(begun, start=1):
            if not 0 <= lot.step < len(product.steps) or lot.at not in shop.machine_named:
                raise InputError(
                    f"A lot of {order.name} is at a step or machine that the shop does not have."
                )
            lots.append(
                LotToMake(order, product, number, lot.parts, standing.now_s, lot.step, lot.at, lot.left_s)
            )
        rest = order.quantity - standing.done.get(order.name, 0) - sum(lot.parts for lot in begun)
        ready_s = max(standing.now_s, order.release_s or standing.now_s)
        for number, left in enumerate(range(rest, 0, -product.lot_size), start=len(begun) + 1):
            lots.append(LotToMake(order, product, number, min(left, product.lot_size), ready_s))
    if started:
        raise InputError(f"A lot of {next(iter(started))} is in progress, but the shop has no such order.")
    return lots
