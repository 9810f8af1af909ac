"""What the Editor page has to say about the floor as a whole, and the start of an empty one."""

from typing import Any

import dash_bootstrap_components as dbc
from dash import Dash, Input, Output, State, dcc, html, set_props
from dash.development.base_component import Component

from layouts.parts import PULSE, field, for_operators, if_changed, notice
from layouts.site import SiteInfo
from twin.access.acting import Role, may
from twin.editing.blank import BlankFloor
from twin.levels import LevelName, level_name
from twin.messages import parse
from twin.twin import Twin

IN_THE_DEMO = (
    "The simulated world keeps its walls, so those of the drawing cannot be moved, removed or cut here. "
    "Robots drive round what you draw, but simulated people and radio pass through it."
)
STALE = "The live model was predicted from other walls or access points than these."
KEYS = (
    "Ctrl+Z undoes, and Ctrl+Y redoes. On the plan, the arrow keys move the selection by one snap step, or "
    "ten with Shift, and Delete removes it. Enter finishes a shape, and Escape gives it up. Alt turns "
    "snapping off."
)


def concerns_panel() -> Component:
    predict = html.Button("Predict again", id="editor-predict", className="btn btn-quiet", hidden=True)
    return html.Section(
        [html.Div(id="editor-concerns"), predict, dcc.Store(id="editor-concerns-shown")], className="panel"
    )


def floor_panel(twin: Twin, site: SiteInfo) -> Component:
    fields = [
        field("Floor", dbc.Input(id="editor-new-floor", value=str(_free_floor(twin)))),
        field("Width (m)", dbc.Input(id="editor-width", value="30", inputmode="decimal")),
        field("Depth (m)", dbc.Input(id="editor-depth", value="20", inputmode="decimal")),
    ]
    blank = [
        html.Summary("Start an empty floor"),
        html.Div(fields, className="fields"),
        html.Button("Start", id="editor-start", className="btn btn-quiet"),
    ]
    return html.Section(
        [
            None if may(Role.OPERATOR) else notice("Your token can look, but not edit."),
            notice(IN_THE_DEMO) if site.simulated else None,
            for_operators(html.Details(blank, open=not twin.snapshot.floors.plans)),
            html.Details([html.Summary("Keys"), html.P(KEYS)]),
        ],
        className="panel",
    )


def _free_floor(twin: Twin) -> int:
    floors = twin.snapshot.floors.plans
    return max((name + 1 if isinstance(name, int) else 1 for name in floors), default=0)


def concerns(twin: Twin, floor: LevelName, is_stale: bool) -> list[Component]:
    said = [notice(words, "warning") for words in twin.editor.concerns(floor)]
    if twin.snapshot.floors.at(floor) is None:
        upload = dcc.Link("upload a drawing", href="./plan")
        said.append(notice(["This floor has no plan. Start an empty one below, or ", upload, "."]))
    if is_stale and twin.training.busy:
        said.append(notice(["A model is being trained: see ", dcc.Link("Surveys", href="./surveys"), "."]))
    elif is_stale:
        said.append(notice(STALE, "warning"))
    return said


def add_callbacks(app: Dash, twin: Twin) -> None:
    @app.callback(
        Output("editor-concerns", "children"),
        Output("editor-predict", "hidden"),
        Output("editor-concerns-shown", "data"),
        Input("editor-floor", "value"),
        Input("editor-edited", "data"),
        PULSE,
        State("editor-concerns-shown", "data"),
    )
    def show_concerns(floor: str, _: Any, __: Any, shown: str | None) -> tuple[list[Component], bool, str]:
        is_stale = twin.editor.prediction_is_stale
        said = concerns(twin, level_name(floor), is_stale)
        may_predict = is_stale and not twin.training.busy and may(Role.OPERATOR)
        return said, not may_predict, if_changed(said, shown)

    @app.callback(Input("editor-predict", "n_clicks"))
    def predict(clicks: int | None) -> None:
        if clicks:
            twin.training.with_samples(predicted=True)

    @app.callback(
        Input("editor-start", "n_clicks"),
        *(State(f"editor-{name}", "value") for name in ("new-floor", "width", "depth")),
    )
    def start_floor(clicks: int | None, floor: str, width: str, depth: str) -> None:
        if clicks:
            blank = parse(BlankFloor, {"floor": floor, "width_m": width, "depth_m": depth})
            twin.editor.start_floor(blank)
            floors = [str(name) for name in twin.snapshot.floor_names()]
            set_props("editor-floor", {"options": floors, "value": str(blank.floor)})
            set_props("editor-edited", {"data": clicks})
            set_props("editor-new-floor", {"value": str(_free_floor(twin))})
