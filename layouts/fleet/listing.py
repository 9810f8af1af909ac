"""A live list that shows one page of its rows and can be searched, so that its length costs nothing."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import dash_bootstrap_components as dbc
from dash import Dash, Input, Output, State, ctx, dcc, html
from dash.development.base_component import Component

from layouts.parts import PULSE, aria, icon_button, if_changed

PAGE_ROWS = 12

Item = TypeVar("Item")


def listing(name: str, searched_by: str) -> Component:
    search = dbc.Input(id=f"{name}-search", type="search", placeholder=searched_by, value="")
    tools = [
        html.Label([html.Span("Search", className="visually-hidden"), search]),
        html.Span(id=f"{name}-range", className="hint"),
        icon_button("chevron-left", "Previous page", id=f"{name}-previous"),
        icon_button("chevron-right", "Next page", id=f"{name}-next"),
    ]
    return html.Div(
        [
            html.Div(tools, id=f"{name}-tools", className="list-tools", hidden=True),
            html.Ul(id=name, className="rows states ruled", **aria(label=name.replace("-", " "))),
            dcc.Store(id=f"{name}-shown", data={"key": None, "page": 0, "query": ""}),
        ]
    )


def add_listing(
    app: Dash,
    name: str,
    items: Callable[[], Sequence[Item]],
    words: Callable[[Item], str],
    row: Callable[[Item], Component],
    when_empty: Any,
) -> None:
    """A search looks through each item's `words`."""

    @app.callback(
        Output(name, "children"),
        Output(f"{name}-range", "children"),
        Output(f"{name}-tools", "hidden"),
        Output(f"{name}-shown", "data"),
        Input(f"{name}-search", "value"),
        Input(f"{name}-previous", "n_clicks"),
        Input(f"{name}-next", "n_clicks"),
        PULSE,
        State(f"{name}-shown", "data"),
    )
    def show_page(typed: str | None, *rest: Any) -> tuple[list[Component], str, bool, dict[str, Any]]:
        shown, causes, query = rest[-1], ctx.triggered_prop_ids.values(), (typed or "").strip().casefold()
        found = [item for item in items() if not query or query in words(item).casefold()]
        page = shown["page"] + (f"{name}-next" in causes) - (f"{name}-previous" in causes)
        page = max(0, min(page, (len(found) - 1) // PAGE_ROWS)) if query == shown["query"] else 0
        first = page * PAGE_ROWS
        rows = [row(item) for item in found[first : first + PAGE_ROWS]]
        extent = f"{first + 1:,}–{first + len(rows):,} of {len(found):,}" if rows else ""
        rows = rows or [html.Li(html.Div("Nothing matches." if query else when_empty), className="hint")]
        key = if_changed((rows, extent, query), shown["key"])
        # Once searched, the tools stay, so that the field does not vanish under the cursor.
        searched = bool(query) or shown.get("searched", False)
        hidden = len(found) <= PAGE_ROWS and not searched
        return rows, extent, hidden, {"key": key, "page": page, "query": query, "searched": searched}
