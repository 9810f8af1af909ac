"""Lays the Forecasts page out: histories and what was learnt from them, beside the machines now."""

from typing import Any

from dash import Dash, Input, Output, State, dcc, html
from dash.development.base_component import Component

from layouts.parts import (
    PULSE,
    add_live_part,
    clicked_button,
    clicked_row,
    icon,
    if_changed,
    live_part,
    option_fields,
    panel,
    row_clicks,
)
from layouts.production.forecasts import learnt, machines
from layouts.site import SiteInfo
from layouts.uploads import add_job_callbacks, job_list, upload_zone
from twin.production.forecasts.options import HistoryOptions
from twin.production.forecasts.outlook import LiveForecast
from twin.production.forecasts.shelf import FORECASTER_JOB
from twin.production.production import Production
from twin.twin import Twin

HISTORY = "A row for each reading, with the machine, the time, the sensors and a column that marks failures."


def layout(twin: Twin, site: SiteInfo) -> Component:
    upload = panel(
        "Learn from a history",
        html.P(HISTORY, className="hint"),
        upload_zone(
            "forecaster", "CSV or xlsx", option_fields(HistoryOptions), title="Upload a sensor history"
        ),
        job_list(FORECASTER_JOB),
    )
    simulated = html.Span("Simulated readings", className="chip") if site.simulated else None
    heading = html.Div([html.H2("Machines now"), simulated], className="heading")
    now = [
        html.Section([heading, live_part("forecasts-tiles")], className="panel"),
        live_part("forecasts-details"),
    ]
    return html.Div(
        [
            html.Div(now, className="cards"),
            html.Div([upload, live_part("forecasts-learnt", className="cards")], className="cards"),
            dcc.Store(id="forecasts-chosen"),
        ],
        className="sheet forecasting",
    )


def chosen_of(said: dict[str, list[LiveForecast]], chosen: str | None) -> str | None:
    """Until a person chooses: the first machine that needs attention, or else that has a forecast."""
    if chosen in said:
        return chosen
    return min(
        said, key=lambda name: (not said[name][0].needs_attention, said[name][0].value is None), default=None
    )


def tiles(production: Production, chosen: str | None) -> Component:
    if said := production.forecasts.by_machine():
        chosen = chosen_of(said, chosen)
        return html.Div(
            [machines.tile(each[0], name == chosen) for name, each in said.items()], className="tiles"
        )
    if production.forecasts.stored:
        title, way = (
            "No machines yet",
            "Have them send sensor readings, named as the forecaster's inputs are.",
        )
    else:
        title, way = (
            "No forecasts yet",
            "Upload a sensor history. Machines with those sensors then show here.",
        )
    return html.Div(
        [icon("activity"), html.Strong(title), html.P(way, className="hint")], className="nothing-yet"
    )


def add_callbacks(app: Dash, twin: Twin, site: SiteInfo) -> None:
    production, forecasts = twin.production, twin.production.forecasts
    add_job_callbacks(app, twin, FORECASTER_JOB)
    add_live_part(app, "forecasts-learnt", lambda: [learnt.card(each) for each in forecasts.stored.values()])

    def part(part_id: str) -> tuple[Any, ...]:
        shown = f"{part_id}-shown", "data"
        return (
            Output(part_id, "children"),
            Output(*shown),
            PULSE,
            Input("forecasts-chosen", "data"),
            State(*shown),
        )

    @app.callback(*part("forecasts-tiles"))
    def show_tiles(_: object, chosen: str | None, shown: str | None) -> tuple[Component, str]:
        drawn = tiles(production, chosen)
        return drawn, if_changed(drawn, shown)

    @app.callback(*part("forecasts-details"))
    def show_details(_: object, chosen: str | None, shown: str | None) -> tuple[Component | None, str]:
        names = {each.id: each.name for each in forecasts.stored.values()}
        said, shop = forecasts.by_machine(), production.tables.shop
        own = [each for each in said.get(chosen_of(said, chosen) or "", ()) if each.forecaster in names]
        key = if_changed((own, shop.time_zone), shown)
        return machines.details(shop, own, names) if own else None, key

    @app.callback(Output("forecasts-chosen", "data"), row_clicks("forecasts-choose"))
    def choose(_: object) -> str:
        return str(clicked_button()["row"])

    @app.callback(row_clicks("forecaster-remove", "submit_n_clicks"))
    def remove(_: object) -> None:
        forecasts.remove(clicked_row())
