"""The VDA 5050 robots that were found on the broker, and the operator's leave to command each.

The form for a frame lies outside the list, and the list's words are refreshed apart from its buttons, so
neither typing nor a click is lost while robots move or appear.
"""

import hashlib
import math
from typing import Any

import dash_bootstrap_components as dbc
from dash import ALL, Dash, Input, Output, Patch, State, ctx, dcc, html, no_update, set_props
from dash.development.base_component import Component

from layouts.charts import chart
from layouts.devices import broker_form
from layouts.fleet import placing
from layouts.parts import (
    PULSE,
    clicked_row,
    field,
    icon,
    if_changed,
    in_name_order,
    panel,
    row_button,
    row_clicks,
)
from twin.devices.connections import BrokerState, ConnectionStatus, FoundRobot, Frame, RobotUse
from twin.errors import InputError, NotFound
from twin.messages import parse
from twin.twin import Twin

MOST_SHOWN = 200
FRAME_FIELDS = {
    "floor": "Floor",
    "rotation": "Turned anticlockwise (°)",
    "x": "Origin x (m)",
    "y": "Origin y (m)",
}
PURPOSE = "VDA 5050 robots are found on the site's broker. None is told anything until you put it to use."
NONE_FOUND = "No robot has spoken yet. Is the interface name right?"

Chosen = dict[str, Any]
"""The `address` and the `map` whose frame is in the form."""


def layout(twin: Twin) -> Component:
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
    return panel(
        "Real robots",
        *broker_form.layout(twin, PURPOSE),
        html.Div(picture, id="placing-box", hidden=True, style={"--chart-height": "14rem"}),
        html.Div(html.Div(form, className="cards"), id="frame-form", hidden=True),
        html.Ul(id="real-robots", className="rows states"),
        *(dcc.Store(id=name) for name in ("real-robots-shown", "frame-chosen", "placing-shown")),
    )


def listed(status: ConnectionStatus) -> dict[int, tuple[str, FoundRobot]]:
    """By a row's id. That depends on the map too, so a click cannot confirm one that was not shown."""
    rows = {}
    for address in sorted({*status.found, *status.in_use}, key=in_name_order):
        robot = status.found.get(address, FoundRobot())
        digest = hashlib.blake2b(repr((address, robot.map_id)).encode(), digest_size=6).digest()
        rows[int.from_bytes(digest)] = address, robot
    return rows


def is_placed(robot: FoundRobot, use: RobotUse | None) -> bool:
    return use is not None and (robot.map_id is None or robot.map_id in use.frames)


def robot_row(twin: Twin, row: int, address: str, robot: FoundRobot, use: RobotUse | None) -> Component:
    buttons = []
    if not is_placed(robot, use) and robot.position:
        buttons.append(row_button("Use", "use-robot", row, f"Use {address} where it is shown", primary=True))
    if use or robot.map_id is not None:
        buttons.append(row_button("Frame", "edit-frame", row, f"Frame and name of {address}"))
    words = [
        html.Strong(f"{use.name} ({address})" if use else address, title=robot.series),
        html.Small(robot_words(twin, robot, use), id={"real-robot-words": row}),
    ]
    return html.Li([icon("robot" if robot.online else "wifi-off"), html.Div(words), *buttons])


def robot_words(twin: Twin, robot: FoundRobot, use: RobotUse | None) -> str:
    facts = ["In use" if use else "Not in use", "online" if robot.online else "offline"]
    facts += [f"VDA 5050 {robot.version}"] if robot.version else []
    facts += [] if robot.battery is None else [f"battery {robot.battery:.0%}"]
    place = "It has not said where it is"
    if robot.position:
        frame = placing.offered_frame(robot, use, twin.snapshot)
        at = placing.place_in_words(frame.to_plan(robot.position), frame.floor, twin.snapshot)
        place = f"At {at}" if is_placed(robot, use) else f"Its map “{robot.map_id}” would put it at {at}"
    return f"{', '.join(facts)}. {place}."


