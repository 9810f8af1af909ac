"""The MQTT broker's settings and state, here and on the Fleet page. The password is never sent back."""

import time
from typing import Any

import dash_bootstrap_components as dbc
from dash import Dash, Input, Output, State, dcc, html, set_props
from dash.development.base_component import Component

from layouts.parts import PULSE, field, for_admins, if_changed, notice
from twin.devices.connections import Broker, BrokerRequest, BrokerState, ConnectionStatus
from twin.messages import parse
from twin.twin import Twin

FIELDS = ("url", "user", "password", "interface", "ca_certificate")


def layout(twin: Twin, purpose: str) -> list[Component]:
    broker = twin.connections.status.broker

    def typed(name: str, control: Any = dbc.Input, **properties: Any) -> Any:
        return control(id=f"broker-{name}", **_filled_in(broker)[name], **properties)

    more = [
        html.Div(
            [
                field("User", typed("user", autoComplete="off")),
                field("Password", typed("password", type="password", autoComplete="new-password")),
            ],
            className="fields",
        ),
        html.Div(field("Interface name of the robots", typed("interface")), className="fields"),
        html.Div(
            field("CA certificate (PEM)", typed("ca_certificate", dbc.Textarea, rows=3)), className="cards"
        ),
    ]
    buttons = [
        html.Button("Connect", id="broker-connect", className="btn btn-quiet"),
        html.Button("Disconnect", id="broker-disconnect", className="btn btn-quiet", disabled=not broker),
    ]
    return [
        html.P(purpose, className="hint"),
        html.Div(id="broker-state", role="status", className="cards"),
        field("MQTT broker", typed("url", placeholder="mqtt://host:1883 or mqtts://host:8883")),
        html.Details([html.Summary("Login, interface and certificate"), *more]),
        for_admins(html.Div(buttons, className="buttons")),
        dcc.Store(id="broker-shown"),
    ]


def _filled_in(broker: Broker | None) -> dict[str, dict[str, str]]:
    shown = broker or Broker(host="", port=0, tls=False)
    return {
        "url": {"value": broker.url if broker else ""},
        "user": {"value": shown.user},
        "password": {"value": "", "placeholder": "Unchanged" if shown.password else ""},
        "interface": {"value": shown.interface},
        "ca_certificate": {"value": shown.ca_certificate},
    }


def state_notices(status: ConnectionStatus) -> list[Component]:
    if not status.broker:
        return []
    tone = {BrokerState.CONNECTED: "good", BrokerState.CONNECTING: "calm"}.get(status.state, "warning")
    notices = [notice(f"{status.broker.url}: {status.state}. {status.advice}".strip(), tone)]
    if refusal := status.refusal:
        when = time.strftime("%H:%M UTC", time.gmtime(refusal.time_s))
        notices.append(notice(f"At {when}, a message on {refusal.topic} was refused. {refusal.reason}"))
    return notices


def add_callbacks(app: Dash, twin: Twin) -> None:
    def show_settings() -> None:
        for name, properties in _filled_in(twin.connections.status.broker).items():
            set_props(f"broker-{name}", properties)

    @app.callback(
        Output("broker-state", "children"),
        Output("broker-disconnect", "disabled"),
        Output("broker-shown", "data"),
        PULSE,
        State("broker-shown", "data"),
    )
    def show_state(_: Any, shown: str | None) -> tuple[list[Component], bool, str]:
        status = twin.connections.status
        notices = state_notices(status)
        return notices, not status.broker, if_changed(notices, shown)

    @app.callback(
        Input("broker-connect", "n_clicks"),
        Input("broker-url", "n_submit"),
        Input("broker-password", "n_submit"),
        *(State(f"broker-{name}", "value") for name in FIELDS),
        prevent_initial_call=True,
    )
    def connect(*values: Any) -> None:
        asked = {name: text or "" for name, text in zip(FIELDS, values[-len(FIELDS) :], strict=True)}
        left_out = {name: None for name in ("password", "interface") if not asked[name]}
        twin.connections.set_broker(parse(BrokerRequest, asked | left_out))
        show_settings()

    @app.callback(Input("broker-disconnect", "n_clicks"), prevent_initial_call=True)
    def disconnect(_: int) -> None:
        twin.connections.set_broker(None)
        set_props("broker-password", {"placeholder": ""})
