"""What can be changed in a shop. Each change makes another shop, and leaves the first as it is."""

from collections.abc import Iterable
from datetime import datetime
from itertools import count
from typing import Annotated, Any, Literal, Self
from zoneinfo import ZoneInfo

from pydantic import Field, model_validator

from twin.errors import InputError
from twin.messages import Name, Point
from twin.production.rules import unknown
from twin.production.shop import Machine, Maintenance, Moment, Part, Period, Shop
from twin.wording import listed

NEVER_S = 4_102_444_800.0
"""The year 2100, when a machine that is down for good comes back."""


class Mix(Part):
    """More or less of one product: the quantities of its orders are multiplied."""

    kind: Literal["mix"] = "mix"
    product: Name
    factor: float = Field(ge=0, le=100)

    def apply(self, shop: Shop) -> Shop:
        if self.product not in shop.product_named:
            raise _unknown("product", self.product, shop.product_named)
        orders, owed = [], 0.0
        for order in shop.orders:
            quantity = order.quantity
            if order.product == self.product:  # what rounding leaves goes to the next order
                owed += quantity * self.factor
                quantity = round(owed)
                owed -= quantity
            if quantity > 0:
                orders.append(order.model_copy(update={"quantity": quantity}))
        return _with(shop, orders=orders)

    def words(self, shop: Shop) -> str:
        return f"Make {self.factor:g} times as much of {self.product}"


class AddMachine(Part):
    """A copy of a machine, which can do all that it does and has no maintenance planned."""

    kind: Literal["add-machine"] = "add-machine"
    like: Name
    position: Point | None = None
    """Without it, beside the original."""

    def apply(self, shop: Shop) -> Shop:
        original = _machine(shop, self.like)
        names = (f"{self.like[:100]} ({number})" for number in count(2))
        name = next(each for each in names if each not in shop.machine_named)
        products = [product.model_dump() for product in shop.products]
        for step in (step for product in products for step in product["steps"]):
            step["ways"] += tuple(
                way | {"machine": name} for way in step["ways"] if way["machine"] == self.like
            )
        added = original.model_copy(update={"name": name, "position": self.position or original.position})
        return _with(shop, machines=(*shop.machines, added), products=products)

    def words(self, shop: Shop) -> str:
        return f"Add a machine like {self.like}" + (f" at {_spot(self.position)}" if self.position else "")


class TakeDown(Part):
    """Without times, for good."""

    kind: Literal["take-down"] = "take-down"
    machine: Name
    start_s: Moment = 0.0
    end_s: Moment = NEVER_S

    @model_validator(mode="after")
    def _ends_later(self) -> Self:
        if self.end_s <= self.start_s:
            raise ValueError("it must end after it starts")
        return self

    def apply(self, shop: Shop) -> Shop:
        _machine(shop, self.machine)
        return _with(shop, maintenance=(*shop.maintenance, self.model_dump(exclude={"kind"})))

    def words(self, shop: Shop) -> str:
        since = f" from {clock(shop, self.start_s)}" if self.start_s else ""
        until = f"until {clock(shop, self.end_s)}" if self.end_s < NEVER_S else "for good"
        return f"Take {self.machine} down{since} {until}"


class MoveMaintenance(Part):
    """A machine's first maintenance that starts at `from_s` or later. It keeps its length."""

    kind: Literal["move-maintenance"] = "move-maintenance"
    machine: Name
    from_s: Moment
    to_s: Moment

    def apply(self, shop: Shop) -> Shop:
        at = self._index(shop)
        stops = list(shop.maintenance)
        end_s = self.to_s + stops[at].end_s - stops[at].start_s
        stops[at] = stops[at].model_copy(update={"start_s": self.to_s, "end_s": end_s})
        return _with(shop, maintenance=stops)

    def words(self, shop: Shop) -> str:
        planned = clock(shop, shop.maintenance[self._index(shop)].start_s)
        return f"Move the maintenance of {self.machine} from {planned} to {clock(shop, self.to_s)}"

    def _index(self, shop: Shop) -> int:
        _machine(shop, self.machine)
        coming = [
            (stop.start_s, at)
            for at, stop in enumerate(shop.maintenance)
            if stop.machine == self.machine and stop.start_s >= self.from_s
        ]
        if not coming:
            raise InputError(f"{self.machine} has no maintenance planned from {clock(shop, self.from_s)} on.")
        return min(coming)[1]


class Service(Part):
    """New maintenance. Like any, it averts a failure that is forecast for after its start."""

    kind: Literal["service"] = "service"
    machine: Name
    start_s: Moment
    length_s: Period

    def apply(self, shop: Shop) -> Shop:
        _machine(shop, self.machine)
        stop = Maintenance(machine=self.machine, start_s=self.start_s, end_s=self.start_s + self.length_s)
        return _with(shop, maintenance=(*shop.maintenance, stop))

    def words(self, shop: Shop) -> str:
        return f"Service {self.machine} on {clock(shop, self.start_s)} for {self.length_s / 60:,.0f} min"


class PutAhead(Part):
    """An order's lots go first at every machine. A shop has no priorities, so only a simulation knows."""

    kind: Literal["put-ahead"] = "put-ahead"
    order: Name

    def apply(self, shop: Shop) -> Shop:
        if self.order not in (names := [order.name for order in shop.orders]):
            raise InputError(f"{self.order} {unknown(self.order, 'the orders', names)}")
        return shop

    def words(self, shop: Shop) -> str:
        return f"Put {self.order} ahead of the other orders"


class AddRobots(Part):
    kind: Literal["add-robots"] = "add-robots"
    robots: int = Field(default=1, ge=1, le=100)

    def apply(self, shop: Shop) -> Shop:
        return _with(shop, robots=shop.robots + self.robots)

    def words(self, shop: Shop) -> str:
        return "Add a robot" if self.robots == 1 else f"Add {self.robots} robots"


class MoveMachine(Part):
    kind: Literal["move-machine"] = "move-machine"
    machine: Name
    position: Point

    def apply(self, shop: Shop) -> Shop:
        moved = _machine(shop, self.machine).model_copy(update={"position": self.position})
        return _with(shop, machines=[moved if each.name == moved.name else each for each in shop.machines])

    def words(self, shop: Shop) -> str:
        return f"Move {self.machine} to {_spot(self.position)}"


Change = Annotated[
    Mix | AddMachine | TakeDown | MoveMaintenance | AddRobots | MoveMachine | Service | PutAhead,
    Field(discriminator="kind"),
]


def clock(shop: Shop, moment_s: float) -> str:
    return f"{datetime.fromtimestamp(moment_s, ZoneInfo(shop.time_zone)):%a %Y-%m-%d %H:%M}"


def _with(shop: Shop, **fields: Any) -> Shop:
    return shop.model_copy(update=fields)


def _machine(shop: Shop, name: str) -> Machine:
    if name not in shop.machine_named:
        raise _unknown("machine", name, shop.machine_named)
    return shop.machine_named[name]


def _unknown(kind: str, name: str, known: Iterable[str]) -> InputError:
    return InputError(f"The shop has no {kind} named {name}. It has {listed([*known], 12) or 'none'}.")


def _spot(position: Point) -> str:
    return f"({position[0]:g}, {position[1]:g})"
