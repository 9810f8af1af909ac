"""The list of saved scenarios."""

import re
from typing import Any

from dash import Dash, Input, Output, State, dcc, html
from dash.development.base_component import Component

from layouts.parts import (
    PULSE,
    clicked_row,
    for_operators,
    icon_button,
    if_changed,
    panel,
    row_button,
    row_clicks,
)
from layouts.production.times import clock_words
from layouts.production.what_ifs.draft import OPEN, OPEN_STATE, open_scenario
from twin.jobs.jobs import Job
from twin.production.shop import Shop
from twin.production.what_if.shelf import StoredWhatIf
from twin.twin import Twin


def layout() -> Component:
    saved = html.Ul(id="what-if-saved", className="rows ruled")
    stores = dcc.Store(id="what-if-saved-shown"), dcc.Store(id="what-if-open")
    return html.Div(panel("Saved scenarios", saved, *stores), className="what-if-shelf")


def status(stored: StoredWhatIf, job: Job | None, shop: Shop) -> str:
    words = [job.state.capitalize()] if job else []
    if stored.result:
        words.append(f"Result from {clock_words(shop, stored.result.start_s)}")
    return ". ".join(words)


def row(what_if_id: int, name: str, words: str, is_open: bool) -> Component:
    return html.Li(
        [
            html.Div([html.Strong(name, title=name), html.Small(words)]),
            row_button("Open", "what-if-open", what_if_id, f"Open {name}", changes=False),
            for_operators(
                icon_button("trash3", f"Remove {name}", id={"action": "what-if-remove", "row": what_if_id})
            ),
        ],
        className="open" if is_open else None,
    )


def add_callbacks(app: Dash, twin: Twin) -> None:
    what_ifs = twin.production.what_ifs

    @app.callback(
        Output("what-if-saved", "children"),
        Output("what-if-chosen", "options"),
        Output("what-if-saved-shown", "data"),
        PULSE,
        OPEN,
        State("what-if-saved-shown", "data"),
    )
    def show_saved(_: Any, open_id: int | None, shown: str | None) -> tuple[Any, ...]:
        stored, shop = what_ifs.stored.values(), twin.production.tables.shop
        rows = [
            (each.id, each.name, status(each, what_ifs.pending(each), shop), each.id == open_id)
            for each in stored
        ]
        key = if_changed(rows, shown)
        none = html.Li("None yet. Each scenario that you run is saved here.", className="hint")
        options = [{"label": each.name, "value": each.id} for each in reversed(stored)]
        return [row(*each) for each in rows] or [none], options, key

    @app.callback(Output("what-if-open", "data"), Input("address", "search"))
    def open_from_address(search: str | None) -> int | None:
        asked = re.search(r"[?&]open=(\d{1,9})\b", search or "")
        return int(asked[1]) if asked else None

    @app.callback(row_clicks("what-if-open"))
    def open_saved(_: Any) -> None:
        open_scenario(what_ifs.get(clicked_row()).id)

    @app.callback(row_clicks("what-if-remove"), OPEN_STATE)
    def remove(_: Any, open_id: int | None) -> None:
        what_ifs.remove(removed := clicked_row())
        if removed == open_id:
            open_scenario(None)
