"""Lays the What-ifs page out."""

from dash import Dash, html
from dash.development.base_component import Component

from layouts.production.what_ifs import editor, plan, results, saved
from layouts.site import SiteInfo
from twin.twin import Twin


def layout(twin: Twin, site: SiteInfo) -> Component:
    side, main = [editor.layout(), saved.layout()], [plan.layout(), results.layout()]
    return html.Div([html.Div(each, className="cards") for each in (side, main)], className="sheet what-ifs")


def add_callbacks(app: Dash, twin: Twin, site: SiteInfo) -> None:
    for part in (editor, saved, plan, results):
        part.add_callbacks(app, twin)
