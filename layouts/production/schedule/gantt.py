"""The Gantt chart. All bars of one look are one outline, as a browser is slow with thousands of shapes."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from heapq import nlargest
from itertools import cycle, groupby
from operator import attrgetter
from typing import NamedTuple

from dash import html
from dash.development.base_component import Component

from layouts import charts
from layouts.charts import plain
from layouts.production.schedule import marks
from layouts.production.schedule.view import View
from layouts.production.times import clock_words, duration_words, wall_time
from twin.production.calendar import Span, merged_spans, working_spans
from twin.production.schedules.plan import Operation
from twin.production.schedules.shelf import Review
from twin.production.shop import Shop

TINTS = [f"rgb(1, 6, {number})" for number in range(1, 9)]
"""Stand-ins, which `assets/production-schedule.css` swaps for the theme's tints."""
BAR = 0.34
"""Half its height, in rows."""
FINEST = 1 / 400
"""Of the view. Narrower bars of one look are joined to their neighbours."""
WIDE = 1 / 50
"""Of the view. Only so wide a bar can carry a name."""
MOST_WIDE = 300
LONGEST_NAME = 18


class Work(NamedTuple):
    operation: Operation
    row: int
    name: str
    """Its order or its product, whichever gives the colour."""
    product: str
    step: str
    ahead: bool
    running: bool


def gantt(review: Review, view: View, by_product: bool) -> charts.Figure:
    shop = review.proposal.shop
    rows = {machine.name: row for row, machine in enumerate(shop.machines)}
    work = list(_work_in(review, view, rows, by_product))
    traces = [
        *_bars(review, work, view, by_product),
        marks.band(shop, "Set-up", _set_ups(review, work, view), BAR, fillcolor=charts.MUTED, opacity=0.75),
        marks.band(shop, "Running now", _spans(each for each in work if each.running), BAR, edge=charts.INK),
        *marks.stops(review, view, rows),
        _labels(shop, work, view),
        *_details(shop, work, view),
        *marks.due_dates(review, view),
    ]
    names = [name if len(name) <= LONGEST_NAME else f"{name[: LONGEST_NAME - 1]}…" for name in rows]
    return charts.figure(
        [trace for trace in traces if trace["x"]],
        "",
        "",
        xaxis={
            "type": "date",
            "side": "top",
            "tickangle": 0,
            "range": [wall_time(shop, each) for each in view],
        },
        yaxis={
            "range": [len(rows) - 0.5, marks.DUE_ROW - 0.5],
            "tickvals": [marks.DUE_ROW, *rows.values()],
            "ticktext": ["Due", *map(plain, names)],
            "fixedrange": True,
            "showgrid": False,
        },
        margin={"b": 22},
        showlegend=False,
        dragmode="zoom",
        barmode="overlay",
        uniformtext={"mode": "hide", "minsize": 11},
        **marks.moments(review, view),
    )


def legend(figure: charts.Figure) -> list[Component]:
    """Plotly's own would take most of a phone's chart. The stylesheet paints each key by its stand-in."""
    return [
        html.Li([html.Span(style={"fill": colour}), name])
        for name, colour in (trace["meta"] for trace in figure["data"] if "meta" in trace)
        if name
    ]


def _work_in(review: Review, view: View, rows: dict[str, int], by_product: bool) -> Iterator[Work]:
    shop = review.proposal.shop
    product_of = {order.name: shop.product_named[order.product] for order in shop.orders}
    running = {(lot.at, lot.order, lot.step) for lot in review.standing.lots if lot.left_s is not None}
    for place, each in enumerate(review.proposal.schedule.operations):
        ahead, task = place in review.ahead.operations, (each.machine, each.order, each.step)
        if is_running := ahead and task in running:
            running.remove(task)
        if view.meets(each.start_s, each.end_s):
            product = product_of[each.order]
            name, step = product.name if by_product else each.order, product.steps[each.step].name
            yield Work(each, rows[each.machine], name, product.name, step, ahead, is_running)


def _spans(work: Iterable[Work]) -> list[marks.Stretch]:
    return [marks.Stretch(each.row, each.operation.start_s, each.operation.end_s) for each in work]


def _bars(review: Review, work: Sequence[Work], view: View, by_product: bool) -> Iterator[charts.Trace]:
    shop = review.proposal.shop
    planned = {each.order for each in review.proposal.schedule.operations}
    names = dict.fromkeys(
        each.product if by_product else each.name for each in shop.orders if each.name in planned
    )
    tint_of = dict(zip(names, cycle(TINTS)))
    name_of = dict(zip(TINTS, names, strict=False)) if len(names) <= len(TINTS) else {}
    alike = defaultdict(list)
    for each in work:
        alike[tint_of[each.name] if each.ahead else charts.LINE].append(each)
    name_of[charts.LINE] = "Done or dropped"
    for tint in (*TINTS, charts.LINE):
        stretches = _joined(_spans(alike[tint]), view)
        yield marks.band(shop, name_of.get(tint, ""), stretches, BAR, edge=charts.SURFACE, fillcolor=tint)


