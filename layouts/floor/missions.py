"""The head of the mission queue, and the missions that ended last."""

from typing import Any

from dash import Dash, Output, State, dcc, html
from dash.development.base_component import Component

from layouts.mission_rows import mission_row
from layouts.parts import PULSE, if_changed, panel
from twin.twin import Twin

MOST_SHOWN = 10
MOST_ENDED = 5


def layout() -> Component:
    return panel("Missions", html.Ul(id="missions", className="rows states"), dcc.Store(id="missions-shown"))


def add_callbacks(app: Dash, twin: Twin) -> None:
    @app.callback(
        Output("missions", "children"),
        Output("missions-shown", "data"),
        PULSE,
        State("missions-shown", "data"),
    )
    def show_missions(_: Any, shown: str | None) -> tuple[list[Component], str]:
        fleet = twin.snapshot.fleet
        rows = [mission_row(mission) for mission in fleet.missions[:MOST_SHOWN] + fleet.ended[:MOST_ENDED]]
        if (more := len(fleet.missions) - MOST_SHOWN) > 0:
            link = dcc.Link(f"And {more:,} more, on the Fleet page", href="/fleet")
            rows.insert(MOST_SHOWN, html.Li(link, className="hint"))
        return rows or [html.Li("None yet.", className="hint")], if_changed(rows, shown)
