"""The frame around every page: navigation, the bell, the hold button, and the one place errors are shown.

A proxy may serve the twin under a prefix, as https://host/twin/. Only the page's <base> names that: every
address in layouts/ and assets/ begins with "./", which the browser counts from there, whatever page is open.
"""

import logging
from html import escape
from typing import Any
from urllib.parse import unquote

import dash_bootstrap_components as dbc
from dash import ALL, Dash, Input, Output, dcc, html, remount, set_props
from dash.development.base_component import Component
from flask import Flask, request

from layouts import mission_rows
from layouts.alarms import banner
from layouts.edition import ASSETS, add_files, head
from layouts.navigation import PAGES, SECTIONS, holds, page_links, section_links
from layouts.parts import aria, for_operators, icon, icon_button, notice
from layouts.pulses import Pulses
from layouts.site import SiteInfo
from twin.access.acting import Role, current, may
from twin.errors import InputError
from twin.twin import Twin

PROBLEM_SHOWN_MS = 10_000

log = logging.getLogger(__name__)


class Pages(Dash):
    def interpolate_index(self, *_: Any, **parts: Any) -> str:
        parts["favicon"] = f'<base href="{escape(request.script_root)}/">{head()}'
        page: str = super().interpolate_index(**parts)  # type: ignore[no-untyped-call]
        return page.replace("<html>", '<html lang="en">', 1)


def add_pages(server: Flask, twin: Twin, site: SiteInfo) -> None:
    add_files(server)
    app = Pages(
        __name__,
        server=False,
        title="Floortwin",
        update_title=None,
        assets_folder=str(ASSETS),
        include_assets_files=False,  # `head` names them
        suppress_callback_exceptions=True,
        on_error=_show_error,
        enable_mcp=False,
    )
    app.layout = lambda: _frame(site)  # for each visit, as it says who is signed in
    _add_callbacks(app, twin, site)
    banner.add_callbacks(app, twin)
    mission_rows.add_callbacks(app, twin)
    for page in PAGES.values():
        page.module.add_callbacks(app, twin, site)
    app.init_app(server, requests_pathname_prefix="./")
    Pulses(server)


def _frame(site: SiteInfo) -> Component:
    theme = icon_button("circle-half", "Switch between light and dark", id="theme")
    hold = for_operators(html.Button([icon("sign-stop"), "Hold all robots"], id="hold", className="btn"))
    header = html.Header(
        [
            html.H1([html.Img(src="./assets/logo.svg", alt=""), html.Span("Floortwin")]),
            html.Span(site.name, className="site-name"),
            html.Span("Simulated", className="chip", title="People, robots and radio are simulated.")
            if site.simulated
            else None,
            html.Nav(section_links(), **aria(label="Sections")),
            html.Span(id="connection", role="status"),
            html.Div([banner.layout(), _signed_in(), theme, hold], className="header-tools"),
        ]
    )
    # Apart from the hold button, so that a double click cannot undo it. The feed shows it.
    release = html.Button(
        [icon("play-fill"), "Resume robots"], id="release", className="btn btn-sm btn-quiet"
    )
    held = html.Section(
        [icon("sign-stop-fill"), "All robots are held.", for_operators(release)],
        id="held",
        **aria(label="Hold"),
    )
    problem = dbc.Toast(id="problem", header="That did not work", is_open=False, dismissable=True)
    stores = [dcc.Location(id="address"), dcc.Store(id="pulse")]
    return html.Div(
        [header, held, html.Div(id="page-links"), html.Main(id="page"), problem, *stores],
        className="shell" if may(Role.OPERATOR) else "shell view-only",
    )


def _signed_in() -> Component | None:
    if not (actor := current.get()):
        return None
    words = f"Signed in as {actor.name}, with the role {actor.role}"
    content = [icon("person"), html.Span(actor.name)]
    return dcc.Link(content, href="./access", title=words, className="btn btn-quiet signed-in")


def _add_callbacks(app: Dash, twin: Twin, site: SiteInfo) -> None:
    app.clientside_callback(
        "path => void document.documentElement.classList.toggle('on-kiosk', !!path?.endsWith('/kiosk'))",
        Input("address", "pathname"),
    )

    @app.callback(
        Output("page", "children"),
        Output("page-links", "children"),
        Output({"section": ALL}, "active"),
        Input("address", "pathname"),
    )
    def show_page(address: str | None) -> tuple[Any, list[Component | None], list[bool]]:
        path = unquote(address or "").removeprefix(request.script_root)
        page: Any = html.Div(notice("There is no such page. Choose one above."), className="sheet")
        if path in PAGES:  # pages share parts, and one must not inherit another's last click
            page = remount(PAGES[path].module.layout(twin, site))
        return page, page_links(path), [holds(section, path) for section in SECTIONS]


def _show_error(error: Exception) -> None:
    if not isinstance(error, InputError):
        log.error("A page's callback failed.", exc_info=error)
    text = (
        str(error) if isinstance(error, InputError) else "Something went wrong. The server's log says what."
    )
    set_props("problem", {"children": text, "is_open": True, "duration": PROBLEM_SHOWN_MS})
