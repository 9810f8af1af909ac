"""What a shop has and what it must make. Times are epoch seconds, and durations seconds."""

from datetime import time
from functools import cached_property

from pydantic import BaseModel, ConfigDict

from twin.messages import Floor, Name, Point


class Part(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Machine(Part):
    name: Name
    position: Point | None = None
    """Where parts are brought and fetched. Without it, they take no time to carry."""
    floor: Floor = 0
    buffer: int | None = None
    """How many lots may wait in front of it. Without a number, any."""
    running_kw: float = 0.0
    idle_kw: float = 0.0
    mtbf_s: float | None = None
    """Of running time. Without it, it never fails."""
    mttr_s: float = 0.0


class Way(Part):
    """One machine's way of doing a step."""

    machine: Name
    cycle_s: float
    """The ideal time for one part."""
    setup_s: float = 0.0
    """When the machine last did another product or step."""
    scrap_share: float = 0.0


class Step(Part):
    name: Name
    ways: tuple[Way, ...]


class Product(Part):
    name: Name
    steps: tuple[Step, ...]
    """In order."""
    lot_size: int = 1
    """The most parts that are worked and carried together."""
    material: Name | None = None
    material_per_part: float = 1.0


class Order(Part):
    name: Name
    product: Name
    quantity: int
    release_s: float | None = None
    due_s: float | None = None


class Material(Part):
    name: Name
    on_hand: float
    delivery: float = 0.0
    delivery_every_s: float | None = None


class Shift(Part):
    """By the wall clock of the shop's time zone. One that ends no later than it starts ends the next day."""

    name: Name
    days: tuple[int, ...]
    """On which it starts. Monday is 0."""
    start: time
    end: time


class Maintenance(Part):
    machine: Name
    start_s: float
    end_s: float


class Shop(Part):
    machines: tuple[Machine, ...] = ()
    products: tuple[Product, ...] = ()
    orders: tuple[Order, ...] = ()
    materials: tuple[Material, ...] = ()
    shifts: tuple[Shift, ...] = ()
    """Without any, it works around the clock."""
    maintenance: tuple[Maintenance, ...] = ()
    time_zone: str = "UTC"
    robots: int = 1
    """That carry lots between machines."""
    handling_s: float = 0.0
    """To load and to unload, each."""

    @cached_property
    def machine_named(self) -> dict[str, Machine]:
        return {each.name: each for each in self.machines}

    @cached_property
    def product_named(self) -> dict[str, Product]:
        return {each.name: each for each in self.products}
