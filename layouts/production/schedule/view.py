"""The period that the Gantt chart shows. The page keeps it, so that no redraw can lose it."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from layouts.production.times import typed_moment_s
from twin.production.schedules.shelf import Review
from twin.production.shop import Shop

SHORTEST_S = 60
MARGIN = 0.015


class View(NamedTuple):
    since_s: float
    until_s: float

    @property
    def length_s(self) -> float:
        return self.until_s - self.since_s

    def meets(self, start_s: float, end_s: float) -> bool:
        return end_s >= self.since_s and start_s <= self.until_s


def whole_view(review: Review) -> View:
    """Long enough for first come, first served too, so that it holds still while a search shortens it."""
    stored = review.stored
    length_s = max(stored.figures.makespan_s, stored.first_come.makespan_s, SHORTEST_S)
    return View(stored.from_s - MARGIN * length_s, stored.from_s + (1 + MARGIN) * length_s)


def within(whole: View, since_s: float, length_s: float) -> View | None:
    """None stands for the whole."""
    length_s = max(length_s, SHORTEST_S)
    if length_s >= whole.length_s:
        return None
    since_s = min(max(since_s, whole.since_s), whole.until_s - length_s)
    return View(since_s, since_s + length_s)


def moved(view: View, whole: View, move: str, now_s: float) -> View | None:
    """Zooming keeps the present in its place if it is in sight, and otherwise the middle."""
    shift, scale = {"earlier": (-0.5, 1), "later": (0.5, 1), "in": (0, 0.5), "out": (0, 2)}[move]
    fixed_s = now_s if view.meets(now_s, now_s) else view.since_s + view.length_s / 2
    since_s = fixed_s + (view.since_s - fixed_s) * scale + shift * view.length_s
    return within(whole, since_s, view.length_s * scale)


def dragged(shop: Shop, whole: View, relayout: Mapping[str, Any]) -> View | None:
    since_s, until_s = (typed_moment_s(shop, relayout[f"xaxis.range[{end}]"].split(".")[0]) for end in (0, 1))
    return within(whole, since_s, until_s - since_s)
