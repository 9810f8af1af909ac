"""What a shop has and what it must make. Times are epoch seconds, and durations seconds."""

from collections.abc import Mapping
from datetime import time
from functools import cached_property
from itertools import pairwise
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    ModelWrapValidatorHandler,
    ValidationError,
    model_validator,
)

from twin.messages import Floor, Name, Point
from twin.production.rules import (
    broken,
    first_broken,
    known_zone,
    require_distinct,
    require_known,
    rule,
    within,
)
from twin.units import DAY_S

MOST_MACHINES, MOST_STEPS, MOST_ROBOTS, MOST_LOTS = 500, 200, 500, 500_000
_LONGEST_S = 100 * 366 * DAY_S

Duration = Annotated[float, within(0, _LONGEST_S, "a time from 0 to 100 years")]
Period = Annotated[float, within(0.001, _LONGEST_S, "a time from 0.001 s to 100 years")]
Moment = Annotated[float, within(0, 7_258_118_400, "a date from 1970 to 2199")]
Amount = Annotated[float, within(0, 10**12)]
Power = Annotated[float, within(0, 100_000, "from 0 to 100,000 kW")]
Count = Annotated[int, within(1, 10**9)]


class Part(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Checked(Part):
    """Refused with a `BrokenRule` as it is made, or copied with a change."""

    @model_validator(mode="wrap")
    @classmethod
    def _in_plain_words(cls, fields: Any, validate: ModelWrapValidatorHandler[Self]) -> Self:
        try:
            return validate(fields)
        except ValidationError as error:
            name = fields.get("name", "") if isinstance(fields, dict) else ""
            raise first_broken(f"{cls.__name__} {name}".strip(), error) from None

    def model_copy(self, *, update: Mapping[str, Any] | None = None, deep: bool = False) -> Self:
        """Pydantic's own would skip the rules, and keep cached properties that are no longer true."""
        return type(self)(
            **{name: getattr(self, name) for name in type(self).model_fields} | dict(update or {})
        )


class Machine(Checked):
    name: Name
    position: Point | None = None
    """Where parts are brought and fetched. Without it, they take no time to carry."""
    floor: Floor = 0
    buffer: Annotated[int, within(0, 10**9)] | None = None
    """How many lots may wait in front of it. Without a number, any."""
    running_kw: Power = 0.0
    idle_kw: Power = 0.0
    mtbf_s: Period | None = None
    """Of running time. Without it, it never fails."""
    mttr_s: Duration = 0.0


class Way(Checked):
    """One machine's way of doing a step."""

    machine: Name
    cycle_s: Period
    """The ideal time for one part."""
    setup_s: Duration = 0.0
    """When the machine last did another product or step."""
    scrap_share: Annotated[float, within(0, 1, "from 0% to 100%")] = 0.0


class Step(Checked):
    name: Name
    ways: Annotated[tuple[Way, ...], rule(len, "must name a machine.")]

    def model_post_init(self, context: object) -> None:
        require_distinct(self.ways, "machine", f"is listed twice for the step {self.name!r}.")


class Product(Checked):
    name: Name
    steps: tuple[Step, ...]
    """In order."""
    lot_size: Count = 1
    """The most parts that are worked and carried together."""
    material: Name | None = None
    material_per_part: Amount = 1.0

    def model_post_init(self, context: object) -> None:
        if not 1 <= len(self.steps) <= MOST_STEPS:
            raise broken(
                self, "name", f"has {len(self.steps)} steps in its routing, and needs 1 to {MOST_STEPS}."
            )


class Order(Checked):
    name: Name
    product: Name
    quantity: Count
    release_s: Moment | None = None
    due_s: Moment | None = None

    def model_post_init(self, context: object) -> None:
        if self.release_s is not None and self.due_s is not None and self.due_s <= self.release_s:
            raise broken(self, "due_s", "is not after the order's release.")


class Material(Checked):
    name: Name
    on_hand: Amount
    delivery: Amount = 0.0
    delivery_every_s: Period | None = None

    def model_post_init(self, context: object) -> None:
        if self.delivery and self.delivery_every_s is None:
            raise broken(self, "delivery", "never comes. Say how often, under 'delivery every'.")


class Shift(Checked):
    """By the wall clock of the shop's time zone. One that ends no later than it starts ends the next day."""

    name: Name
    days: Annotated[tuple[Annotated[int, within(0, 6)], ...], rule(len, "must name a day.")]
    """On which it starts. Monday is 0."""
    start: time
    end: time


class Maintenance(Checked):
    machine: Name
    start_s: Moment
    end_s: Moment

    def model_post_init(self, context: object) -> None:
        if self.end_s <= self.start_s:
            raise broken(self, "end_s", "is not after the start.")


class Shop(Checked):
    machines: tuple[Machine, ...] = ()
    products: tuple[Product, ...] = ()
    orders: tuple[Order, ...] = ()
    materials: tuple[Material, ...] = ()
    shifts: tuple[Shift, ...] = ()
    """Without any, it works around the clock."""
    maintenance: tuple[Maintenance, ...] = ()
    time_zone: Annotated[str, AfterValidator(known_zone)] = "UTC"
    robots: Annotated[
        int, within(1, MOST_ROBOTS, f"from 1 to {MOST_ROBOTS}. A person with a trolley counts as one")
    ] = 1
    """That carry lots between machines."""
    handling_s: Duration = 0.0
    """To load and to unload, each."""

    @cached_property
    def machine_named(self) -> dict[str, Machine]:
        return {each.name: each for each in self.machines}

    @cached_property
    def product_named(self) -> dict[str, Product]:
        return {each.name: each for each in self.products}

    def model_post_init(self, context: object) -> None:
        for parts in (self.machines, self.products, self.orders, self.materials):
            require_distinct(parts, "name", "is listed twice. Remove or rename one.")
        ways = [way for product in self.products for step in product.steps for way in step.ways]
        require_known([*ways, *self.maintenance], "machine", self.machine_named)
        require_known(self.orders, "product", self.product_named)
        require_known(self.products, "material", {each.name for each in self.materials})
        self._require_shifts_apart()
        self._require_modest_size()

    def _require_shifts_apart(self) -> None:
        week = [(day * DAY_S + _of_day_s(shift.start), shift) for shift in self.shifts for day in shift.days]
        week.sort(key=lambda start: start[0])
        next_week = [(start_s + 7 * DAY_S, shift) for start_s, shift in week[:1]]
        for (start_s, shift), (next_start_s, following) in pairwise(week + next_week):
            length_s = (_of_day_s(shift.end) - _of_day_s(shift.start)) % DAY_S or DAY_S
            if start_s + length_s > next_start_s:
                cause = f"overlaps the shift {shift.name!r}, which lasts until {shift.end:%H:%M}."
                raise broken(following, "start", cause)

    def _require_modest_size(self) -> None:
        if len(self.machines) > MOST_MACHINES:
            raise broken(
                self.machines[MOST_MACHINES], "name", f"is past the limit of {MOST_MACHINES} machines."
            )
        lots = 0
        for order in self.orders:
            lots += -(-order.quantity // self.product_named[order.product].lot_size)
            if lots > MOST_LOTS:
                cause = f"takes the orders past the limit of {MOST_LOTS:,} lots. Raise the lot size."
                raise broken(order, "quantity", cause)


def _of_day_s(clock: time) -> int:
    return clock.hour * 3600 + clock.minute * 60 + clock.second
