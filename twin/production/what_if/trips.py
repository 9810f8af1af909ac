"""The routes between machines that trade parts, before and after a sketch's changes."""

import math
from collections import defaultdict
from contextlib import suppress
from itertools import pairwise, product
from typing import NamedTuple

from twin.errors import InputError
from twin.fleet.routes import Route, RouteMap
from twin.production.carrying import REACH_M
from twin.production.shop import Shop
from twin.production.what_if.sketch import Sketch, newly_placed

MOST_TRIPS = 60

Pair = tuple[str, str]


class Trip(NamedTuple):
    machines: Pair
    before: Route | None
    """None for a machine that was not there, or that no robot could reach."""
    after: Route | None

    @property
    def is_changed(self) -> bool:
        return self.before != self.after


def trips(sketch: Sketch) -> list[Trip]:
    """Those that the changes touch come first, and within each kind the busiest."""
    lots = lots_between(sketch.after)
    moved = {machine.name for machine in newly_placed(sketch.before, sketch.after)}
    found = []
    for pair in sorted(lots, key=lambda pair: (moved.isdisjoint(pair), -lots[pair]))[:MOST_TRIPS]:
        before = _route(sketch.before, pair, sketch.routes)
        after = before if moved.isdisjoint(pair) else _route(sketch.after, pair, sketch.routes)
        found.append(Trip(pair, before, after))
    return found


def lots_between(shop: Shop) -> dict[Pair, float]:
    """Of the orders, either way, if the machines of a step took equal shares. Only placed machines."""
    ordered = defaultdict[str, int](int)
    for order in shop.orders:
        ordered[order.product] += math.ceil(order.quantity / shop.product_named[order.product].lot_size)
    placed = {machine.name for machine in shop.machines if machine.position}
    lots = defaultdict[Pair, float](float)
    for name, count in ordered.items():
        for step, following in pairwise(shop.product_named[name].steps):
            for way, next_way in product(step.ways, following.ways):
                one, other = sorted((way.machine, next_way.machine))
                if one != other and {one, other} <= placed:
                    lots[one, other] += count / len(step.ways) / len(following.ways)
    return lots


def _route(shop: Shop, pair: Pair, routes: RouteMap | None) -> Route | None:
    start, goal = (shop.machine_named[name].position if name in shop.machine_named else None for name in pair)
    if not (start and goal):
        return None
    if not routes:
        return Route((start, goal), math.dist(start, goal))
    start, goal = routes.nearest_free(start, REACH_M), routes.nearest_free(goal, REACH_M)
    with suppress(InputError):
        return routes.route(start, goal) if start and goal else None
    return None
