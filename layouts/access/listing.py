"""The list of tokens, and revoking one."""

from typing import Any

from dash import Dash, html, set_props
from dash.development.base_component import Component

from layouts.access.roles import ROLES
from layouts.parts import add_live_part, clicked_row, icon, live_part, panel, row_button, row_clicks
from layouts.production.times import clock_words
from twin.access.acting import Role, may
from twin.access.tokens import START_TOKEN_NAME, Token
from twin.production.shop import Shop
from twin.twin import Twin

ABOUT_START = "Admin. From the link printed at the start, or FLOORTWIN_TOKEN. It cannot be revoked here."


def layout() -> Component:
    return panel("Tokens", live_part("token-list"))


def token_list(tokens: list[Token], shop: Shop) -> Component:
    start = html.Li([icon("key"), html.Div([html.Strong(START_TOKEN_NAME), html.Small(ABOUT_START)])])
    return html.Ul([*(_row(token, shop) for token in tokens), start], className="rows ruled states")


def _row(token: Token, shop: Shop) -> Component:
    used = f"Last used {clock_words(shop, token.used_s, True)}" if token.used_s else "Never used"
    facts = f"{token.role.title()}. Made {clock_words(shop, token.made_s, True)}. {used}."
    # Two steps, as a revoked token cannot be brought back.
    confirm = row_button("Revoke for good", "token-revoke", token.id, f"Revoke for good: {token.name}", True)
    revoke = html.Details([html.Summary("Revoke", className="btn btn-sm btn-quiet"), confirm])
    words = html.Div([html.Strong(token.name), html.Small(facts)])
    return html.Li([icon(ROLES[token.role].icon), words, revoke], key=str(token.id))


def add_callbacks(app: Dash, twin: Twin) -> None:
    def draw() -> Component | None:
        return token_list(twin.tokens.listed(), twin.production.tables.shop) if may(Role.ADMIN) else None

    add_live_part(app, "token-list", draw)

    @app.callback(row_clicks("token-revoke"))
    def revoke(_: Any) -> None:
        twin.tokens.revoke(clicked_row())
        set_props("token-made", {"children": None})
