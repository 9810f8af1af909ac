"""How far a shop's work has come at one moment. Schedules and what-ifs start from this."""

from twin.messages import Name
from twin.production.shop import Part


class Lot(Part):
    """Parts of one order that have been started, and are not finished."""

    order: Name
    parts: int
    step: int
    """Into its product's steps: the one that it is in, or waits for."""
    at: Name
    """The machine where it lies."""
    left_s: float | None = None
    """If that machine is working on it."""


class Standing(Part):
    now_s: float
    lots: tuple[Lot, ...] = ()
    done: dict[Name, int] = {}
    """For each order, the parts that have left the shop, good or scrapped."""
    down_until_s: dict[Name, float] = {}
    set_up_for: dict[Name, tuple[Name, int]] = {}
    """Each machine's last product and step."""
