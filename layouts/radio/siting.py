"""The Place tab: say where the access points are, and start locating from that alone."""

from typing import Any

import dash_bootstrap_components as dbc
from dash import Dash, Input, Output, State, ctx, html, set_props
from dash.development.base_component import Component

from layouts.parts import field, for_operators, panel
from layouts.radio.view import FLOOR, FLOOR_STATE, SITE, drawn, marker
from layouts.uploads import job_list, upload_zone
from twin.errors import InputError
from twin.levels import level_name
from twin.messages import parse_point
from twin.radio.workbench.path_loss import AccessPoint
from twin.twin import Twin

GRAPH = "radio-siting"
LEGEND = [("known", "Access point")]
CLICK = Input(f"{GRAPH}-click", "data")
DRAG = Input(f"{GRAPH}-drag", "data")


def layout(twin: Twin) -> Component:
    heard = [html.Option(value=radio.name) for radio in twin.health.report(twin.clock())]
    fields = [
        field("Name in scans", dbc.Input(id="point-name", list="heard-names", placeholder="Name or MAC")),
        field("Position (m)", dbc.Input(id="point-spot", placeholder="Click the plan")),
    ]
    buttons = [
        html.Button("Place", id="point-place", className="btn btn-primary"),
        html.Button("Remove", id="point-remove", className="btn btn-quiet"),
    ]
    placing = panel(
        "Access points and receivers",
        html.P("Place each one, drag it to correct it, or upload a table of them.", className="hint"),
        html.Div(fields, className="fields"),
        html.Datalist(heard, id="heard-names"),
        for_operators(html.Div(buttons, className="buttons")),
        upload_zone("access-point", "a table of names with x and y", [], title="Upload positions"),
    )
    starting = panel(
        "Start without a survey",
        html.P(
            "Predicts a survey from the plan and these positions, and makes it the live model. It is rougher "
            "than a measured one, and improves with each sample that you record.",
            className="hint",
        ),
        for_operators(html.Button("Predict and go live", id="predict", className="btn btn-primary")),
        job_list("survey"),
    )
    return html.Div([placing, starting])


def add_callbacks(app: Dash, twin: Twin) -> None:
    @app.callback(Output(GRAPH, "figure"), FLOOR, SITE)
    def show_points(floor_text: str, _: str) -> Any:
        floor = level_name(floor_text)
        points = [point for point in twin.siting.points() if point.floor == floor]
        markers = [marker(point.name, point.x, point.y, "known", drag=point.name) for point in points]
        return drawn(twin.snapshot, floor, markers)

    @app.callback(Output("point-spot", "value"), CLICK, DRAG, FLOOR_STATE, prevent_initial_call=True)
    def take_pointer(click: Any, drag: Any, floor: str) -> str:
        pointer = click if ctx.triggered_id == CLICK.component_id else drag
        if pointer.get("dropped"):
            twin.siting.place([AccessPoint(drag["marker"], drag["x"], drag["y"], level_name(floor))])
            set_props("point-name", {"value": drag["marker"]})
        return f"{pointer['x']:.2f}, {pointer['y']:.2f}"

    @app.callback(
        Output("point-name", "value"),
        Input("point-place", "n_clicks"),
        Input("point-remove", "n_clicks"),
        State("point-name", "value"),
        State("point-spot", "value"),
        FLOOR_STATE,
        prevent_initial_call=True,
    )
    def place_or_remove(_: int, __: int, name: str | None, spot: str | None, floor: str) -> str:
        if not name:
            raise InputError("Give the name that scans report the access point by.")
        if ctx.triggered_id == "point-remove":
            twin.siting.remove(name)
        else:
            twin.siting.place([AccessPoint(name, *parse_point(spot or ""), level_name(floor))])
        return ""

    @app.callback(Input("predict", "n_clicks"))
    def predict(clicks: int | None) -> None:
        if clicks:
            twin.training.with_samples(predicted=True)
