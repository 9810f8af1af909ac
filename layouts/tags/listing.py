"""The site's tags, a page at a time. Those that are ticked are changed in the form beside it."""

from typing import Any

import dash_bootstrap_components as dbc
from dash import Dash, Input, Output, State, ctx, dcc, html, set_props
from dash.development.base_component import Component

from layouts.parts import PULSE, aria, icon_button, if_changed, in_name_order, panel
from twin.errors import InputError
from twin.store.assets import FRESH_S
from twin.tracking.tag_list import ListedTag, listed_tags
from twin.tracking.tags import MAX_AT_ONCE
from twin.twin import Twin

PAGE = 25
SEARCH = "Search by name, id, kind or group"


def layout() -> Component:
    search = dbc.Input(id="tags-search", type="search", placeholder=SEARCH, debounce=200)
    foot = [
        html.Button("Select all that match", id="tags-all", className="btn btn-quiet"),
        html.Button("Select none", id="tags-none", className="btn btn-quiet"),
        html.Span(id="tags-count", className="hint"),
        icon_button("chevron-left", "Previous page", id="tags-previous"),
        icon_button("chevron-right", "Next page", id="tags-next"),
    ]
    return panel(
        "Tags",
        html.Label([html.Span(SEARCH, className="visually-hidden"), search]),
        html.Div(
            dbc.Checklist([], [], id="tags-listed", className="picks"), role="group", **aria(label="Tags")
        ),
        html.Div(foot, className="buttons foot"),
        dcc.Store(id="tags-shown"),
        dcc.Store(id="tags-first", data=0),
    )


def _option(tag: ListedTag, now_s: float) -> dict[str, Any]:
    if tag.located_s is None:
        state = "Not located"
    else:
        state = "Live" if now_s - tag.located_s <= FRESH_S else "Silent"
    about = [tag.id if tag.name else "", f"no. {tag.number}" if tag.number else "", "adopted" * tag.adopted]
    cells = [
        html.Span([html.Strong(tag.name or tag.id), html.Small(" · ".join(filter(None, about)))]),
        html.Span(tag.kind.capitalize()),
        html.Span(tag.group),
        html.Span(state, title=f"Live means located within {FRESH_S:.0f} s."),
    ]
    return {"value": tag.id, "label": html.Span(cells, className="listed")}


def _count(first: int, shown: int, found: int, search: str) -> Any:
    if found:
        return f"{first + 1:,} to {first + shown:,} of {found:,}"
    return "Nothing matches." if search else ["No tag yet. ", dcc.Link("Connect a device", "./devices"), "."]


def add_callbacks(app: Dash, twin: Twin) -> None:
    @app.callback(
        Output("tags-listed", "options"),
        Output("tags-count", "children"),
        Output("tags-first", "data"),
        Output("tags-shown", "data"),
        PULSE,
        Input("tags-search", "value"),
        Input("tags-previous", "n_clicks"),
        Input("tags-next", "n_clicks"),
        State("tags-first", "data"),
        State("tags-shown", "data"),
    )
    def show(_: Any, search: str | None, __: Any, ___: Any, first: int, shown: str | None) -> tuple[Any, ...]:
        found = sorted(listed_tags(twin, search or ""), key=lambda tag: in_name_order(tag.name or tag.id))
        asked = set(ctx.triggered_prop_ids.values())
        first = (
            0
            if "tags-search" in asked
            else first + PAGE * (("tags-next" in asked) - ("tags-previous" in asked))
        )
        first = max(0, min(first, (len(found) - 1) // PAGE * PAGE))
        options = [_option(tag, twin.clock()) for tag in found[first : first + PAGE]]
        count = _count(first, len(options), len(found), search or "")
        return options, count, first, if_changed((options, count), shown)

    @app.callback(Input("tags-all", "n_clicks"), State("tags-search", "value"), prevent_initial_call=True)
    def select_all(_: int, search: str | None) -> None:
        ids = [tag.id for tag in listed_tags(twin, search or "")]
        if len(ids) > MAX_AT_ONCE:
            raise InputError(f"At most {MAX_AT_ONCE:,} tags can be changed at once. Search for fewer.")
        set_props("tags-listed", {"value": ids})

    @app.callback(Input("tags-none", "n_clicks"), prevent_initial_call=True)
    def select_none(_: int) -> None:
        set_props("tags-listed", {"value": []})
