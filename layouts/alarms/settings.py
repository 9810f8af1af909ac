"""Which faults of equipment raise alarms, and the webhook."""

from typing import Any

import dash_bootstrap_components as dbc
from dash import ALL, Dash, Input, State, dcc, html, set_props
from dash.development.base_component import Component

from layouts.parts import add_live_part, aria, clicked_button, field, live_part, notice, panel
from layouts.production.times import clock_words, duration_words
from twin.access.acting import Role, may
from twin.errors import InputError
from twin.twin import Twin
from twin.watch.alarm import Watch
from twin.watch.faults import FAULTS


def layout() -> list[Component]:
    rules = html.P(
        ["Rules about people and tags are on the ", dcc.Link("Zones", href="./zones"), " page."],
        className="hint",
    )
    kinds = panel("Equipment alarms", live_part("alarm-kinds"), rules)
    about = html.P("Posts JSON to another program when an alarm is raised or clears.", className="hint")
    return [kinds, panel("Webhook", about, live_part("webhook-state", role="status"), *_webhook_form())]


def _webhook_form() -> list[Component]:
    if not may(Role.ADMIN):
        return [html.P("Only an admin can change it.", className="hint")]
    buttons = [
        html.Button(words, id=f"webhook-{action}", className="btn btn-sm btn-quiet")
        for action, words in (("save", "Save address"), ("test", "Send a test"), ("remove", "Remove"))
    ]
    address = dbc.Input(id="webhook-url", placeholder="https://host/path", autocomplete="off")
    return [field("Webhook's address", address), html.Div(buttons, className="buttons")]


def _kind(watch: Watch, is_on: bool) -> Component:
    delay = f"after {duration_words(watch.on_delay_s)}" if watch.on_delay_s else "at once"
    toggle = html.Button(
        "On" if is_on else "Off",
        id={"action": "alarm-kind", "row": watch.key, "to": not is_on},
        className="btn btn-sm btn-quiet alarm-switch",
        role="switch",
        disabled=not may(Role.OPERATOR),
        **aria(checked=str(is_on).lower(), label=watch.title),
    )
    return html.Li(
        [html.Div([html.Strong(watch.title), html.Small(f"{watch.priority.title()}, {delay}")]), toggle]
    )


def _webhook_state(twin: Twin) -> list[Component]:
    webhook = twin.alarms.webhook
    if not webhook.is_set:
        return [notice("No webhook is set.")]
    words = f"Posts to {webhook.host}." if may(Role.ADMIN) else "A webhook is set."
    if webhook.dropped:
        words += f" {webhook.dropped:,} messages were dropped, as too many waited."
    if not (last := webhook.last):
        return [notice(f"{words} Nothing has been sent yet.")]
    when = clock_words(twin.production.tables.shop, last.time_s)
    return [
        notice(
            f"{words} Last message ({last.event}, {when}): {last.words}",
            "good" if last.delivered else "warning",
        )
    ]


def add_callbacks(app: Dash, twin: Twin) -> None:
    webhook = twin.alarms.webhook

    def kinds() -> Component:
        off = twin.alarms.switched_off
        return html.Ul([_kind(each, each.key not in off) for each in FAULTS.values()], className="rows")

    add_live_part(app, "alarm-kinds", kinds)
    add_live_part(app, "webhook-state", lambda: _webhook_state(twin))

    @app.callback(Input({"action": "alarm-kind", "row": ALL, "to": ALL}, "n_clicks"))
    def switch_kind(_: Any) -> None:
        button = clicked_button()
        twin.equipment.switch(button["row"], button["to"])

    @app.callback(
        Input("webhook-save", "n_clicks"),
        Input("webhook-url", "n_submit"),
        State("webhook-url", "value"),
        prevent_initial_call=True,
    )
    def save_webhook(_clicks: int, _submits: int, url: str | None) -> None:
        if not (url or "").strip():
            raise InputError("Type the webhook's address first.")
        webhook.set(url or "")
        set_props("webhook-url", {"value": ""})

    @app.callback(Input("webhook-test", "n_clicks"), prevent_initial_call=True)
    def test_webhook(_: int) -> None:
        webhook.test()

    @app.callback(Input("webhook-remove", "n_clicks"), prevent_initial_call=True)
    def remove_webhook(_: int) -> None:
        webhook.set("")
