"""The Devices page: where real devices are connected, and where one sees what they send."""

from typing import Any
from urllib.parse import urlsplit

from dash import Dash, Input, Output, State, dcc, html
from dash.development.base_component import Component
from flask import request

from layouts.devices import agents, arrivals, broker_form, health
from layouts.devices.ways_in import NO_TOKEN, WayIn, Ways
from layouts.parts import PULSE, icon, if_changed, live_part, notice, panel
from layouts.site import SiteInfo
from twin.access.acting import Role, may
from twin.twin import Twin

PURPOSE = "Receivers, machines and VDA 5050 robots speak through one broker."
ABOUT_TOKEN = f"Over HTTP a device needs a token, where the addresses say {NO_TOKEN}."
ABOUT_API = "Every route, with its role, body and reply, for your own programs and client generators."
SHOWN_ONCE = "It is filled into the addresses and examples. Copy it now: it is not shown again."
LOOPBACK = (
    "You reached the twin by an address that only this computer knows. For other devices, start it with "
    "--host 0.0.0.0, and open it by this computer's name."
)


def layout(twin: Twin, site: SiteInfo) -> Component:
    broker = panel("Broker", *broker_form.layout(twin, PURPOSE))
    settings = [broker, _token_panel(), agents.form(), _api_panel()]
    sources = [arrivals.layout(), live_part("devices-ways", className="cards"), agents.listing()]
    columns = [html.Div(each, className="cards") for each in (settings, sources)]
    return html.Div(columns, className="sheet devices")


def _token_panel() -> Component:
    make = html.Button(
        [icon("key"), "Make a device token"], id="devices-make-token", className="btn btn-quiet"
    )
    is_local = urlsplit(request.host_url).hostname in ("localhost", "127.0.0.1", "::1")
    return panel(
        "Token",
        html.P(ABOUT_TOKEN + ("" if may(Role.ADMIN) else " An admin can make one."), className="hint"),
        html.Div(make, className="buttons") if may(Role.ADMIN) else None,
        html.Div(id="devices-token-made", role="status"),
        html.P(LOOPBACK, className="hint") if is_local else None,
        dcc.Store(id="devices-token"),
    )


def _api_panel() -> Component:
    link = html.A(
        [icon("download"), "OpenAPI description"],
        href="./api/v1/openapi.json",
        download="floortwin-openapi.json",
        className="btn btn-quiet",
    )
    return panel("HTTP API", html.P(ABOUT_API, className="hint"), html.Div(link, className="buttons"))


def way_panels(twin: Twin, token: str) -> list[Component]:
    ways = Ways(request.root_url.removesuffix("/"), twin.connections.status.broker, token).by_heading()
    return [
        panel(title, html.Ul(list(map(_row, each)), className="sources ways")) for title, each in ways.items()
    ]


def _row(way: WayIn) -> Component:
    opened = [
        html.Summary(html.Code(way.address), title="How to connect it, and an example to paste"),
        html.Div(
            [html.Code(way.address), dcc.Clipboard(content=way.address, title="Copy the address")],
            className="address",
        ),
        html.P(way.how, className="hint") if way.how else None,
        html.Pre(way.example),
    ]
    return html.Li([html.H3(way.title), html.Details(opened), health.layout(way.source)])


def add_callbacks(app: Dash, twin: Twin, site: SiteInfo) -> None:
    for part in (broker_form, agents, health, arrivals):
        part.add_callbacks(app, twin)

    @app.callback(
        Output("devices-ways", "children"),
        Output("devices-ways-shown", "data"),
        PULSE,
        Input("devices-token", "data"),
        State("devices-ways-shown", "data"),
    )
    def show_ways(_: Any, token: str | None, shown: str | None) -> tuple[list[Component], str]:
        broker = twin.connections.status.broker
        key = if_changed((token, broker and (broker.url, broker.user, broker.ca_certificate)), shown)
        return way_panels(twin, token or NO_TOKEN), key

    @app.callback(
        Output("devices-token", "data"),
        Output("devices-token-made", "children"),
        Input("devices-make-token", "n_clicks"),
        prevent_initial_call=True,
    )
    def make_token(_: int) -> tuple[str, Component]:
        name = twin.tokens.free_name("Devices")
        secret = twin.tokens.make(name, Role.DEVICE)[1]
        return secret, notice([html.Strong(f"{name}: "), html.Code(secret), SHOWN_ONCE], "good")
