"""A schedule together with what it was made from, and what is asked of a search."""

from typing import NamedTuple

from pydantic import Field

from twin.production.schedules.plan import Goal, Schedule
from twin.production.shop import Order, Part, Shop
from twin.production.standing import Standing

MOST_SECONDS = 600


class Wish(Part):
    goal: Goal = "makespan"
    seconds: float = Field(default=10, ge=0, le=MOST_SECONDS)


class Finish(NamedTuple):
    order: Order
    end_s: float
    late_s: float
    """0 if it is on time, or has no due date."""


class Figures(Part):
    makespan_s: float
    lateness_s: float
    energy_kwh: float
    late_orders: int


class Proposal(Part):
    shop: Shop
    standing: Standing
    schedule: Schedule

    def finishes(self) -> list[Finish]:
        """Of each order that has work, the latest first."""
        ends_s: dict[str, float] = {}
        for each in self.schedule.operations:
            ends_s[each.order] = max(each.end_s, ends_s.get(each.order, 0.0))
        finishes = [
            Finish(order, end_s, 0.0 if order.due_s is None else max(0.0, end_s - order.due_s))
            for order in self.shop.orders
            if (end_s := ends_s.get(order.name)) is not None
        ]
        return sorted(finishes, key=lambda each: -each.late_s)

    def figures(self) -> Figures:
        totals = self.schedule.model_dump(include={"makespan_s", "lateness_s", "energy_kwh"})
        return Figures(**totals, late_orders=sum(each.late_s > 0 for each in self.finishes()))
