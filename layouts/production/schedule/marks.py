"""What the Gantt chart shows besides the work: stops, due dates and the present."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from layouts import charts
from layouts.production.schedule.view import View
from layouts.production.states import LOOKS
from layouts.production.times import clock_words, duration_words, wall_time
from twin.production.calendar import merged_spans, shift_spans
from twin.production.schedules.proposal import Finish
from twin.production.schedules.shelf import Review
from twin.production.shop import Shop

DUE_ROW = -1


class Stretch(NamedTuple):
    row: float
    start_s: float
    end_s: float


def band(
    shop: Shop, name: str, stretches: Sequence[Stretch], half_rows: float, edge: str = "", **look: Any
) -> charts.Trace:
    """Rectangles as one trace. Without a name it stays out of the legend."""
    x: list[str | None] = []
    y: list[float | None] = []
    for row, start_s, end_s in stretches:
        start, end = wall_time(shop, start_s), wall_time(shop, end_s)
        top, bottom = round(row - half_rows, 2), round(row + half_rows, 2)
        x += start, end, end, start, start, None
        y += top, top, bottom, bottom, top, None
    width = {"": 0, charts.SURFACE: 0.6}.get(edge, 2)
    return {
        "x": x,
        "y": y,
        "mode": "lines",
        "fill": "toself",
        "fillcolor": charts.CLEAR,
        "line": {"color": edge or charts.CLEAR, "width": width, "simplify": False},
        "hoverinfo": "skip",
        "meta": [name, look.get("fillcolor", edge)],
    } | look


def stops(review: Review, view: View, rows: dict[str, int]) -> Iterator[charts.Trace]:
    """Drawn over the work, which pauses under them."""
    shop, planned, live = review.proposal.shop, review.proposal.standing, review.standing
    shifts = merged_spans((each.start_s, each.end_s) for each in shift_spans(shop, *view))
    edges = [view.since_s, *(edge for shift in shifts for edge in shift), view.until_s]
    gaps = zip(edges[::2], edges[1::2], strict=True)
    closed = [Stretch((len(rows) - 1) / 2, start_s, end_s) for start_s, end_s in gaps if start_s < end_s]
    yield band(shop, "No shift", closed, len(rows) / 2, fillcolor=LOOKS["unknown"].colour, opacity=0.85)
    serviced = [Stretch(rows[each.machine], each.start_s, each.end_s) for each in shop.maintenance]
    down = [
        Stretch(rows[name], standing.now_s, until_s)
        for standing in (planned, live)
        for name, until_s in standing.down_until_s.items()
        if name in rows
    ]
    for look, stretches in ((LOOKS["maintenance"], serviced), (LOOKS["down"], down)):
        seen = [each for each in stretches if view.meets(each.start_s, each.end_s)]
        yield band(shop, look.word, seen, 0.44, fillcolor=look.colour, opacity=0.7)


def due_dates(review: Review, view: View) -> Iterator[charts.Trace]:
    """One that passed before the view stands at its edge, if its order ends within or after."""
    shop = review.proposal.shop
    due = [
        (max(due_s, view.since_s + view.length_s / 200), _due_words(shop, each, due_s), each.late_s > 0)
        for each in review.proposal.finishes()
        if (due_s := each.order.due_s) is not None and view.meets(due_s, max(due_s, each.end_s))
    ]
    for late, name, marker in (
        (False, "Due, on time", {"symbol": "diamond", "color": charts.TEAL, "size": 9}),
        (True, "Due, late", {"symbol": "triangle-up", "color": charts.WARNING, "size": 13}),
    ):
        alike = [(wall_time(shop, at_s), words) for at_s, words, is_late in due if is_late == late]
        yield {
            "x": [at for at, _ in alike],
            "y": [DUE_ROW] * len(alike),
            "mode": "markers",
            "marker": marker,
            "meta": [name, marker["color"]],
            "hoverinfo": "text",
            "hovertext": [words for _, words in alike],
        }


def _due_words(shop: Shop, finish: Finish, due_s: float) -> str:
    late = f", {duration_words(finish.late_s)} late" if finish.late_s else ""
    due, ends = clock_words(shop, due_s), clock_words(shop, finish.end_s)
    return f"<b>{charts.plain(finish.order.name)}</b> is due {due}<br>It ends {ends}{late}"


def moments(review: Review, view: View) -> dict[str, Any]:
    """The layout's lines for now, and for the end of first come, first served."""
    stored, shapes, annotations = review.stored, [], []
    for words, at_s, colour, dash, side in (
        ("Now", review.standing.now_s, charts.ACCENT, "solid", "left"),
        ("First come ends", stored.from_s + stored.first_come.makespan_s, charts.MUTED, "dot", "right"),
    ):
        if view.meets(at_s, at_s):
            at, line = wall_time(review.proposal.shop, at_s), {"color": colour, "width": 1.5, "dash": dash}
            shapes.append(
                {"type": "line", "x0": at, "x1": at, "y0": 0, "y1": 1, "yref": "paper", "line": line}
            )
            annotations.append(
                {"text": words, "x": at, "xanchor": side, "y": 0, "yref": "paper", "yanchor": "top"}
                | {"showarrow": False, "font": {"color": colour, "size": 11}}
            )
    return {"shapes": shapes, "annotations": annotations}
