"""Lays the Fleet page out. The live plan is the Floor page's, and stays as it is when the tab changes."""

from dash import Dash, Input, Output, html
from dash.development.base_component import Component

from layouts.fleet import headline, places, queue, real_robots, robots, timeline
from layouts.floor import live_plan
from layouts.parts import live_part, tabs
from layouts.site import SiteInfo
from twin.twin import Twin

TABS = {"Robots": robots, "Queue": queue, "Places": places, "Connect": real_robots}


def layout(twin: Twin, site: SiteInfo) -> Component:
    side = [live_part("attention", role="status"), tabs("fleet-tab", list(TABS)), html.Div(id="fleet-panel")]
    return html.Div(
        [
            html.Div(live_part("fleet-kpis", className="figures"), className="kpis"),
            live_plan.layout(twin.snapshot, site),
            html.Aside(side),
            timeline.layout(),
        ],
        className="workspace fleet",
    )


def add_callbacks(app: Dash, twin: Twin, site: SiteInfo) -> None:
    @app.callback(Output("fleet-panel", "children"), Input("fleet-tab", "value"))
    def show_tab(name: str) -> Component:
        # With an id of its own, a tab takes over nothing that was typed in the last.
        return html.Div(TABS[name].layout(twin), id=f"fleet-{name.lower()}-tab")

    for part in (headline, timeline, *TABS.values()):
        part.add_callbacks(app, twin)
