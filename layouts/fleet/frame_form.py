"""The form that says where a robot's own map lies on the plan, and the picture of where it would stand.

It lies outside the list of robots, so that typing is not lost when one appears.
"""

import math
from typing import Any

import dash_bootstrap_components as dbc
from dash import Dash, Input, Output, Patch, State, dcc, html, set_props
from dash.development.base_component import Component

from layouts.charts import chart
from layouts.fleet import placing
from layouts.fleet.found_robots import clicked_robot, confirm, free_name, is_placed
from layouts.parts import (
    PULSE,
    field,
    if_changed,
    row_clicks,
)
from twin.devices.connections import FoundRobot, Frame
from twin.errors import InputError
from twin.messages import parse
from twin.twin import Twin

FRAME_FIELDS = {
    "floor": "Floor",
    "rotation": "Turned anticlockwise (°)",
    "x": "Origin x (m)",
    "y": "Origin y (m)",
}

Chosen = dict[str, Any]
"""The `address` and the `map` whose frame is in the form."""


def layout() -> list[Component]:
    picture = chart("placing", placing.picture(None, {}), "Where the robots would stand on the plan")
    form = [
        html.P(id="frame-title", className="hint"),
        field("Name in the twin", dbc.Input(id="frame-name")),
        html.Div(
            [field(label, dbc.Input(id=f"frame-{name}")) for name, label in FRAME_FIELDS.items()],
            className="fields",
        ),
        html.P(id="frame-place", className="hint"),
        html.Div(
            [
                html.Button("Use with this frame", id="frame-use", className="btn btn-sm btn-primary"),
                html.Button("Put out of use", id="frame-release", className="btn btn-sm btn-quiet"),
                html.Button("Close", id="frame-close", className="btn btn-sm btn-quiet"),
            ],
            className="buttons",
        ),
    ]
    return [
        html.Div(picture, id="placing-box", hidden=True, style={"--chart-height": "14rem"}),
        html.Div(html.Div(form, className="cards"), id="frame-form", hidden=True),
        dcc.Store(id="frame-chosen"),
        dcc.Store(id="placing-shown"),
    ]


def typed_frame(floor: str | None, rotation: str | None, x: str | None, y: str | None) -> Frame:
    try:
        degrees, x_m, y_m = (
            float((text or "").replace(",", ".").replace("−", "-")) for text in (rotation, x, y)
        )
        rotation_rad = math.radians(math.remainder(degrees, 360))
    except ValueError:
        raise InputError("The origin and the turn must be numbers.") from None
    return parse(Frame, {"floor": floor, "x": x_m, "y": y_m, "rotation_rad": rotation_rad})


def add_callbacks(app: Dash, twin: Twin) -> None:
    _add_form_callbacks(app, twin)
    _add_picture_callback(app, twin)


def _add_form_callbacks(app: Dash, twin: Twin) -> None:
    def choose(chosen: Chosen | None) -> None:
        set_props("frame-chosen", {"data": chosen})
        set_props("frame-form", {"hidden": chosen is None})

    @app.callback(row_clicks("edit-frame"))
    def open_form(_: Any) -> None:
        address, robot, use = clicked_robot(twin)
        map_id = next(iter(use.frames)) if use and robot.map_id is None else robot.map_id
        frame = (use and use.frames.get(map_id or "")) or placing.offered_frame(robot, use, twin.snapshot)
        numbers = {"rotation": math.degrees(frame.rotation_rad), "x": frame.x, "y": frame.y}
        texts = {name: f"{number:.12g}" for name, number in numbers.items()}
        texts |= {"floor": str(frame.floor), "name": use.name if use else free_name(twin, address)}
        for name, text in texts.items():
            set_props(f"frame-{name}", {"value": text})
        set_props("frame-title", {"children": f"Where does the map “{map_id}” of {address} lie on the plan?"})
        set_props("frame-release", {"disabled": use is None})
        choose({"address": address, "map": map_id})

    @app.callback(
        Input("frame-use", "n_clicks"),
        State("frame-chosen", "data"),
        State("frame-name", "value"),
        *(State(f"frame-{name}", "value") for name in FRAME_FIELDS),
        prevent_initial_call=True,
    )
    def use_as_typed(_: int, chosen: Chosen | None, name: str, *typed: str | None) -> None:
        if chosen:
            confirm(twin, chosen["address"], name, chosen["map"], typed_frame(*typed))
        choose(None)

    @app.callback(
        Input("frame-release", "n_clicks"), State("frame-chosen", "data"), prevent_initial_call=True
    )
    def release(_: int, chosen: Chosen | None) -> None:
        if chosen:
            twin.connections.release_robot(chosen["address"])
        choose(None)

    # The form may open far above the row that was clicked.
    app.clientside_callback(
        "chosen => { if (chosen) setTimeout(() => document.getElementById('frame-name').focus()) }",
        Input("frame-chosen", "data"),
    )

    @app.callback(Input("frame-close", "n_clicks"), prevent_initial_call=True)
    def close(_: int) -> None:
        choose(None)


def _add_picture_callback(app: Dash, twin: Twin) -> None:
    @app.callback(
        Output("placing", "figure"),
        Output("placing-box", "hidden"),
        Output("frame-place", "children"),
        Output("placing-shown", "data"),
        PULSE,
        Input("frame-chosen", "data"),
        *(Input(f"frame-{name}", "value") for name in FRAME_FIELDS),
        State("placing-shown", "data"),
    )
    def show_places(_: Any, chosen: Chosen | None, *rest: Any) -> tuple[Any, bool, str, dict[str, str]]:
        """The robot in the form or, without one, all that a click on "Use" would place."""
        *typed, shown = rest
        status, snapshot = twin.connections.status, twin.snapshot
        frame, words = placing.offered_frame(FoundRobot(), None, snapshot), ""
        robots = {at: each for at, each in status.found.items() if not is_placed(each, status.in_use.get(at))}
        if chosen:
            robot = status.found.get(chosen["address"], FoundRobot())
            robots = {chosen["address"]: robot} if robot.map_id == chosen["map"] else {}
            try:
                frame = typed_frame(*typed)
            except InputError as error:
                robots, words = {}, str(error)
        places = {at: frame.to_plan(robot.position) for at, robot in robots.items() if robot.position}
        if chosen and places:
            at = placing.place_in_words(places[chosen["address"]], frame.floor, snapshot)
            words = f"It would stand at {at}."
        trace, plan_key = placing.robots_trace(places), f"{snapshot.site_revision} {frame.floor}"
        key = if_changed((trace, words, plan_key, chosen), shown and shown["key"])
        visible = bool(places or chosen)
        figure: Any = Patch()
        figure["data"][0] = trace
        if visible and (not shown or shown["plan"] != plan_key):
            figure = placing.picture(snapshot.floors.plan_of(frame.floor), places)
        return figure, not visible, words, {"key": key, "plan": plan_key if visible else ""}
