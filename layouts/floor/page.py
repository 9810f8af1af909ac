"""Lays the Floor page out."""

import dash_bootstrap_components as dbc
from dash import Dash, dcc, html
from dash.development.base_component import Component

from layouts.floor import dispatch, kpis, live_plan, missions
from layouts.parts import field, icon, panel
from layouts.site import SiteInfo
from twin.twin import Twin


def layout(twin: Twin, site: SiteInfo) -> Component:
    return html.Div(
        [
            kpis.layout(),
            live_plan.layout(twin.snapshot, site),
            html.Aside([_finder(), dispatch.layout(site), missions.layout()]),
        ],
        className="workspace with-kpis",
    )


def _finder() -> Component:
    """Filled by assets/asset_list.js, from the frames that the browser has anyway."""
    search = dbc.Input(id="asset-search", type="search", placeholder="Name, id, kind or group")
    history = dcc.Link(
        [icon("clock-history"), "History"], "./history", id="found-history", className="btn btn-sm btn-quiet"
    )
    follow = html.Button("Follow", id="found-follow", className="btn btn-sm btn-quiet")
    found = html.Div([html.Span(id="found-words", role="status"), follow, history], id="found")
    return panel("Where is it?", field("Search", search), html.Ul(id="asset-list", className="rows"), found)


def add_callbacks(app: Dash, twin: Twin, site: SiteInfo) -> None:
    for part in (kpis, live_plan, dispatch, missions):
        part.add_callbacks(app, twin)
