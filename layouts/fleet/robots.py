"""The Robots tab: what each robot does and why, with those that need a person first."""

import zlib

from dash import Dash, html
from dash.development.base_component import Component

from layouts.fleet.headline import DISTANCE, USE, WAITING, distance, percent
from layouts.fleet.listing import add_listing, listing
from layouts.parts import clicked_row, icon, in_name_order, panel, row_button, row_clicks
from twin.fleet.state import Activity, Fleet, RobotStatus
from twin.messages import Link, RobotReport
from twin.twin import Twin

MOST_ERRORS_SHOWN = 3
OUT_OF_SERVICE = (Activity.UNAVAILABLE, Activity.OFFLINE)
LINKS: dict[Link, str] = {"pilot": "Floortwin's driver", "vda5050": "VDA 5050", "http": "HTTP"}
ICONS = {
    Activity.DRIVING: "cursor-fill",
    Activity.AT_A_STOP: "box-seam",
    Activity.WAITING: "hourglass-split",
    Activity.MOVING_ASIDE: "sign-turn-right",
    Activity.CHARGING: "lightning-charge-fill",
    Activity.IDLE: "moon",
    Activity.UNAVAILABLE: "exclamation-triangle-fill",
    Activity.OFFLINE: "wifi-off",
}


def layout(twin: Twin) -> Component:
    return panel("Robots", listing("robot-list", "Name or activity"))


def needing_a_person_first(fleet: Fleet) -> list[RobotStatus]:
    def rank(robot: RobotStatus) -> tuple[bool, tuple[str | int, ...]]:
        well = robot.activity not in OUT_OF_SERVICE and not robot.report.errors
        return well, in_name_order(robot.report.id)

    return sorted(fleet.robots.values(), key=rank)


def doing(robot: RobotStatus) -> str:
    mission = "" if robot.mission_id is None else f" · mission #{robot.mission_id}"
    return robot.activity.capitalize() + mission


def robot_row(robot: RobotStatus) -> Component:
    report, errors = robot.report, robot.report.errors
    # assets/asset_list.js marks the robot on the plan.
    name = html.Button(report.id, value=report.id, className="asset", title="Show it on the plan")
    figures = [
        html.Span(f"Use {percent(robot.working_s, robot.connected_s)}%", title=USE),
        html.Span(f"Waiting {percent(robot.seconds[Activity.WAITING], robot.connected_s)}%", title=WAITING),
        html.Span(" ".join(distance(robot.distance_m)), title=DISTANCE),
        html.Span(LINKS[report.link], title="How it gets its orders."),
    ]
    words = [
        html.Div([name, battery(report)], className="heading"),
        html.Small(doing(robot)),
        html.Small(robot.reason, className="reason"),
        *(html.Small(f"Error: {error}", className="error") for error in errors[:MOST_ERRORS_SHOWN]),
        *([html.Small(f"And {more} more errors")] if (more := len(errors) - MOST_ERRORS_SHOWN) > 0 else []),
        html.Small(figures, className="facts"),
    ]
    forget = (
        [] if robot.connected else [row_button("Forget", "forget", _row_id(report.id), f"Forget {report.id}")]
    )
    return html.Li(
        [icon(ICONS[robot.activity]), html.Div(words), *forget],
        id=f"robot-{_row_id(report.id)}",
        className=robot.activity.replace(" ", "-"),
    )


def battery(report: RobotReport) -> Component:
    if report.battery is None:
        return html.Small("No battery level")
    shape = "charging" if report.charging else "full" if report.battery > 0.75 else "half"
    symbol = icon(f"battery-{shape}" if report.charging or report.battery >= 0.25 else "battery")
    return html.Small(
        [symbol, f" {report.battery:.0%}"], title="The battery's charge, as the robot reports it."
    )


def _row_id(name: str) -> int:
    """Dash cannot match every text in an id."""
    return zlib.crc32(name.encode())


def add_callbacks(app: Dash, twin: Twin) -> None:
    add_listing(
        app,
        "robot-list",
        lambda: needing_a_person_first(twin.snapshot.fleet),
        lambda robot: " ".join(
            [robot.report.id, doing(robot), robot.reason, LINKS[robot.report.link], *robot.report.errors]
        ),
        robot_row,
        "No robot has reported yet. The Connect tab says how to add one.",
    )

    @app.callback(row_clicks("forget"))
    def forget(_: object) -> None:
        row = clicked_row()
        for name in [name for name in twin.snapshot.fleet.robots if _row_id(name) == row]:
            twin.forget_robot(name)
