"""How much history is kept, which an admin may change."""

from typing import Any

import dash_bootstrap_components as dbc
from dash import Dash, Input, Output, State, html
from dash.development.base_component import Component

from layouts.parts import field, panel
from layouts.production.times import clock_words
from twin.access.acting import Role, may
from twin.history.history import Retention
from twin.messages import parse
from twin.twin import Twin
from twin.wording import counted


def layout(twin: Twin) -> Component:
    limits = twin.history.retention
    fields = [
        field("Days", dbc.Input(id="history-days", value=limits.days, inputmode="numeric")),
        field("Size (MB)", dbc.Input(id="history-megabytes", value=limits.megabytes, inputmode="numeric")),
    ]
    form = [
        html.Summary("Change the limits"),
        html.Div(fields, className="fields"),
        html.P("What is past them is deleted at once, for good.", className="hint"),
        html.Button("Set limits", id="history-retain", className="btn btn-sm btn-quiet"),
    ]
    stated = html.P(_words(twin), id="history-kept", className="hint", role="status")
    return panel("Retention", stated, html.Details(form) if may(Role.ADMIN) else None)


def add_callbacks(app: Dash, twin: Twin) -> None:
    @app.callback(
        Output("history-kept", "children"),
        Input("history-retain", "n_clicks"),
        State("history-days", "value"),
        State("history-megabytes", "value"),
        prevent_initial_call=True,
    )
    def set_limits(_: int, days: Any, megabytes: Any) -> str:
        twin.history.retain(parse(Retention, {"days": days, "megabytes": megabytes}))
        return _words(twin)


def _words(twin: Twin) -> str:
    limits, kept = twin.history.retention, twin.history.kept()
    days = counted(limits.days, "day")
    rule = f"Positions are kept for {days}, up to {limits.megabytes:,} MB. Past either, the oldest go."
    if kept.since_s is None:
        return rule
    since = clock_words(twin.production.tables.shop, kept.since_s)
    now = f"Now {kept.positions:,} are kept, since {since}, in {kept.megabytes:,.1f} MB."
    room_days = kept.days_within(limits.megabytes)
    outlook = f" At this rate there is room for {room_days:.1f} days." if room_days < limits.days else ""
    return f"{rule} {now}{outlook}"
