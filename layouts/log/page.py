"""The Log page: who sent, changed or acknowledged what."""

from typing import Any
from urllib.parse import urlencode

import dash_bootstrap_components as dbc
from dash import Dash, Input, Output, State, dcc, html
from dash.development.base_component import Component

from layouts.parts import PULSE, field, icon, if_changed, notice, panel
from layouts.production.times import clock_words, wall_time
from layouts.site import SiteInfo
from twin.access.deeds import KEPT_DAYS, MAX_DEEDS, Deed
from twin.production.shop import Shop
from twin.twin import Twin

MOST_SHOWN = 200
CSV_PATH = "./api/v1/log.csv"
EMPTY = "Nothing has been done yet. Whatever a person sends, changes or acknowledges will be listed here."


def layout(twin: Twin, site: SiteInfo) -> Component:
    search = dbc.Input(
        id="deeds-search", type="search", debounce=300, maxLength=200, placeholder="Such as: mission 7"
    )
    download = html.A([icon("download"), "CSV"], id="deeds-csv", href=CSV_PATH, className="btn btn-quiet")
    kept = (
        f"The last {MAX_DEEDS:,} entries are kept, for {KEPT_DAYS} days at most. Devices' reports are not "
        f"logged. Times are in {twin.production.tables.shop.time_zone}."
    )
    log = panel(
        "Who did what",
        html.Div([field("Search by name, role or words", search), download], className="with-button"),
        html.P(kept, className="hint"),
        html.Div(id="deeds"),
        dcc.Store(id="deeds-shown"),
    )
    return html.Div(log, className="sheet deeds")


def deed_table(deeds: list[Deed], shop: Shop) -> list[Component | None]:
    head = html.Tr([html.Th(title, scope="col") for title in ("When", "Who", "What")])
    rows = [
        html.Tr(
            [
                html.Td(clock_words(shop, deed.time_s), title=wall_time(shop, deed.time_s).replace("T", " ")),
                html.Td([deed.who, html.Small(deed.role)]),
                html.Td(deed.words),
            ]
        )
        for deed in deeds[:MOST_SHOWN]
    ]
    more = f"These are the newest {MOST_SHOWN}. Search, or download the CSV, for the others."
    return [
        html.Table([html.Thead(head), html.Tbody(rows)]),
        html.P(more, className="hint") if len(deeds) > MOST_SHOWN else None,
    ]


def add_callbacks(app: Dash, twin: Twin, site: SiteInfo) -> None:
    @app.callback(
        Output("deeds", "children"),
        Output("deeds-csv", "href"),
        Output("deeds-shown", "data"),
        PULSE,
        Input("deeds-search", "value"),
        State("deeds-shown", "data"),
    )
    def show_deeds(_: Any, typed: str | None, shown: str | None) -> tuple[Any, str, str]:
        text = (typed or "").strip()
        key = if_changed((text, twin.deeds.revision, twin.tags.revision), shown)
        deeds = twin.deeds.search(text, twin.tags.naming, MOST_SHOWN + 1)
        none = notice("No entry holds all of those words." if text else EMPTY)
        drawn = deed_table(deeds, twin.production.tables.shop) if deeds else none
        return drawn, f"{CSV_PATH}?{urlencode({'search': text})}", key
