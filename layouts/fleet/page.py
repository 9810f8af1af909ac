"""Lays the Fleet page out. The live plan is the Floor page's, and stays as it is when the tab changes."""

from typing import Any

from dash import Dash, Input, Output, html, remount
from dash.development.base_component import Component

from layouts.fleet import driver, headline, places, queue, real_robots, robots, timeline
from layouts.floor import live_plan
from layouts.parts import live_part, tabs
from layouts.site import SiteInfo
from twin.twin import Twin

TABS = {"Robots": robots, "Queue": queue, "Places": places, "Driver": driver, "Connect": real_robots}


def layout(twin: Twin, site: SiteInfo) -> Component:
    return html.Div(
        [
            html.Div(live_part("fleet-kpis", className="figures"), className="kpis"),
            live_plan.layout(twin.snapshot, site),
            html.Div(live_part("attention", role="status"), className="attention"),
            html.Aside([tabs("fleet-tab", list(TABS)), html.Div(id="fleet-panel")]),
            timeline.layout(),
        ],
        className="workspace fleet",
    )


def add_callbacks(app: Dash, twin: Twin, site: SiteInfo) -> None:
    @app.callback(Output("fleet-panel", "children"), Input("fleet-tab", "value"))
    def show_tab(name: str) -> Any:
        return remount(TABS[name].layout(twin))

    for part in (headline, timeline, *TABS.values()):
        part.add_callbacks(app, twin)
