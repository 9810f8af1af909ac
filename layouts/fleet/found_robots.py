"""The list of the VDA 5050 robots on the broker.

Its words are refreshed apart from its buttons, so that no click is lost while robots move.
"""

import hashlib
from typing import Any

from dash import ALL, Dash, Output, State, ctx, dcc, html, no_update
from dash.development.base_component import Component

from layouts.fleet import placing
from layouts.parts import (
    PULSE,
    clicked_row,
    icon,
    if_changed,
    in_name_order,
    row_button,
    row_clicks,
)
from twin.devices.connections import BrokerState, ConnectionStatus, FoundRobot, Frame, RobotUse
from twin.errors import NotFound
from twin.messages import parse
from twin.twin import Twin

MOST_SHOWN = 200
NONE_FOUND = "No robot has spoken yet. Is the interface name right?"


def layout() -> list[Component]:
    return [html.Ul(id="real-robots", className="rows states"), dcc.Store(id="real-robots-shown")]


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


def clicked_robot(twin: Twin) -> tuple[str, FoundRobot, RobotUse | None]:
    status = twin.connections.status
    if found := listed(status).get(clicked_row()):
        return *found, status.in_use.get(found[0])
    raise NotFound("That robot has gone, or changed its map. Look again.")


def add_callbacks(app: Dash, twin: Twin) -> None:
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
        address, robot, use = clicked_robot(twin)
        frame = placing.offered_frame(robot, use, twin.snapshot)
        confirm(twin, address, use.name if use else free_name(twin, address), robot.map_id or "", frame)
