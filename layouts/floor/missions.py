"""The mission queue, as the twin has confirmed it."""

from typing import Any

from dash import Dash, Output, State, dcc, html
from dash.development.base_component import Component

from layouts.parts import PULSE, clicked_row, icon, if_changed, panel, row_button, row_clicks
from twin.fleet.missions import UNFINISHED, Mission, MissionState
from twin.twin import Twin

MOST_SHOWN = 30
ICONS = {
    MissionState.QUEUED: "hourglass-split",
    MissionState.DRIVING: "cursor-fill",
    MissionState.PAUSED: "pause-circle-fill",
    MissionState.DONE: "check-circle",
    MissionState.CANCELLED: "slash-circle",
    MissionState.FAILED: "x-octagon-fill",
}


def layout() -> Component:
    return panel("Missions", html.Ul(id="missions", className="rows states"), dcc.Store(id="missions-shown"))


def mission_row(mission: Mission) -> Component:
    buttons = []
    if mission.state == MissionState.PAUSED:
        buttons.append(
            row_button("Resume", "resume", mission.id, f"Resume mission {mission.id}", primary=True)
        )
    if mission.state in UNFINISHED:
        buttons.append(row_button("Cancel", "cancel", mission.id, f"Cancel mission {mission.id}"))
    x, y = mission.goal
    status = mission.state.capitalize()
    if mission.state == MissionState.DRIVING and len(mission.stops) > 1:
        status += " to the start"
    words = [
        html.Strong(f"#{mission.id} {mission.robot or 'Any robot'} to {x:.1f}, {y:.1f}"),
        html.Small(f"{status}: {mission.reason}" if mission.reason else status),
    ]
    return html.Li([icon(ICONS[mission.state]), html.Div(words), *buttons], className=mission.state)


def add_callbacks(app: Dash, twin: Twin) -> None:
    @app.callback(
        Output("missions", "children"),
        Output("missions-shown", "data"),
        PULSE,
        State("missions-shown", "data"),
    )
    def show_missions(_: Any, shown: str | None) -> tuple[list[Component], str]:
        fleet = twin.snapshot.fleet
        rows = [mission_row(mission) for mission in fleet.missions[:MOST_SHOWN] + fleet.ended]
        if len(fleet.missions) > MOST_SHOWN:
            rows.insert(MOST_SHOWN, html.Li(f"And {len(fleet.missions) - MOST_SHOWN} more", className="hint"))
        return rows or [html.Li("None yet.", className="hint")], if_changed(rows, shown)

    @app.callback(row_clicks("cancel"))
    def cancel(_: Any) -> None:
        twin.cancel_mission(clicked_row())

    @app.callback(row_clicks("resume"))
    def resume(_: Any) -> None:
        twin.resume_mission(clicked_row())
