"""Choosing a start and a goal. That only shows a route: nothing moves until "Send robot"."""

from typing import Any

import dash_bootstrap_components as dbc
from dash import Dash, Input, Output, State, ctx, dcc, html, no_update, set_props
from dash.development.base_component import Component

from layouts.parts import PULSE, field, figure, icon, if_changed, notice, panel
from twin.errors import InputError
from twin.fleet.trips import SPEED_M_S, Trip
from twin.messages import MissionRequest, parse, parse_point
from twin.twin import Twin

FIRST_HINT = "Click the plan where the robot should go, or click a start and then a goal."


def layout() -> Component:
    return panel(
        "Send a robot",
        html.Div(
            [
                field("Start (m)", dbc.Input(id="start", placeholder="The robot", debounce=True, value="")),
                field("Goal (m)", dbc.Input(id="goal", placeholder="x, y", debounce=True, value="")),
            ],
            className="fields",
        ),
        html.Div(html.P(FIRST_HINT, className="hint"), id="trip", role="status"),
        html.Div(
            [
                html.Button(
                    [icon("send-fill"), "Send robot"], id="send", className="btn btn-primary", disabled=True
                ),
                html.Button("Clear", id="clear", className="btn btn-quiet"),
            ],
            className="buttons",
        ),
        dcc.Store(id="preview"),
    )


def after_click(clicked: str, start: str, goal: str, goal_is_good: bool) -> tuple[str, str]:
    """A first click is the goal. A second makes the first the start. A third begins again."""
    if start and not goal_is_good:
        return start, clicked
    return (goal, clicked) if goal_is_good and not start else ("", clicked)


def trip_summary(trip: Trip) -> Component:
    if trip.route is None:
        return notice("No robot is connected. The mission will wait for one.", "warning")
    minutes, seconds = divmod(round(trip.duration_s), 60)
    driving = f"Driving at {SPEED_M_S:g} m/s, with turns and earlier missions, and without waits for people."
    return html.Div(
        [
            figure("Route", f"{trip.length_m:.1f}", "m", "The whole drive, with the way to the start."),
            figure(
                "Arrives in",
                f"{minutes}:{seconds:02}" if minutes else seconds,
                "min" if minutes else "s",
                driving,
            ),
            figure("Robot", trip.robot or "None yet", "", "The robot that would arrive first."),
        ],
        className="figures compact",
    )


def preview_trip(twin: Twin, start: str, goal: str, floor: str) -> tuple[Component, dict[str, Any]]:
    """Words for the panel, and the marks and legs that the canvas draws."""
    preview: dict[str, Any] = {"floor": floor}
    try:
        preview |= {
            name: parse_point(text) for name, text in (("start", start), ("goal", goal)) if text.strip()
        }
        if "goal" not in preview:
            return html.P(FIRST_HINT, className="hint"), preview
        trip = twin.preview_trip(parse(MissionRequest, preview))
    except InputError as refusal:
        return notice(str(refusal), "warning"), preview | {"refused": True}
    return trip_summary(trip), preview | {"robot": trip.robot, "legs": [leg.points for leg in trip.legs]}


def add_callbacks(app: Dash, twin: Twin) -> None:
    @app.callback(
        Output("start", "value"),
        Output("goal", "value"),
        Output("trip", "children"),
        Output("preview", "data"),
        Output("send", "disabled"),
        Input("live-plan-click", "data"),
        Input("start", "value"),
        Input("goal", "value"),
        Input("floor", "value"),
        Input("clear", "n_clicks"),
        PULSE,
        State("preview", "data"),
        prevent_initial_call=True,
    )
    def choose(click: Any, start: str, goal: str, floor: str, _: int, __: Any, shown: Any) -> tuple[Any, ...]:
        start, goal, shown, causes = start or "", goal or "", shown or {}, ctx.triggered_prop_ids.values()
        fields: tuple[Any, Any] = no_update, no_update  # the operator may be typing in the other one
        if "live-plan-click" in causes:
            fields = start, goal = after_click(
                f"{click['x']:.2f}, {click['y']:.2f}", start, goal, "legs" in shown
            )
        elif "clear" in causes or shown.get("floor", floor) != floor:
            fields = start, goal = "", ""
        summary, preview = preview_trip(twin, start, goal, floor)
        # Robots move and queues change, so each pulse looks again.
        preview["key"] = if_changed(
            (summary, preview), shown.get("key") if list(causes) == ["pulse"] else None
        )
        return *fields, summary, preview | {"typed": [start, goal]}, "legs" not in preview

    @app.callback(
        Input("send", "n_clicks"),
        State("preview", "data"),
        State("start", "value"),
        State("goal", "value"),
        running=[(Output("send", "className"), "btn btn-primary disabled", "btn btn-primary")],
        prevent_initial_call=True,
    )
    def send_robot(_: int, preview: dict[str, Any], start: str | None, goal: str | None) -> None:
        if preview["typed"] != [start or "", goal or ""]:
            raise InputError("The route changed as you pressed. Nothing was sent: check it, and press again.")
        twin.send_robot(parse(MissionRequest, preview))
        set_props("send", {"disabled": True})
        set_props("start", {"value": ""})
        set_props("goal", {"value": ""})

    app.clientside_callback(
        "preview => { dispatchEvent(new CustomEvent('route-preview', {detail: preview})) }",
        Input("preview", "data"),
    )
