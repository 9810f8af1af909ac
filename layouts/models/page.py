"""The Models page: compare locators on the site's survey, and make the best one live."""

from dash import Dash, html
from dash.development.base_component import Component

from layouts.models import choices, leaderboard, selected
from layouts.site import SiteInfo
from twin.twin import Twin


def layout(twin: Twin, site: SiteInfo) -> Component:
    results = html.Div([leaderboard.layout(site), selected.layout()], className="cards")
    return html.Div([choices.layout(twin), results], className="sheet comparing")


def add_callbacks(app: Dash, twin: Twin, site: SiteInfo) -> None:
    choices.add_callbacks(app, twin)
    leaderboard.add_callbacks(app, twin)
    selected.add_callbacks(app, twin, site)
