"""The Queue tab: every unfinished mission in the order of serving, and then those that ended last."""

from dash import Dash, dcc
from dash.development.base_component import Component

from layouts.fleet.listing import add_listing, listing
from layouts.mission_rows import mission_row, progress
from layouts.parts import panel
from twin.fleet.missions import Mission
from twin.twin import Twin


def layout(twin: Twin) -> Component:
    return panel("Missions, in the order of serving", listing("mission-queue", "Stop, robot or state"))


def searched_words(mission: Mission) -> str:
    return " ".join(
        [f"#{mission.id}", *(stop.name for stop in mission.stops), progress(mission), mission.reason]
    )


def add_callbacks(app: Dash, twin: Twin) -> None:
    def missions() -> tuple[Mission, ...]:
        fleet = twin.snapshot.fleet
        return fleet.missions + fleet.ended

    add_listing(
        app,
        "mission-queue",
        missions,
        searched_words,
        lambda mission: mission_row(mission, with_priority_buttons=True),
        ["No missions yet. Send a robot on the ", dcc.Link("Floor page", href="./"), "."],
    )
