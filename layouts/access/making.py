"""Making a token or a kiosk's link, and showing it for the only time."""

from typing import Any
from urllib.parse import urlsplit

import dash_bootstrap_components as dbc
from dash import Dash, Input, Output, State, html, set_props
from dash.development.base_component import Component
from flask import request

from layouts.parts import aria, field, icon, notice, panel
from twin.access.acting import Role
from twin.access.tokens import MAX_NAME_LENGTH, Token
from twin.twin import Twin

ABOUT_KIOSK = "A view-only link for a wall screen. It signs that browser in until you revoke it."
ONLY_ONCE = "Copy it now. The site keeps only its hash, so it cannot be shown again."
REPLACES = "A link signs in whichever browser opens it, in place of its present token."
ONLY_HERE = "For another computer, serve with --host 0.0.0.0 and put this computer's name in the link."
REVEAL = "() => void import('./assets/access/copy.js').then((copy) => copy.reveal())"


def forms() -> list[Component]:
    name = dbc.Input(id="token-name", placeholder="Who or what will use it", maxLength=MAX_NAME_LENGTH)
    choices = [{"label": role.title(), "value": role} for role in Role]
    role = dbc.Select(choices, Role.VIEWER, id="token-role")
    make = html.Button("Make token", id="token-make", className="btn btn-primary")
    kiosk = html.Button([icon("display"), "Make a kiosk link"], id="token-kiosk", className="btn btn-quiet")
    return [
        panel(
            "New token", field("Name", name), html.Div([field("Role", role), make], className="with-button")
        ),
        panel("Kiosk", html.P(ABOUT_KIOSK, className="hint"), kiosk),
    ]


def result() -> Component:
    return html.Div(id="token-made", role="status")


def _shown_once(token: Token, secret: str, for_kiosk: bool) -> Component:
    root = request.root_url
    texts = {} if for_kiosk else {"Token": secret}
    if token.role == Role.DEVICE:
        texts["Base address, for a scanner that sends no headers"] = f"{root}t/{secret}"
    elif not for_kiosk:
        texts["Link that signs in"] = f"{root}?token={secret}"
    if token.role == Role.VIEWER:
        texts["Kiosk link"] = f"{root}kiosk?token={secret}"
    hints = [] if token.role == Role.DEVICE else [REPLACES]
    if urlsplit(root).hostname in ("localhost", "127.0.0.1", "::1"):
        hints.append(ONLY_HERE)
    rows = [_to_copy(*each) for each in texts.items()]
    return panel(token.name, notice(ONLY_ONCE, "warning"), *rows, html.P(" ".join(hints), className="hint"))


def _to_copy(label: str, text: str) -> Component:
    """assets/access/copy.js serves the button."""
    copy = html.Button("Copy", className="btn btn-quiet token-copy", **aria(label=f"Copy: {label}"))
    return html.Div([field(label, dbc.Input(value=text, readonly=True)), copy], className="with-button")


def add_callbacks(app: Dash, twin: Twin) -> None:
    app.clientside_callback(REVEAL, Input("token-made", "children"), prevent_initial_call=True)

    @app.callback(
        Input("token-make", "n_clicks"),
        Input("token-name", "n_submit"),
        State("token-name", "value"),
        State("token-role", "value"),
        running=[(Output("token-make", "disabled"), True, False)],
        prevent_initial_call=True,
    )
    def make_token(_: Any, __: Any, name: str | None, role: str) -> None:
        token, secret = twin.tokens.make(name or "", Role(role))
        set_props("token-made", {"children": _shown_once(token, secret, for_kiosk=False)})
        set_props("token-name", {"value": ""})

    @app.callback(
        Input("token-kiosk", "n_clicks"),
        running=[(Output("token-kiosk", "disabled"), True, False)],
        prevent_initial_call=True,
    )
    def make_kiosk_link(_: Any) -> None:
        token, secret = twin.tokens.make(twin.tokens.free_name("Kiosk"), Role.VIEWER)
        set_props("token-made", {"children": _shown_once(token, secret, for_kiosk=True)})
