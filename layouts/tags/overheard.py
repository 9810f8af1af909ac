"""The devices that receivers overhear, from which an operator adopts the site's own."""

from typing import Any

import dash_bootstrap_components as dbc
from dash import Dash, Input, Output, State, dcc, html, set_props
from dash.development.base_component import Component

from layouts.parts import PULSE, aria, if_changed, panel
from twin.errors import InputError
from twin.tracking.overheard import EXPIRES_S, Stranger, tag_key
from twin.tracking.tags import TagChange
from twin.twin import Twin
from twin.wording import listed

MOST_SHOWN = 20
STEP_DB = 10
"""Rows change places only for a difference of this size, so that they can be clicked."""
ABOUT = (
    f"Receivers hear every phone that passes. These are held in memory for {EXPIRES_S / 60:.0f} minutes, and "
    "are neither stored nor located. To find your own tag, hold it against a receiver: it comes to the top."
)
NONE_HEARD = "No device waits. Those that ESPresense or FIND3 passive receivers hear appear here."


def layout() -> Component:
    search = dbc.Input(
        id="tags-heard-search", type="search", placeholder="Search overheard devices", debounce=200
    )
    buttons = [
        html.Button("Adopt selected", id="tags-adopt", className="btn btn-primary", disabled=True),
        html.Button("Select all that match", id="tags-heard-all", className="btn btn-quiet"),
    ]
    waiting = [
        html.P(ABOUT, className="hint"),
        html.Label([html.Span("Search overheard devices", className="visually-hidden"), search]),
        html.Div(
            dbc.Checklist([], [], id="tags-heard", className="picks"), role="group", **aria(label="Overheard")
        ),
        html.Div(buttons, className="buttons"),
    ]
    return panel(
        "Overheard",
        html.Div(waiting, id="tags-waiting", className="cards", hidden=True),
        html.P(id="tags-heard-count", className="hint"),
        dcc.Store(id="tags-heard-shown"),
    )


def matching(strangers: list[Stranger], search: str | None) -> list[Stranger]:
    """By id, in any spelling of a MAC address, or by the nearest receiver."""
    wanted = tag_key(search or "")
    return [
        each
        for each in strangers
        if wanted in f"{each.id.casefold()} {tag_key(each.id)} {next(iter(each.rssi))}"
    ]


def _option(stranger: Stranger) -> dict[str, Any]:
    (nearest, dbm), *others = stranger.rssi.items()
    also = listed([name for name, _ in others], 2)
    cells = [
        html.Strong(stranger.id),
        html.Span([f"At {nearest}", html.Small(f", also {also}" if others else "")]),
        html.Span(f"{dbm:.0f} dBm".replace("-", "−"), title="The strongest of the latest readings."),
    ]
    return {"value": stranger.id, "label": html.Span(cells, className="heard")}


def add_callbacks(app: Dash, twin: Twin) -> None:
    @app.callback(
        Output("tags-heard", "options"),
        Output("tags-waiting", "hidden"),
        Output("tags-heard-count", "children"),
        Output("tags-heard-shown", "data"),
        PULSE,
        Input("tags-heard-search", "value"),
        State("tags-heard-shown", "data"),
    )
    def show(_: Any, search: str | None, shown: str | None) -> tuple[list[dict[str, Any]], bool, str, str]:
        strangers = twin.overheard.strangers()
        found = matching(strangers, search)
        found.sort(key=lambda each: (-max(each.rssi.values()) // STEP_DB, each.id))
        options = list(map(_option, found[:MOST_SHOWN]))
        count = f"Showing {len(options)} of {len(strangers):,}, strongest first." if strangers else NONE_HEARD
        return options, not strangers, count, if_changed((options, count), shown)

    @app.callback(
        Output("tags-adopt", "children"), Output("tags-adopt", "disabled"), Input("tags-heard", "value")
    )
    def count_selected(ids: list[str]) -> tuple[str, bool]:
        return f"Adopt {len(ids):,} selected" if ids else "Adopt selected", not ids

    @app.callback(
        Input("tags-heard-all", "n_clicks"), State("tags-heard-search", "value"), prevent_initial_call=True
    )
    def select_all(_: int, search: str | None) -> None:
        set_props("tags-heard", {"value": [each.id for each in matching(twin.overheard.strangers(), search)]})

    @app.callback(Input("tags-adopt", "n_clicks"), State("tags-heard", "value"), prevent_initial_call=True)
    def adopt(_: int, ids: list[str]) -> None:
        if not ids:
            raise InputError("Select the devices that are your own first.")
        twin.tags.change(twin.tags.ids_of(ids), TagChange(adopted=True))
        set_props("tags-heard", {"value": []})
