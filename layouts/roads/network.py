"""The stage, on which `assets/roads/` draws the network, with the clock's controls and what is amiss."""

from typing import Any

from dash import ALL, Dash, Input, Output, State, dcc, html, set_props
from dash.development.base_component import Component

from layouts.parts import (
    add_live_part,
    aria,
    clicked_row,
    for_operators,
    icon,
    icon_button,
    live_part,
    notice,
    row_button,
    row_clicks,
    switch,
)
from layouts.stage import stage
from twin.traffic.roads import SCENARIO_JOB, Roads
from twin.traffic.state import Traffic
from twin.traffic.sumo import missing_libraries
from twin.twin import Twin

SPEEDS = (1, 2, 5, 10, 30)
LEGEND = [
    ("car", "Car"),
    ("lorry", "Lorry"),
    ("bus", "Bus, train"),
    ("walker", "Person, bicycle"),
    ("red", "Red"),
    ("yellow", "Yellow"),
    ("go", "Green"),
    ("sensor", "Sensor"),
    ("crawling", "Slow"),
    ("jammed", "Jammed"),
    ("closed", "Closed"),
    ("limit", "Limit"),
]
SIMULATED = "SUMO simulates this traffic. None of it is measured on real roads."


def layout() -> Component:
    clock = html.Span(id="road-clock", role="timer", title="The simulation's clock")
    return stage(
        "road-map",
        LEGEND,
        html.Div(html.Canvas(**aria(hidden="true")), className="ground"),
        live_part("road-overlay"),
        clock,
        dcc.Store(id="lane-chosen"),
    )


def transport(traffic: Traffic) -> Component | None:
    if traffic.status in ("none", "outside"):
        return None
    playing, ready = traffic.status != "paused", traffic.status in ("running", "paused")
    symbol, words = ("pause-fill", "Pause") if playing else ("play-fill", "Play")
    speeds = {speed: f"{speed}×" for speed in SPEEDS}
    restart = icon_button("arrow-counterclockwise", "Restart", id={"action": "road-restart", "row": 0})
    buttons = [
        for_operators(icon_button(symbol, words, id={"action": "road-play", "row": 0}, disabled=not ready)),
        None if traffic.attached else for_operators(restart),
        switch("road-speed", "Simulated seconds a second", speeds, traffic.speed),
    ]
    return html.Div(buttons, className="stage-controls")


def source(roads: Roads, traffic: Traffic) -> Component | None:
    """Says whose traffic this is."""
    if traffic.status == "none":
        return None
    if traffic.status == "outside":
        return html.Div(html.Strong("Events from an outside publisher"), className="road-source")
    name = current.name if (current := roads.current) else f"SUMO at {traffic.attached}"
    chips = [html.Span("Simulated", className="chip", title=SIMULATED)]
    if traffic.status == "paused":
        chips.append(html.Span("Paused", className="chip"))
    return html.Div([html.Strong(name.removesuffix(" (simulated)")), *chips], className="road-source")


def condition(traffic: Traffic, preparing: bool) -> Component | None:
    if traffic.status in ("recovering", "failed"):
        stale = " The picture is out of date." if traffic.map.lanes else ""
        return notice(traffic.message + stale, "danger" if traffic.status == "failed" else "warning")
    if traffic.status == "starting":
        return notice(traffic.message)
    if traffic.status != "none":
        return None
    if missing := missing_libraries():
        return notice(missing, "danger")
    if preparing:
        return _nothing_yet(
            "hourglass-split", "The roads are being prepared", "They appear here in a moment."
        )
    return _nothing_yet(
        "stoplights",
        "No roads yet",
        "Upload a SUMO scenario or an OpenStreetMap extract, or attach a SUMO that you run.",
        row_button("Go to Scenarios", "road-scenarios", 0, "Go to Scenarios", changes=False),
    )


def _nothing_yet(symbol: str, title: str, *more: str | Component) -> Component:
    return html.Div([icon(symbol), html.Strong(title), *more], className="nothing-yet")


def overlay(twin: Twin) -> list[Component | None]:
    traffic = twin.roads.live.traffic
    told = html.Div(
        condition(traffic, twin.jobs.busy(SCENARIO_JOB)), className="road-condition", role="status"
    )
    return [transport(traffic), source(twin.roads, traffic), told]


def add_callbacks(app: Dash, twin: Twin) -> None:
    add_live_part(app, "road-overlay", lambda: overlay(twin))
    app.clientside_callback(
        "chosen => { dispatchEvent(new CustomEvent('lane-chosen', {detail: chosen})) }",
        Input("lane-chosen", "data"),
    )

    @app.callback(
        Output("lane-chosen", "data"),
        Input("road-map-click", "data"),
        State("roads-tab", "value"),
        prevent_initial_call=True,
    )
    def choose_lane(click: dict[str, Any], tab: str) -> dict[str, Any]:
        if click["lane"] and tab != "Control":
            set_props("roads-tab", {"value": "Control"})
        return {"lane": click["lane"], "clicked": True}

    @app.callback(row_clicks("road-play"), State({"action": "road-play", "row": ALL}, "title"))
    def play(_: object, titles: list[str]) -> None:
        clicked_row()
        twin.roads.live.play(titles == ["Play"])  # what the operator saw, whatever has happened since

    @app.callback(row_clicks("road-speed"))
    def set_speed(_: object) -> None:
        twin.roads.live.set_speed(clicked_row())

    @app.callback(row_clicks("road-restart"))
    def restart(_: object) -> None:
        clicked_row()
        twin.roads.live.restart()

    @app.callback(row_clicks("road-scenarios"))
    def show_scenarios(_: object) -> None:
        clicked_row()
        set_props("roads-tab", {"value": "Scenarios"})
