"""Lays the Roads page out. The network stays as it is when the tab changes."""

from typing import Any

from dash import Dash, Input, Output, html, remount
from dash.development.base_component import Component

from layouts.parts import tabs
from layouts.roads import comparing, control, headline, network, pipeline, scenarios, training
from layouts.site import SiteInfo
from twin.twin import Twin

TABS = {
    "Control": control,
    "Pipeline": pipeline,
    "Compare": comparing,
    "Train": training,
    "Scenarios": scenarios,
}


def layout(twin: Twin, site: SiteInfo) -> Component:
    empty = twin.roads.live.traffic.status == "none" and not site.simulated
    side = [tabs("roads-tab", list(TABS), "Scenarios" if empty else None), html.Div(id="roads-panel")]
    return html.Div([headline.layout(), network.layout(), html.Aside(side)], className="workspace roads")


def add_callbacks(app: Dash, twin: Twin, site: SiteInfo) -> None:
    @app.callback(Output("roads-panel", "children"), Input("roads-tab", "value"))
    def show_tab(name: str) -> Any:
        return remount(TABS[name].layout(twin))

    for part in (headline, network, *TABS.values()):
        part.add_callbacks(app, twin)
