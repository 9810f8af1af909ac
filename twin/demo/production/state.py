"""All that the simulated plant knows of itself. It is stored whole, so that a restart carries on."""

from dataclasses import dataclass, field
from typing import Literal

from twin.demo.production.wear import Wear


@dataclass(eq=False)
class Lot:
    order: str
    product: str
    parts: int
    at: str
    """The machine where it lies, or that it has left."""
    step: int = 0
    """The first that it has not finished."""
    stage: Literal["waiting", "worked", "blocking", "leaving"] = "waiting"
    bound_for: str | None = None
    """While it is leaving: the machine that keeps a place for it."""
    ready_s: float = 0.0
    """When a robot may next be called for it."""
    mission_id: int | None = None


@dataclass
class Unit:
    """A machine."""

    wear: Wear
    set_up_for: tuple[str, int] | None = None
    setup_left_s: float = 0.0
    work_left_s: float = 0.0
    repaired_s: float | None = None
    """When it will be, while it is down."""


@dataclass
class Book:
    """How far the endless series of orders and services has been written into the shop's tables."""

    origin_s: float
    until_s: float
    orders_written: int = 0
    names: list[str] = field(default_factory=list)
    """Of its orders that are still in the tables. The user's own are never removed."""


@dataclass
class PlantState:
    now_s: float
    book: Book
    units: dict[str, Unit] = field(default_factory=dict)
    lots: list[Lot] = field(default_factory=list)
    finished: list[Lot] = field(default_factory=list)
    """Those that wait to be taken to the finished goods."""
    started: dict[str, int] = field(default_factory=dict)
    """Parts, by order."""
    delivery_due_s: dict[str, float] = field(default_factory=dict)
    has_learnt: bool = False
    advised_until_s: float = 0.0
    """The end of the book when suggestions were last asked for."""

    @property
    def to_carry(self) -> list[Lot]:
        """Those that a machine waits for come first, and then the oldest."""
        leaving = [lot for lot in self.lots if lot.stage == "leaving"]
        return sorted(leaving, key=lambda lot: lot.ready_s) + self.finished
