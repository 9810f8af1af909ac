"""The lab's shop as the live demo runs it: faster, around the clock, and with orders that never run out."""

import math
import os
import time
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from itertools import cycle
from zoneinfo import ZoneInfo, available_timezones

from twin.demo.places import FINISHED_GOODS
from twin.demo.production.state import Book
from twin.demo.shop import SHIFTS, WEEKDAYS, lab_shop
from twin.plan.places import Station
from twin.production.shop import Maintenance, Material, Order, Product, Shop
from twin.units import DAY_S, HOUR_S

PACE = 3
"""Cycles, set-ups and handling are so many times shorter than the lab's, so that a visitor sees lots move."""
LAB_DAY_S = 16 * HOUR_S / PACE
"""How long the work of the lab's two shifts then takes."""
AHEAD_S, KEPT_S = 5 * DAY_S, 8 * DAY_S
"""Of orders to come, and of past ones, which the KPIs of a week need."""
DELIVERY_EVERY_S, SPARE_SUPPLY, STOCKED_DELIVERIES = 600.0, 1.3, 36

_LAB = lab_shop(monday_s=0)


def live_shop(stations: Sequence[Station], robots: int, time_zone: str) -> Shop:
    """With no orders yet. A machine is left to the station of its name, or else put at the next in turn."""
    names = {station.name for station in stations}
    in_turn = cycle(station.position for station in stations if station.name != FINISHED_GOODS.name)
    return Shop(
        machines=tuple(
            machine.model_copy(update={"position": None if machine.name in names else next(in_turn, None)})
            for machine in _LAB.machines
        ),
        products=tuple(map(_faster, _LAB.products)),
        materials=tuple(map(_supplied, _LAB.materials)),
        shifts=tuple(shift.model_copy(update={"days": tuple(range(7))}) for shift in SHIFTS),
        time_zone=time_zone,
        robots=max(robots, 1),
        handling_s=_LAB.handling_s // PACE,
    )


def _faster(product: Product) -> Product:
    fields = product.model_dump()
    for way in (way for step in fields["steps"] for way in step["ways"]):
        way.update(cycle_s=way["cycle_s"] / PACE, setup_s=way["setup_s"] / PACE)
    return Product(**fields)


def _supplied(material: Material) -> Material:
    needed = sum(
        order.quantity * product.material_per_part
        for order in _LAB.orders
        if (product := _LAB.product_named[order.product]).material == material.name
    )
    delivery = SPARE_SUPPLY * needed * DELIVERY_EVERY_S / (len(WEEKDAYS) * LAB_DAY_S)
    delivery = round(delivery, 2) if delivery < 1 else math.ceil(delivery)
    on_hand = round(STOCKED_DELIVERIES * delivery)
    return Material(name=material.name, on_hand=on_hand, delivery=delivery, delivery_every_s=DELIVERY_EVERY_S)


def renewed(
    shop: Shop, book: Book, now_s: float, lapsed_s: float, started: Collection[str]
) -> tuple[Shop, Book]:
    """With the orders and services to come, and without those long past.

    The book's orders that were released before `lapsed_s` and never started are withdrawn.
    """
    until_s, number, names = now_s + AHEAD_S, book.orders_written, set(book.names)
    orders = {order.name: order for order in shop.orders}
    while ((order := _order(number, book.origin_s)).release_s or 0) < until_s:
        number += 1
        if order.product in shop.product_named and order.name not in orders:
            orders[order.name] = order
            names.add(order.name)
    for name in names & set(orders):
        if (orders[name].release_s or now_s) < (now_s - KEPT_S if name in started else lapsed_s):
            del orders[name]
    services = (*shop.maintenance, *_services(shop, book.until_s, until_s))
    changes = {
        "orders": tuple(orders.values()),
        "maintenance": tuple(each for each in services if each.end_s > now_s - KEPT_S),
    }
    book = replace(book, until_s=until_s, orders_written=number, names=sorted(names & set(orders)))
    return shop.model_copy(update=changes), book


def _order(number: int, origin_s: float) -> Order:
    """The lab's week of orders, over and over. They come evenly, so that no lull stills the whole shop."""
    order = _LAB.orders[number % len(_LAB.orders)]
    release_day, due_day = ((moment_s or 0) // DAY_S for moment_s in (order.release_s, order.due_s))
    release_s = origin_s + round(number * len(WEEKDAYS) * LAB_DAY_S / len(_LAB.orders) / 60) * 60
    due_s = release_s + (due_day - release_day + 1) * LAB_DAY_S
    return order.model_copy(update={"name": f"WO-{101 + number}", "release_s": release_s, "due_s": due_s})


def _services(shop: Shop, since_s: float, until_s: float) -> Iterator[Maintenance]:
    """The lab's, each week at the same time by the wall clock."""
    then = datetime.fromtimestamp(since_s, ZoneInfo(shop.time_zone))
    monday = then.replace(hour=0, minute=0, second=0, microsecond=0) - timedelta(days=then.weekday())
    while monday.timestamp() < until_s:
        for each in _LAB.maintenance:
            start_s, end_s = ((monday + timedelta(seconds=s)).timestamp() for s in (each.start_s, each.end_s))
            if since_s <= start_s < until_s and each.machine in shop.machine_named:
                yield Maintenance(machine=each.machine, start_s=start_s, end_s=end_s)
        monday += timedelta(weeks=1)


def local_time_zone(now_s: float) -> str:
    """One that keeps this computer's time all year. Python has no name for it, but Unix gives a hint."""
    hint = os.environ.get("TZ") or os.path.realpath("/etc/localtime")
    year_s = [now_s + week * 7 * DAY_S for week in range(53)]

    def agrees(name: str) -> bool:
        return all(
            datetime.fromtimestamp(each, ZoneInfo(name)).utcoffset()
            == timedelta(seconds=time.localtime(each).tm_gmtoff)
            for each in year_s
        )

    names = available_timezones() - {"localtime"}
    hinted = sorted((name for name in names if hint.endswith(name)), key=len, reverse=True)
    return next(filter(agrees, [*hinted, "UTC", *sorted(names)]), "UTC")
