"""MTConnect agents: adding and removing them, and saying which machine each device is."""

from collections.abc import Sequence
from typing import Any

import dash_bootstrap_components as dbc
from dash import ALL, Dash, Input, State, ctx, html, set_props
from dash.development.base_component import Component

from layouts.devices import health
from layouts.parts import (
    add_live_part,
    clicked_row,
    field,
    for_admins,
    live_part,
    panel,
    row_button,
    row_clicks,
)
from twin.devices.agents import Agent
from twin.devices.sources import Source
from twin.errors import NotFound
from twin.twin import Twin

LEFT_OUT = " "
"""No machine's name is blank."""
NO_AGENT = "No agent yet. Add the address at which a browser shows your agent's XML."


def form() -> Component:
    return for_admins(
        panel(
            "Add an MTConnect agent",
            html.P("Floortwin asks it for news every second, and changes nothing on it.", className="hint"),
            field("Agent's address", dbc.Input(id="devices-agent-url", placeholder="http://host:5000")),
            field("Name (optional)", dbc.Input(id="devices-agent-name")),
            html.Div(
                html.Button("Add agent", id="devices-add", className="btn btn-quiet"), className="buttons"
            ),
        )
    )


def listing() -> Component:
    return panel("MTConnect agents", live_part("devices-agents"))


def rows(twin: Twin) -> Component:
    machines = list(twin.production.tables.shop.machine_named)
    drawn = []
    for name, agent in twin.sources.agents.named.items():
        link = twin.sources.report(Source("mtconnect", name)).link
        drawn.append(_row(name, agent, link.devices if link else (), machines))
    return html.Ul(drawn, className="sources") if drawn else html.P(NO_AGENT, className="hint")


def _row(name: str, agent: Agent, devices: Sequence[str], machines: list[str]) -> Component:
    source = Source("mtconnect", name)
    row = health.row_of(source)

    def choice(device: str) -> Component:
        chosen = agent.machine_of(device)
        options = [
            {"label": each if each in machines else f"{each} (not in the shop)", "value": each}
            for each in dict.fromkeys([chosen or device, device, *machines])
        ]
        options.append({"label": "Left out", "value": LEFT_OUT})
        identity = {"devices-agent": row, "device": device.encode().hex()}
        return field(f"{device} is", dbc.Select(options, chosen or LEFT_OUT, id=identity))

    buttons = [for_admins(row_button("Remove", "devices-remove", row, f"Remove {name}"))]
    if devices:
        buttons.insert(
            0, for_admins(row_button("Save machines", "devices-map", row, f"Save machines of {name}"))
        )
    return html.Li(
        [
            html.H3(name),
            html.Code(f"{agent.url}/current"),
            health.layout(source),
            html.Div([choice(device) for device in devices], className="machines"),
            html.Div(buttons, className="buttons"),
        ],
        key=name,
    )


def add_callbacks(app: Dash, twin: Twin) -> None:
    agents = twin.sources.agents
    add_live_part(app, "devices-agents", lambda: rows(twin))

    def clicked_agent() -> str:
        row = clicked_row()
        for name in agents.named:
            if health.row_of(Source("mtconnect", name)) == row:
                return name
        raise NotFound("That agent has been removed.")

    @app.callback(
        Input("devices-add", "n_clicks"),
        Input("devices-agent-url", "n_submit"),
        Input("devices-agent-name", "n_submit"),
        State("devices-agent-url", "value"),
        State("devices-agent-name", "value"),
        prevent_initial_call=True,
    )
    def add(*values: Any) -> None:
        agents.add(*(text or "" for text in values[-2:]))
        for name in ("url", "name"):
            set_props(f"devices-agent-{name}", {"value": ""})

    @app.callback(row_clicks("devices-remove"))
    def remove(_: Any) -> None:
        agents.remove(clicked_agent())

    @app.callback(row_clicks("devices-map"), State({"devices-agent": ALL, "device": ALL}, "value"))
    def save_machines(*_: Any) -> None:
        machines = {
            bytes.fromhex(each["id"]["device"]).decode(): each["value"].strip() or None
            for each in ctx.states_list[0]
            if each["id"]["devices-agent"] == clicked_row()
        }
        agents.map_devices(clicked_agent(), machines)
