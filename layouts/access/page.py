"""The Access page: who is signed in here and, for an admin, the site's tokens."""

from dash import Dash, html
from dash.development.base_component import Component

from layouts.access import listing, making
from layouts.access.roles import ROLES
from layouts.parts import icon, notice, panel
from layouts.site import SiteInfo
from twin.access.acting import Role, current, may
from twin.twin import Twin

FOR_ADMINS = (
    "Only an admin sees, makes and revokes tokens. To become one, sign out and give an admin's token."
)


def layout(twin: Twin, site: SiteInfo) -> Component:
    admin = may(Role.ADMIN)
    forms = making.forms() if admin else []
    tokens = [making.result(), listing.layout()] if admin else [panel("Tokens", notice(FOR_ADMINS))]
    columns = [html.Div(each, className="cards") for each in ([*forms, _signed_in()], [*tokens, _roles()])]
    return html.Div(columns, className="sheet access")


def _signed_in() -> Component | None:
    if not (actor := current.get()):
        return None
    who = html.P([html.Strong(actor.name), html.Span(actor.role.title(), className="chip")], className="who")
    leave = html.Button([icon("box-arrow-right"), "Sign out"], type="submit", className="btn btn-quiet")
    form = html.Form([who, leave], action="./sign-out", method="POST", className="heading")
    return panel("This browser", form)


def _roles() -> Component:
    rows = [
        html.Li([icon(each.icon), html.Div([html.Strong(role.title()), html.Small(each.may)])])
        for role, each in ROLES.items()
    ]
    return panel("Roles", html.Ul(rows, className="rows states"))


def add_callbacks(app: Dash, twin: Twin, site: SiteInfo) -> None:
    making.add_callbacks(app, twin)
    listing.add_callbacks(app, twin)
