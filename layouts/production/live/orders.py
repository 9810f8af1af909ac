"""How far the open orders have come, and the material on hand."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence

from dash import Dash, dcc, html
from dash.development.base_component import Component

from layouts.parts import add_live_part, icon, live_part, panel
from layouts.production.live.cards import moment_words
from layouts.production.times import duration_words
from twin.production.live.progress import Progress
from twin.production.shop import Shop
from twin.twin import Twin

ORDERS_SHOWN, MATERIALS_SHOWN = 8, 8
_STOCK = "The last count, plus deliveries, less what first steps have used since."


def layout() -> list[Component]:
    return [panel("Open orders", live_part("shop-orders")), panel("Stock", live_part("shop-stock"))]


def order_rows(orders: Sequence[Progress], shop: Shop, now_s: float) -> list[Component]:
    """Those that are due first."""
    unfinished = sorted(
        (each for each in orders if not each.is_done), key=lambda each: each.order.due_s or math.inf
    )
    rows = [_order_row(each, shop, now_s) for each in unfinished[:ORDERS_SHOWN]]
    more = f"{len(unfinished) - len(rows):,} more open, " if len(unfinished) > len(rows) else ""
    words = f"{more}{len(orders) - len(unfinished):,} finished. " if orders else "There are no orders. "
    return [html.Ul(rows, className="shop-list"), _footnote(words, "Add orders")]


def _order_row(progress: Progress, shop: Shop, now_s: float) -> Component:
    order, started = progress.order, sum(progress.waiting[1:])
    due: Component | str = "No due date"
    if order.due_s is not None and order.due_s < now_s:
        late_s = math.ceil((now_s - order.due_s) / 60) * 60
        due = _warning(f"{duration_words(late_s)} late")
    elif order.due_s is not None:
        due = f"Due {moment_words(shop, order.due_s, now_s)}"
    gone = order.quantity - sum(progress.waiting)
    shares = {
        "--gone": f"{gone / order.quantity:.1%}",
        "--started": f"{(gone + started) / order.quantity:.1%}",
    }
    others = [
        f"{count:,} {word}" for count, word in ((started, "in progress"), (progress.scrap, "scrap")) if count
    ]
    return html.Li(
        [
            html.Strong([order.name, html.Small(order.product)]),
            html.Span(due),
            html.Div(className="shop-bar", style=shares),
            html.Small(
                ", ".join([f"{progress.finished:,} of {order.quantity:,} parts finished", *others]),
                title="Finished: good, out of the last step. In progress: past the first step.",
            ),
        ]
    )


def stock_rows(on_hand: Mapping[str, float], orders: Sequence[Progress], shop: Shop) -> list[Component]:
    """Those that fall shortest come first. One with regular deliveries is short only once it has run out."""
    needed = Counter[str | None]()
    for each in orders:
        needed[each.order.product] += each.waiting[0]
    needs = dict.fromkeys(on_hand, 0.0)
    for product in shop.products:
        if product.material in needs:
            needs[product.material] += needed[product.name] * product.material_per_part
    resupplied = {each.name for each in shop.materials if each.delivery}
    short = {name: max(0.0, needs[name] - on_hand[name]) for name in on_hand}
    short |= {name: 0.0 for name in resupplied if on_hand.get(name)}
    shown = sorted(on_hand, key=lambda name: -short[name])[:MATERIALS_SHOWN]
    rows = [
        html.Li(
            [
                html.Strong(name),
                html.Span(f"{_amount(on_hand[name])} on hand", title=_STOCK),
                html.Small(
                    _need_words(needs[name], short[name]), title="For all parts that are not started."
                ),
            ]
        )
        for name in shown
    ]
    more = f"{len(on_hand) - len(shown):,} more. " if len(on_hand) > len(shown) else ""
    return [
        html.Ul(rows, className="shop-list"),
        _footnote(more if rows else "There are no materials. ", "Enter a count"),
    ]


def _need_words(need: float, short: float) -> list[Component | str]:
    words = f"Open orders need {_amount(need)}"
    return [f"{words}: ", _warning(f"{_amount(short)} short")] if short else [words]


def _amount(amount: float) -> str:
    return f"{amount:,.1f}".removesuffix(".0")


def _warning(words: str) -> Component:
    return html.Span([icon("exclamation-triangle"), f" {words}"], className="attention-due")


def _footnote(words: str, link: str) -> Component:
    return html.P([words, dcc.Link(link, href="./production/tables")], className="hint")


def add_callbacks(app: Dash, twin: Twin) -> None:
    tables, machines = twin.production.tables, twin.production.machines
    add_live_part(app, "shop-orders", lambda: order_rows(machines.progress(), tables.shop, twin.clock()))
    add_live_part(app, "shop-stock", lambda: stock_rows(machines.stock(), machines.progress(), tables.shop))
