"""A mission as the twin has confirmed it, with its buttons, for the Floor page and the Fleet page."""

from typing import Any

from dash import Dash, html
from dash.development.base_component import Component

from layouts.parts import clicked_row, icon, row_button, row_clicks
from twin.fleet.missions import UNFINISHED, Mission, MissionState
from twin.twin import Twin

MOST_STOPS_NAMED = 4
ICONS = {
    MissionState.QUEUED: "hourglass-split",
    MissionState.DRIVING: "cursor-fill",
    MissionState.PAUSED: "pause-circle-fill",
    MissionState.DONE: "check-circle",
    MissionState.CANCELLED: "slash-circle",
    MissionState.FAILED: "x-octagon-fill",
}


def mission_row(mission: Mission, *more_buttons: Component) -> Component:
    buttons = list(more_buttons)
    if mission.state == MissionState.PAUSED:
        buttons.append(
            row_button("Resume", "resume", mission.id, f"Resume mission {mission.id}", primary=True)
        )
    if mission.state in UNFINISHED:
        buttons.append(row_button("Cancel", "cancel", mission.id, f"Cancel mission {mission.id}"))
    words = [
        html.Strong(f"#{mission.id} {itinerary(mission)}"),
        html.Small(progress(mission)),
        html.Small(mission.reason, className="reason") if mission.reason else None,
    ]
    return html.Li([icon(ICONS[mission.state]), html.Div(words), *buttons], className=mission.state)


def itinerary(mission: Mission) -> str:
    names = [stop.name for stop in mission.stops]
    if len(names) > MOST_STOPS_NAMED:
        names[2:-1] = [f"{len(names) - 3} more"]
    return " → ".join(names) if len(names) > 1 else f"To {names[0]}"


def progress(mission: Mission) -> str:
    state, stops = mission.state.capitalize(), len(mission.stops)
    under_way = mission.state == MissionState.DRIVING or (
        mission.state in UNFINISHED and mission.stops_reached
    )
    if under_way and stops > 1 and mission.stops_left:
        state += f": {mission.stops_left[0].name} is next, stop {mission.stops_reached + 1} of {stops}"
    words = [mission.robot or "Any robot", state]
    if mission.rounds != 1 and mission.state in UNFINISHED:
        of = ", endless" if mission.rounds == "endless" else f" of {mission.rounds:,}"
        words.append(f"round {mission.rounds_done + 1:,}{of}")
    elif mission.rounds != 1:
        words.append(f"rounds done: {mission.rounds_done:,}")
    if mission.priority != "normal":
        words.append(f"{mission.priority} priority")
    return " · ".join(words)


def add_callbacks(app: Dash, twin: Twin) -> None:
    @app.callback(row_clicks("cancel"))
    def cancel(_: Any) -> None:
        twin.cancel_mission(clicked_row())

    @app.callback(row_clicks("resume"))
    def resume(_: Any) -> None:
        twin.resume_mission(clicked_row())
