"""Lays the Floor page out."""

import dash_bootstrap_components as dbc
from dash import Dash, html
from dash.development.base_component import Component

from layouts.floor import dispatch, kpis, live_plan, missions
from layouts.parts import field, panel
from layouts.site import SiteInfo
from twin.twin import Twin


def layout(twin: Twin, site: SiteInfo) -> Component:
    # The list itself is filled by assets/asset_list.js, from the frames that the browser has anyway.
    search = dbc.Input(id="asset-search", type="search", placeholder="Name or kind")
    assets = panel("Assets", field("Search", search), html.Ul(id="asset-list", className="rows"))
    return html.Div(
        [
            kpis.layout(),
            live_plan.layout(twin.snapshot, site),
            html.Aside([dispatch.layout(), missions.layout(), assets]),
        ],
        className="workspace with-kpis",
    )


def add_callbacks(app: Dash, twin: Twin, site: SiteInfo) -> None:
    for part in (kpis, live_plan, dispatch, missions):
        part.add_callbacks(app, twin)
