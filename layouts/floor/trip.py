"""From what the operator has typed and clicked to a mission, and what to show of it before it is sent."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from dash import html
from dash.development.base_component import Component

from layouts.parts import figure, notice
from twin.errors import InputError
from twin.fleet.preview import Trip
from twin.fleet.routes import Point
from twin.messages import MissionRequest, parse, parse_point
from twin.plan.places import Station
from twin.twin import Twin

FIRST_HINT = "Click the plan where the robot should go, or click a start and then a goal."
ANY_ROBOT = " "  # no robot has this name, as names are trimmed


class Choice(NamedTuple):
    """The form, as typed. A place is a station's name or a point."""

    start: str = ""
    goal: str = ""
    stops: Sequence[str] = ()
    priority: str = "normal"
    rounds: str = ""
    robot: str = ANY_ROBOT

    def clicked(self, place: str, goal_is_good: bool) -> "Choice":
        """A first click is the goal. A second makes the first the start. A third begins again."""
        if self.stops or (self.start and not goal_is_good):
            return self._replace(goal=place)
        return self._replace(start=self.goal if goal_is_good and not self.start else "", goal=place)

    def going_on_to(self, place: str, goal_is_good: bool) -> "Choice":
        """The goal so far becomes a stop on the way."""
        return self._replace(stops=[*self.stops, self.goal] if goal_is_good else self.stops, goal=place)


def find_place(text: str, stations: Sequence[Station]) -> tuple[str | Point, Point]:
    """What a mission calls the place, and where it is."""
    typed = text.strip()
    if alike := [station for station in stations if station.name.casefold() == typed.casefold()]:
        station = min(alike, key=lambda station: station.name != typed)
        return station.name, station.position
    try:
        point = parse_point(typed)
    except InputError:
        raise InputError(f"“{typed}” is neither a station nor a point, such as 12.5, 3.") from None
    return point, point


def mission_request(choice: Choice, floor: str, stations: Sequence[Station]) -> MissionRequest:
    rounds = choice.rounds.strip().lower() or "1"
    if rounds != "endless" and not (rounds.isdecimal() and rounds.strip("0")):
        raise InputError("Give the rounds as a whole number from 1, or as “endless”.")
    request = {
        "start": find_place(choice.start, stations)[0] if choice.start.strip() else None,
        "stops": [find_place(stop, stations)[0] for stop in choice.stops],
        "goal": find_place(choice.goal, stations)[0],
        "robot": choice.robot.strip() or None,
        "floor": floor,
        "priority": choice.priority,
        "rounds": rounds,
    }
    return parse(MissionRequest, request)


def preview_trip(twin: Twin, choice: Choice, floor: str) -> tuple[Component, dict[str, Any]]:
    """Words for the panel, and the marks and legs that the canvas draws."""
    stations = twin.snapshot.floors.stations
    stops = [(f"Stop {number}", stop) for number, stop in enumerate(choice.stops, 1)]
    preview: dict[str, Any] = {"floor": floor, "marks": []}
    try:
        for name, text in [("Start", choice.start), *stops, ("Goal", choice.goal)]:
            if text.strip():
                preview["marks"].append({"text": name, "point": find_place(text, stations)[1]})
        if not choice.goal.strip():
            return html.P(FIRST_HINT, className="hint"), preview
        request = mission_request(choice, floor, stations)
    except InputError as mistake:
        return notice(str(mistake), "warning"), preview
    try:
        trip = twin.preview_trip(request)
    except InputError as refusal:
        return notice(str(refusal), "warning"), preview | {"refused": True}
    return trip_summary(trip, request), preview | {"legs": [leg.points for leg in trip.legs]}


def trip_summary(trip: Trip, request: MissionRequest) -> Component:
    if not trip.legs and trip.robot is None:
        return notice("No robot is connected. The mission will wait for one.", "warning")
    minutes, seconds = divmod(round(trip.duration_s), 60)
    chosen = "The robot that you chose." if request.robot else "The robot that would finish first."
    tiles = [
        figure("Route", f"{trip.length_m:.1f}", "m", "The drive to the goal, with the way to the start."),
        figure(
            "Arrives in",
            f"{minutes}:{seconds:02}" if minutes else seconds,
            "min" if minutes else "s",
            "At the goal, with turns, stops and earlier missions, and without waits for people or robots.",
        ),
        figure("Robot", trip.robot or "None yet", "", chosen),
    ]
    # The options may be folded away, and an endless mission must never be sent unawares.
    unusual = [
        *([f"{request.priority} priority"] if request.priority != "normal" else []),
        *([f"{request.rounds} rounds"] if request.rounds != 1 else []),
    ]
    options = html.P(f"With {' and '.join(unusual)}.", className="hint") if unusual else None
    return html.Div([html.Div(tiles, className="figures compact"), options])
