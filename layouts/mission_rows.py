"""A mission as the twin has confirmed it, with its buttons, for the Floor page and the Fleet page."""

from typing import Any

from dash import ALL, Dash, Input, html
from dash.development.base_component import Component

from layouts.parts import aria, clicked_button, for_operators, icon, icon_button
from twin.fleet.missions import UNFINISHED, URGENCY, Mission, MissionState
from twin.messages import Priority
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


def mission_row(mission: Mission, with_priority_buttons: bool = False) -> Component:
    """The row's id keeps the focus, and a press, with the mission when the queue moves up."""
    buttons = []
    if mission.state == MissionState.PAUSED:
        buttons.append(_button(mission, "resume", "Resume", "btn-primary"))
    elif mission.state in UNFINISHED and with_priority_buttons:
        buttons += [_priority_button(mission, "raise", "up"), _priority_button(mission, "lower", "down")]
    if mission.state in UNFINISHED:
        buttons.append(_button(mission, "cancel", "Cancel", "btn-quiet"))
    details = [html.Small(progress(mission)), html.Small(mission.reason, className="reason")]
    parts = [
        icon(ICONS[mission.state]),
        html.Strong(f"#{mission.id} {itinerary(mission)}"),
        html.Div(details),
    ]
    return html.Li([*parts, *buttons], id=f"mission-{mission.id}", className=f"mission {mission.state}")


def _button(mission: Mission, deed: str, text: str, style: str) -> Component:
    label = aria(label=f"{text} mission {mission.id}")
    return for_operators(
        html.Button(text, id=_button_id(mission, deed), className=f"btn btn-sm {style}", **label)
    )


def _priority_button(mission: Mission, deed: str, arrow: str) -> Component:
    label = f"{deed.capitalize()} the priority of mission {mission.id}"
    at_the_end = _moved(mission.priority, deed) == mission.priority
    # A button that is truly disabled would lose the focus.
    return for_operators(
        icon_button(
            f"arrow-{arrow}", label, id=_button_id(mission, deed), **aria(disabled=str(at_the_end).lower())
        )
    )


def _button_id(mission: Mission, deed: str) -> dict[str, Any]:
    """All share one callback, since Dash calls each of them whenever the list is drawn."""
    return {"deed": deed, "row": mission.id}


def _moved(priority: Priority, deed: str) -> Priority:
    wanted = URGENCY[priority] + (1 if deed == "raise" else -1)
    return next((name for name, urgency in URGENCY.items() if urgency == wanted), priority)


def itinerary(mission: Mission) -> str:
    names = [stop.name for stop in mission.stops]
    if len(names) > MOST_STOPS_NAMED:
        names[2:-1] = [f"{len(names) - 3} more"]
    return " → ".join(names) if len(names) > 1 else f"To {names[0]}"


def progress(mission: Mission) -> str:
    robot = mission.bound_to if mission.state == MissionState.QUEUED else mission.robot
    words, stops = [robot or "Any robot", mission.state.capitalize()], len(mission.stops)
    under_way = mission.state == MissionState.DRIVING or mission.stops_reached
    if under_way and stops > 1 and mission.stops_left:
        words.append(f"stop {mission.stops_reached + 1} of {stops}: {mission.stops_left[0].name}")
    if mission.rounds != 1 and mission.state in UNFINISHED:
        of = ", endless" if mission.rounds == "endless" else f" of {mission.rounds:,}"
        words.append(f"round {mission.rounds_done + 1:,}{of}")
    elif mission.rounds != 1:
        words.append(f"rounds done: {mission.rounds_done:,}")
    if mission.priority != "normal":
        words.append(f"{mission.priority} priority")
    return " · ".join(words)


def add_callbacks(app: Dash, twin: Twin) -> None:
    @app.callback(Input({"deed": ALL, "row": ALL}, "n_clicks"))
    def act(_: Any) -> None:
        pressed = clicked_button()
        mission_id, deed = pressed["row"], pressed["deed"]
        if deed == "cancel":
            twin.cancel_mission(mission_id)
        elif deed == "resume":
            twin.resume_mission(mission_id)
        else:
            twin.prioritise_mission(mission_id, _moved(twin.mission(mission_id).priority, deed))
