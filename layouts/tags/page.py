"""The Tags page: which overheard devices are one's own, what tags are called, and people's privacy."""

from typing import Any

from dash import Dash, html
from dash.development.base_component import Component

from layouts.parts import add_live_part, clicked_row, live_part, panel, row_clicks, switch
from layouts.site import SiteInfo
from layouts.tags import form, listing, overheard
from twin.access.acting import Role, may
from twin.twin import Twin

HIDDEN = (
    "Every page, alarm and export shows people as “Person 7”. Only admins see who they are, and only here."
)
SHOWN = "People are shown by name to everyone who has a token. A person is a tag of the kind person."


def layout(twin: Twin, site: SiteInfo) -> Component:
    privacy = panel("People's names", live_part("tags-privacy", className="cards"))
    is_operator = may(Role.OPERATOR)
    lists = [overheard.layout() if is_operator else None, listing.layout()]
    columns = html.Div(lists, className="cards"), html.Div([form.layout(), privacy], className="cards side")
    return html.Div(list(columns), className="sheet tags")


def privacy(twin: Twin) -> list[Component | None]:
    hidden = twin.tags.names_hidden
    choice = switch("tags-hide", "People's names", {0: "Shown", 1: "Hidden"}, int(hidden))
    return [choice if may(Role.ADMIN) else None, html.P(HIDDEN if hidden else SHOWN, className="hint")]


def add_callbacks(app: Dash, twin: Twin, site: SiteInfo) -> None:
    for part in (overheard, listing, form):
        part.add_callbacks(app, twin)
    add_live_part(app, "tags-privacy", lambda: privacy(twin))

    @app.callback(row_clicks("tags-hide"))
    def hide_names(_: Any) -> None:
        twin.tags.hide_names(bool(clicked_row()))