def typed_frame(floor: str | None, rotation: str | None, x: str | None, y: str | None) -> Frame:
    try:
        degrees, x_m, y_m = (
            float((text or "").replace(",", ".").replace("−", "-")) for text in (rotation, x, y)
        )
        rotation_rad = math.radians(math.remainder(degrees, 360))
    except ValueError:
        raise InputError("The origin and the turn must be numbers.") from None
    return parse(Frame, {"floor": floor, "x": x_m, "y": y_m, "rotation_rad": rotation_rad})


def free_name(twin: Twin, address: str) -> str:
    """Its serial number, unless a robot is called so already."""
    taken = {use.name for use in twin.connections.status.in_use.values()}
    taken |= {name for name, robot in twin.snapshot.fleet.robots.items() if robot.report.link != "vda5050"}
    serial = address.partition("/")[2]
    return address.replace("/", " ") if serial in taken else serial


def confirm(twin: Twin, address: str, name: str, map_id: str, frame: Frame) -> None:
    before = twin.connections.status.in_use.get(address)
    use = parse(RobotUse, {"name": name, "frames": {**(before.frames if before else {}), map_id: frame}})
    twin.connections.use_robot(address, use, twin.snapshot.fleet)


def add_callbacks(app: Dash, twin: Twin) -> None:
    _add_list_callbacks(app, twin)
    _add_form_callbacks(app, twin)
    _add_picture_callback(app, twin)


def _clicked_robot(twin: Twin) -> tuple[str, FoundRobot, RobotUse | None]:
    status = twin.connections.status
    if found := listed(status).get(clicked_row()):
        return *found, status.in_use.get(found[0])
    raise NotFound("That robot has gone, or changed its map. Look again.")


def _add_list_callbacks(app: Dash, twin: Twin) -> None:
    @app.callback(
        Output("real-robots", "children"),
        Output("real-robots-shown", "data"),
        PULSE,
        State("real-robots-shown", "data"),
    )
    def show_robots(_: Any, shown: str | None) -> tuple[list[Component], str]:
        status = twin.connections.status
        robots = [(row, at, robot, status.in_use.get(at)) for row, (at, robot) in listed(status).items()]
        outline = [
            (row, robot.online, robot.series, not robot.position, use) for row, _, robot, use in robots
        ]
        key = if_changed((outline, status.state), shown)
        rows = [robot_row(twin, *each) for each in robots[:MOST_SHOWN]]
        if len(robots) > MOST_SHOWN:
            rows.append(html.Li(f"And {len(robots) - MOST_SHOWN} more", className="hint"))
        if not rows and status.state == BrokerState.CONNECTED:
            rows.append(html.Li(NONE_FOUND, className="hint"))
        return rows, key

    @app.callback(
        Output({"real-robot-words": ALL}, "children"), PULSE, State({"real-robot-words": ALL}, "children")
    )
    def refresh_words(_: Any, shown: list[str]) -> list[Any]:
        status = twin.connections.status
        robots, fresh = listed(status), []
        for output, before in zip(ctx.outputs_list, shown, strict=True):
            found = robots.get(output["id"]["real-robot-words"])
            words = robot_words(twin, found[1], status.in_use.get(found[0])) if found else before
            fresh.append(no_update if words == before else words)
        return fresh

    @app.callback(row_clicks("use-robot"))
    def use_as_offered(_: Any) -> None:
        address, robot, use = _clicked_robot(twin)
        frame = placing.offered_frame(robot, use, twin.snapshot)
        confirm(twin, address, use.name if use else free_name(twin, address), robot.map_id or "", frame)


def _add_form_callbacks(app: Dash, twin: Twin) -> None:
    def choose(chosen: Chosen | None) -> None:
        set_props("frame-chosen", {"data": chosen})
        set_props("frame-form", {"hidden": chosen is None})

    @app.callback(row_clicks("edit-frame"))
    def open_form(_: Any) -> None:
        address, robot, use = _clicked_robot(twin)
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
