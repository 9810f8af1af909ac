"""The Health tab: when each access point or receiver was last heard, and which need a person."""

from typing import Any

from dash import Dash, Output, State, dcc, html
from dash.development.base_component import Component

from layouts.parts import PULSE, icon, if_changed, notice, panel
from layouts.radio.view import FLOOR, SITE, drawn, marker
from twin.levels import level_name
from twin.radio.workbench.health import RadioHealth
from twin.twin import Twin

GRAPH = "radio-health"
LEGEND = [("known", "Access point"), ("fault", "Dead or moved")]
SCANNER_PATH = "/scanner.py"
MOST_LISTED = 60
ICONS = {
    "dead": "x-octagon-fill",
    "moved": "exclamation-triangle-fill",
    "new": "plus-circle-fill",
    "ok": "check-circle",
    "unheard": "dash-circle",
}
FAULTS = ("dead", "moved")


def layout(twin: Twin) -> Component:
    download = html.A(
        [icon("download"), "Download the scanner"], href=f".{SCANNER_PATH}", className="btn btn-quiet"
    )
    scanner = panel(
        "Scan from a Linux board",
        html.P("It needs only Python, and keeps its scans while this server is away.", className="hint"),
        html.Code("python3 scanner.py --url START_LINK"),
        download,
    )
    stores = [dcc.Store(id="health-shown"), dcc.Store(id="health-faults")]
    return html.Div([panel("Health", html.Div(id="health"), *stores), scanner])


def health_row(radio: RadioHealth, now_s: float) -> Component:
    heard = "Never heard" if radio.last_heard_s is None else f"Heard {_ago(now_s - radio.last_heard_s)}"
    words = [html.Strong(radio.name), html.Small(f"{heard} · {radio.per_minute:,.0f} readings a minute")]
    if radio.state != "ok":
        words.append(html.Small(f"{radio.state.capitalize()}: {radio.words}"))
    return html.Li([icon(ICONS[radio.state]), html.Div(words)], className=radio.state)


def _ago(seconds: float) -> str:
    return f"{seconds:.0f} s ago" if seconds < 90 else f"{seconds / 60:,.0f} min ago"


def add_callbacks(app: Dash, twin: Twin) -> None:
    @app.callback(
        Output("health", "children"), Output("health-shown", "data"), PULSE, State("health-shown", "data")
    )
    def show_health(_: Any, shown: str | None) -> tuple[Component, str]:
        now_s = twin.clock()
        radios = sorted(
            twin.health.report(now_s), key=lambda radio: (list(ICONS).index(radio.state), radio.name)
        )
        rows = [health_row(radio, now_s) for radio in radios[:MOST_LISTED]]
        if len(radios) > MOST_LISTED:
            rows.append(html.Li(f"And {len(radios) - MOST_LISTED:,} more", className="hint"))
        listed = html.Ul(rows, className="rows states") if rows else notice("No scans have arrived yet.")
        return listed, if_changed(listed, shown)

    @app.callback(
        Output(GRAPH, "figure"),
        Output("health-faults", "data"),
        PULSE,
        FLOOR,
        SITE,
        State("health-faults", "data"),
    )
    def show_faults(_: Any, floor_text: str, site: str, shown: str | None) -> tuple[Any, str]:
        floor = level_name(floor_text)
        faulty = {radio.name for radio in twin.health.report(twin.clock()) if radio.state in FAULTS}
        markers = [
            marker(point.name, point.x, point.y, "fault" if point.name in faulty else "known")
            for point in twin.siting.points()
            if point.floor == floor
        ]
        key = if_changed((markers, floor, site), shown)
        return drawn(twin.snapshot, floor, markers), key