def _joined(stretches: Iterable[marks.Stretch], view: View) -> list[marks.Stretch]:
    finest_s = FINEST * view.length_s
    joined: list[marks.Stretch] = []
    for each in sorted(stretches):
        if joined and joined[-1].row == each.row and each.end_s - joined[-1].end_s < finest_s:
            joined[-1] = joined[-1]._replace(end_s=each.end_s)
        else:
            joined.append(each)
    return joined


def _set_ups(review: Review, work: Sequence[Work], view: View) -> list[marks.Stretch]:
    shop = review.proposal.shop
    stretches = []
    for each in work:
        operation = each.operation
        if operation.setup_s and each.ahead:
            end_s = operation.start_s + operation.setup_s
            if operation.end_s - operation.start_s > FINEST * view.length_s:  # a pause in it would show
                spans = working_spans(shop, operation.machine, operation.start_s, operation.end_s)
                end_s = _after_working(spans, operation.setup_s) or end_s
            stretches.append(marks.Stretch(each.row, operation.start_s, end_s))
    return stretches


def _after_working(spans: Iterable[Span], work_s: float) -> float | None:
    for start_s, end_s in spans:
        if start_s + work_s <= end_s:
            return start_s + work_s
        work_s -= end_s - start_s
    return None


def _labels(shop: Shop, work: Sequence[Work], view: View) -> charts.Trace:
    """One for each run of lots with one name, on its longest stretch. Plotly hides what does not fit."""
    pieces = []
    for (row, name), alike in groupby(sorted(work, key=attrgetter("row")), attrgetter("row", "name")):
        operations = [each.operation for each in alike]
        for start_s, end_s in merged_spans((each.start_s + each.setup_s, each.end_s) for each in operations):
            start_s, end_s = max(start_s, view.since_s), min(end_s, view.until_s)
            if end_s - start_s > WIDE * view.length_s and (
                spans := working_spans(shop, shop.machines[row].name, start_s, end_s)
            ):
                longest = max(spans, key=lambda span: span[1] - span[0])
                pieces.append((marks.Stretch(row, *longest), plain(name)))
    pieces = nlargest(MOST_WIDE, pieces, key=lambda piece: piece[0].end_s - piece[0].start_s)
    return _unseen_bars(shop, [stretch for stretch, _ in pieces]) | {
        "text": [name for _, name in pieces],
        "textposition": "inside",
        "insidetextanchor": "middle",
        "textangle": 0,
        "textfont": {"color": charts.INK, "size": 11},
        "hoverinfo": "skip",
        "zorder": 1,
    }


def _details(shop: Shop, work: Sequence[Work], view: View) -> list[charts.Trace]:
    """For the pointer: an unseen bar over each wide operation, and a point on each other."""
    work = sorted(work, key=lambda each: each.operation.start_s - each.operation.end_s)
    spans, words = _spans(work), [_words(shop, each) for each in work]
    wide = sum(end_s - start_s > WIDE * view.length_s for _, start_s, end_s in spans[:MOST_WIDE])
    points = {
        "x": [wall_time(shop, (start_s + end_s) / 2) for _, start_s, end_s in spans[wide:]],
        "y": [each.row for each in spans[wide:]],
        "mode": "none",
    }
    return [
        _unseen_bars(shop, spans[:wide]) | {"hoverinfo": "text", "hovertext": words[:wide]},
        points | {"hoverinfo": "text", "hovertext": words[wide:]},
    ]


def _unseen_bars(shop: Shop, stretches: Sequence[marks.Stretch]) -> charts.Trace:
    return {
        "type": "bar",
        "orientation": "h",
        "base": [wall_time(shop, each.start_s) for each in stretches],
        "x": [1000 * (each.end_s - each.start_s) for each in stretches],
        "y": [each.row for each in stretches],
        "width": 2 * BAR,
        "marker": {"color": charts.CLEAR},
    }


def _words(shop: Shop, work: Work) -> str:
    operation = work.operation
    lines = [
        f"<b>{plain(operation.order)}</b>, lot {operation.lot}: {operation.parts:,} × {plain(work.product)}",
        plain(f"{work.step} on {operation.machine}"),
        f"{clock_words(shop, operation.start_s)} to {clock_words(shop, operation.end_s)}",
    ]
    if operation.setup_s:
        lines.append(f"Begins with a set-up of {duration_words(operation.setup_s)}")
    if operation.blocked_s:
        lines.append(f"Then blocks the machine for {duration_words(operation.blocked_s)}")
    return "<br>".join(lines)
