"""The head of the mission queue, and the missions that ended last."""

from dash import Dash, dcc, html
from dash.development.base_component import Component

from layouts.mission_rows import mission_row
from layouts.parts import add_live_part, live_part, panel
from twin.fleet.state import Fleet
from twin.twin import Twin

MOST_SHOWN = 10
MOST_ENDED = 5


def layout() -> Component:
    return panel("Missions", live_part("missions"))


def rows(fleet: Fleet) -> list[Component]:
    shown = [mission_row(mission) for mission in fleet.missions[:MOST_SHOWN] + fleet.ended[:MOST_ENDED]]
    if (more := len(fleet.missions) - MOST_SHOWN) > 0:
        link = dcc.Link(f"And {more:,} more, on the Fleet page", href="./fleet")
        shown.insert(MOST_SHOWN, html.Li(link, className="hint"))
    return shown or [html.Li("None yet.", className="hint")]


def add_callbacks(app: Dash, twin: Twin) -> None:
    add_live_part(app, "missions", lambda: html.Ul(rows(twin.snapshot.fleet), className="rows states ruled"))
