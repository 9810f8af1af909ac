"""Lays the Alarms page out."""

from typing import Any

import dash_bootstrap_components as dbc
from dash import Dash, Input, State, html
from dash.development.base_component import Component

from layouts.alarms import listing, settings
from layouts.parts import add_live_part, clicked_row, field, figure, live_part, notice, panel, row_clicks
from layouts.site import SiteInfo
from twin.access.acting import Role, may
from twin.twin import Twin
from twin.units import DAY_S, HOUR_S, WEEK_S
from twin.watch.alarms import HISTORY_DAYS, MOST_IN_HISTORY
from twin.wording import counted

SHELF_S = {"15 min": 900, "1 h": HOUR_S, "8 h": 8 * HOUR_S, "1 day": DAY_S, "7 days": WEEK_S}
HISTORY_SHOWN = 30
RATE = (
    "Alarms raised or raised again in the last ten minutes, without the shelved. ISA-18.2 aims at about one "
    "for an operator, and calls more than ten a flood."
)


def layout(twin: Twin, site: SiteInfo) -> Component:
    shelf_times = [{"label": words, "value": str(seconds)} for words, seconds in SHELF_S.items()]
    controls = [
        field("Shelve for", dbc.Select(shelf_times, "3600", id="alarm-shelf-time", size="sm")),
        html.Button("Acknowledge all", id="alarm-acknowledge-all", className="btn btn-sm btn-primary"),
    ]
    heading = [
        html.H2("Active alarms"),
        html.Div(controls, className="alarm-controls", hidden=not may(Role.OPERATOR)),
    ]
    lists = [
        html.Div(live_part("alarm-figures", className="figures"), className="panel"),
        html.Section([html.Div(heading, className="heading"), live_part("alarms-active")], className="panel"),
        panel("Shelved", live_part("alarms-shelved")),
        panel("History", live_part("alarms-history")),
    ]
    columns = [html.Div(each, className="cards") for each in (lists, settings.layout())]
    return html.Div(columns, className="sheet alarms")


def tiles(twin: Twin) -> list[Component]:
    active = twin.alarms.active()
    waiting, standing = sum(not each.acknowledged for each in active), sum(each.stands for each in active)
    return [
        _count("Unacknowledged", waiting, "Nobody has acknowledged them, whether they stand or not."),
        _count("Standing", standing, "Their cause is still there. The shelved are not counted."),
        _count("Shelved", len(twin.alarms.shelved()), "Kept quiet for a time, after which they return."),
        figure("Rate", f"{twin.alarms.rate():,}", "in 10 min", RATE),
    ]


def _count(title: str, alarms: int, meaning: str) -> Component:
    number, unit = counted(alarms, "alarm").split()
    return figure(title, number, unit, meaning)


def add_callbacks(app: Dash, twin: Twin, site: SiteInfo) -> None:
    alarms, tables = twin.alarms, twin.production.tables

    def active() -> Component:
        found = alarms.active()
        return listing.rows(found, tables.shop) if found else notice("Nothing needs a person now.", "good")

    def shelved() -> Component:
        found, none = alarms.shelved(), "None. Shelve an alarm that you know of, to keep it quiet for a time."
        return listing.rows(found, tables.shop) if found else html.P(none, className="hint")

    def history() -> list[Component]:
        found = alarms.history(HISTORY_SHOWN)
        kept = f"Cleared alarms are kept for {HISTORY_DAYS} days."
        more = f" These are the last {HISTORY_SHOWN}." if len(found) == HISTORY_SHOWN else ""
        whole = html.A(
            "All as JSON", href=f"./api/v1/alarms/history?limit={MOST_IN_HISTORY}", download="alarms.json"
        )
        return [
            listing.rows(found, tables.shop),
            html.P([kept, more, " ", whole if found else None], className="hint"),
        ]

    add_live_part(app, "alarm-figures", lambda: tiles(twin))
    for name, draw in (("active", active), ("shelved", shelved), ("history", history)):
        add_live_part(app, f"alarms-{name}", draw)
    settings.add_callbacks(app, twin)

    @app.callback(row_clicks("alarm-acknowledge"))
    def acknowledge(_: Any) -> None:
        alarms.acknowledge(clicked_row())

    @app.callback(Input("alarm-acknowledge-all", "n_clicks"), prevent_initial_call=True)
    def acknowledge_all(_: int) -> None:
        alarms.acknowledge_all()

    @app.callback(row_clicks("alarm-shelve"), State("alarm-shelf-time", "value"), prevent_initial_call=True)
    def shelve(_: Any, for_s: str) -> None:
        alarms.shelve(clicked_row(), float(for_s))

    @app.callback(row_clicks("alarm-unshelve"))
    def unshelve(_: Any) -> None:
        alarms.unshelve(clicked_row())
