"""The Editor page. `assets/editor` takes the pointer and the keys, and sends edits to the editor's routes."""

from typing import Any

import dash_bootstrap_components as dbc
from dash import Dash, Input, Output, Patch, State, dcc, html
from dash.development.base_component import Component

from layouts import figures
from layouts.editor import notices
from layouts.editor.tools import TOOLS, for_browser, words_of
from layouts.parts import PULSE, aria, data, field, for_operators, icon, icon_button, if_changed, select
from layouts.site import SiteInfo
from layouts.stage import stage
from twin.editing.things import USUAL_WALL_M
from twin.levels import level_name
from twin.plan.places import USUAL_LIMIT_M_S
from twin.twin import Twin

LEGEND = [
    ("wall", "Drawing"),
    ("drawn-wall", "Drawn wall"),
    ("doorway", "Doorway"),
    ("gap", "Removed wall"),
    ("served", "Machine"),
    ("known", "Access point"),
    ("stop", "Stop"),
    ("charger", "Charger"),
    ("parking", "Parking"),
    ("keep-out", "Keep out"),
    ("slow", "Slow"),
    ("area", "Area"),
    ("robot", "Robot"),
]
SNAPS_M = (0.05, 0.1, 0.25, 0.5, 1)
SHOW_EDITOR = """(_, floor, kinds) => {
    import("./assets/editor/panel.js").then((panel) => panel.show(floor, kinds));
}"""


def layout(twin: Twin, site: SiteInfo) -> Component:
    now = twin.snapshot
    snaps = [{"label": "Off", "value": "0"}, *({"label": f"{m:g} m", "value": f"{m:g}"} for m in SNAPS_M)]
    controls = [
        field("Floor", select(now.floor_names(), id="editor-floor", value=str(now.busiest_floor()))),
        field("Snap", dbc.Select(id="editor-snap", options=snaps, value="0.1")),
    ]
    plan = stage(
        "editor-plan",
        LEGEND,
        html.Div(controls, className="stage-controls"),
        html.Div(id="editor-said", role="status"),
        scene="editor",
    )
    side = [notices.concerns_panel(), _tools(), _form(twin)]
    side.insert(len(side) if now.floors.plans else 1, notices.floor_panel(twin, site))
    stores = [dcc.Store(id=f"editor-{name}") for name in ("shown", "drawn", "edited")]
    return html.Div(
        [plan, html.Aside(side, id="editor-side"), *stores, dcc.Store(id="editor-kinds", data=for_browser())],
        className="workspace plan-editor",
    )


def _tools() -> Component:
    tools = [
        html.Button(
            [icon(tool.icon), words_of(name).removesuffix(" zone").removesuffix(" place")], **data(tool=name)
        )
        for name, tool in TOOLS.items()
        if tool.icon
    ]
    heading = [
        html.H2("Draw"),
        icon_button("arrow-counterclockwise", "Undo", id="editor-undo"),
        icon_button("arrow-clockwise", "Redo", id="editor-redo"),
    ]
    return for_operators(
        html.Section(
            [
                html.Div(heading, className="heading"),
                html.Div(tools, className="tools", role="group", **aria(label="Tools")),
            ],
            className="panel",
        )
    )


def _form(twin: Twin) -> Component:
    def line(name: str, placeholder: str, **more: Any) -> Any:
        return dbc.Input(id=f"editor-{name}", name=name, placeholder=placeholder, autocomplete="off", **more)

    def lines(name: str) -> Any:
        return dbc.Textarea(id=f"editor-{name}", name=name, placeholder="x, y", rows=2)

    heard = [html.Option(value=radio.name) for radio in twin.health.report(twin.clock())]
    fields = [
        field("Name", line("name", "", list="editor-heard")),
        field("Thickness (m)", line("thickness_m", f"{USUAL_WALL_M:g}", inputmode="decimal")),
        field("Wait here (s)", line("wait_s", "0", inputmode="decimal")),
        field("Limit (m/s)", line("speed_m_s", f"{USUAL_LIMIT_M_S:g}", inputmode="decimal")),
        field("Position (m)", lines("points")),
        field("Outline (m)", lines("outline")),
    ]
    size = html.Span(id="editor-size", className="hint", title="Measured along or within its corners")
    buttons = [
        html.Button(id="editor-apply", className="btn btn-primary"),
        html.Button("Remove", id="editor-remove", className="btn btn-quiet"),
    ]
    return html.Section(
        [
            html.Div([html.H2(id="editor-heading"), size], className="heading"),
            html.P(id="editor-hint", className="hint"),
            html.Div(fields, id="editor-fields", className="fields"),
            html.Datalist(heard, id="editor-heard"),
            for_operators(html.Div(buttons, className="buttons")),
            field("Selected", html.Select(id="editor-list", className="form-select")),
        ],
        className="panel",
    )


def add_callbacks(app: Dash, twin: Twin, site: SiteInfo) -> None:
    floor_chosen, shown = Input("editor-floor", "value"), Input("editor-shown", "data")
    notices.add_callbacks(app, twin)
    app.clientside_callback(SHOW_EDITOR, shown, floor_chosen, State("editor-kinds", "data"))

    @app.callback(
        Output("editor-shown", "data"),
        Output("editor-floor", "options"),
        PULSE,
        Input("editor-edited", "data"),
        State("editor-shown", "data"),
    )
    def notice_changes(_: Any, __: Any, key: str | None) -> tuple[str, list[str]]:
        now = twin.snapshot
        floors = [str(name) for name in now.floor_names()]
        revisions = now.site_revision, twin.editor.revision, twin.production.tables.revision
        return if_changed((revisions, floors), key), floors

    @app.callback(
        Output("editor-plan", "figure"),
        Output("editor-drawn", "data"),
        floor_chosen,
        shown,
        State("editor-drawn", "data"),
    )
    def show_plan(floor: str, _: str, key: str | None) -> tuple[Patch, str]:
        """A large drawing is sent again only if its walls have changed."""
        now = twin.snapshot
        plan = now.floors.plan_of(level_name(floor))
        key = if_changed((floor, hash(plan.obstacles) if plan else now.site_revision), key)
        return figures.site_patch(now, level_name(floor)), key
