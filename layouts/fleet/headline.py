"""The figures above the plan, and the notice that robots wait for a person's word."""

from collections.abc import Sequence

from dash import Dash, html
from dash.development.base_component import Component

from layouts.parts import add_live_part, clicked_row, figure, notice, row_button, row_clicks
from twin.fleet.missions import MissionState
from twin.fleet.state import Activity, Fleet
from twin.plan.places import Station, StationKind
from twin.twin import Twin

USE = "The share of connected time spent driving on missions or at their stops, since the twin started."
WAITING = (
    "The share of connected time spent standing with somewhere to go, as for a person, another robot or a "
    "hold, since the twin started."
)
DISTANCE = "Driven since the twin started, by reported positions."


def percent(part: float, whole: float) -> str:
    return f"{100 * part / whole:.0f}" if whole else "–"


def distance(metres: float) -> tuple[str, str]:
    return (f"{metres:.0f}", "m") if metres < 1000 else (f"{metres / 1000:,.1f}", "km")


def tiles(fleet: Fleet) -> list[Component]:
    robots = fleet.robots.values()
    connected_s = sum(robot.connected_s for robot in robots)
    waiting_s = sum(robot.seconds[Activity.WAITING] for robot in robots)
    return [
        figure("Use", percent(fleet.robot_use or 0, bool(connected_s)), "% of the time", USE),
        figure("Waiting", percent(waiting_s, connected_s), "% of the time", WAITING),
        figure("Distance", *distance(sum(robot.distance_m for robot in robots)), DISTANCE),
        figure(
            "Missions done", f"{fleet.missions_done:,}", "in all", "Missions that reached their last stop."
        ),
    ]


def waiting_for_a_person(fleet: Fleet, stations: Sequence[Station]) -> Component | None:
    paused = sum(mission.state == MissionState.PAUSED for mission in fleet.missions)
    stay_put = not fleet.attended and any(station.kind != StationKind.STOP for station in stations)
    stay_put |= any(robot.awaits_a_person for robot in fleet.robots.values())
    if not paused and not stay_put:
        return None
    words = [f"{paused:,} {'mission is' if paused == 1 else 'missions are'} paused."] if paused else []
    if stay_put:
        words.append("After a start or a fault, robots do not park or charge until a person resumes them.")
    button = row_button("Resume all", "resume-all", 0, "Resume all", primary=True)
    return notice([html.P(" ".join(words)), button], "warning")


def add_callbacks(app: Dash, twin: Twin) -> None:
    add_live_part(app, "fleet-kpis", lambda: tiles(twin.snapshot.fleet))
    add_live_part(
        app, "attention", lambda: waiting_for_a_person(twin.snapshot.fleet, twin.snapshot.floors.stations)
    )

    @app.callback(row_clicks("resume-all"))
    def resume_all(_: object) -> None:
        clicked_row()
        twin.resume_missions()
