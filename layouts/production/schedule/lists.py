"""The page's lists: the stored schedules, the late orders, and what comes next on each machine."""

from collections.abc import Sequence
from typing import Any

from dash import html
from dash.development.base_component import Component

from layouts.parts import aria, icon
from layouts.production.schedule.summary import STATES, amount, value_of
from layouts.production.times import clock_words, duration_words
from twin.production.schedules.shelf import Review
from twin.production.schedules.stored import StoredSchedule
from twin.production.shop import Shop

MOST_LATE_ROWS = 50


def stored_rows(shop: Shop, kept: Sequence[StoredSchedule], shown_id: int) -> list[Component]:
    rows: list[Component] = []
    for each in kept:
        value = " ".join(amount(each.goal, value_of(each.figures, each.goal)))
        origin = clock_words(shop, each.from_s) + (", after a breakdown" if each.breakdowns else "")
        words = html.Div([html.Strong(f"{each.id}. {each.goal.capitalize()} {value}"), html.Small(origin)])
        chip = html.Span(STATES[each.state], className="chip adopted") if each.state == "adopted" else None
        button = html.Button(
            [words, chip],
            id={"action": "schedule-show", "row": each.id},
            className="asset",
            **aria(pressed=str(each.id == shown_id).lower()),
        )
        rows.append(html.Li(button))
    return rows


def next_work(review: Review) -> Component:
    shop = review.proposal.shop
    product_of = {order.name: shop.product_named[order.product] for order in shop.orders}
    rows = []
    for name in shop.machine_named:
        if queue := review.ahead.queues.get(name):
            first = queue[0]
            step = product_of[first.order].steps[first.step].name
            then = next((each.order for each in queue if each.order != first.order), "")
            cells = first.order, step, f"{first.parts:,}", clock_words(shop, first.start_s), then
            rows.append([name, *cells, f"{len(queue):,}"])
    titles = "Machine", "Order", "Step", "Parts", "Planned for", "Next order", "Operations left"
    return _table("What comes next on each machine", titles, rows, "No machine has work left in it.")


def late_orders(review: Review) -> list[Component]:
    shop, late = review.proposal.shop, [each for each in review.proposal.finishes() if each.late_s]
    rows = [
        [
            [icon("exclamation-triangle"), order.name],
            *(clock_words(shop, end_s - late_s), clock_words(shop, end_s), duration_words(late_s)),
        ]
        for order, end_s, late_s in late[:MOST_LATE_ROWS]
    ]
    table = _table("Late orders", ("Order", "Due", "Ends", "Late by"), rows, "No order is late in it.")
    more = len(late) - MOST_LATE_ROWS
    return [table, html.P(f"And {more:,} that are less late.", className="hint")] if more > 0 else [table]


def _table(label: str, titles: Sequence[str], rows: Sequence[Sequence[Any]], if_empty: str) -> Component:
    if not rows:
        return html.P(if_empty, className="hint")
    head = html.Thead(html.Tr([html.Th(title, scope="col") for title in titles]))
    body = html.Tbody([html.Tr([html.Th(name, scope="row"), *map(html.Td, cells)]) for name, *cells in rows])
    return html.Div(
        html.Table([head, body]), className="scores", tabIndex=0, role="region", **aria(label=label)
    )
