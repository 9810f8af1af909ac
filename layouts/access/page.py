"""Lays the Access page out."""

from dash import Dash, html
from dash.development.base_component import Component

from layouts.site import SiteInfo
from twin.twin import Twin


def layout(twin: Twin, site: SiteInfo) -> Component:
    return html.Div(className="sheet")


def add_callbacks(app: Dash, twin: Twin, site: SiteInfo) -> None:
    pass
