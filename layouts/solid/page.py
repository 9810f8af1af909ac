"""Lays the 3D page out. `assets/solid` draws it."""

from functools import lru_cache
from typing import Any

from dash import Dash, Input, Output, State, dcc, html
from dash.development.base_component import Component

from layouts.figures import MOST_LABELS
from layouts.parts import PULSE, aria, data, field, icon_button, if_changed, notice, select
from layouts.production.states import LOOKS
from layouts.site import SiteInfo
from layouts.solid.outlines import machine_outlines, rings, solids_of, without
from twin.levels import LevelName, level_name
from twin.twin import Twin

LEGEND = [("robot", "Robot"), ("person", "Person"), ("tag", "Tag"), ("route", "Route")]
MOVES = {
    "left": ("arrow-counterclockwise", "Turn left"),
    "right": ("arrow-clockwise", "Turn right"),
    "in": ("plus-lg", "Zoom in"),
    "out": ("dash-lg", "Zoom out"),
    "reset": ("arrows-fullscreen", "Reset the view"),
}
KEYS = "The floor in 3D. The arrow keys turn it, or with Shift pan it. Plus and minus zoom, and 0 resets."

_solids = lru_cache(maxsize=4)(solids_of)


def layout(twin: Twin, site: SiteInfo) -> Component:
    now = twin.snapshot
    floor = field("Floor", select(now.floor_names(), id="solid-floor", value=str(now.busiest_floor())))
    keys = [html.Li([html.Span(className=f"swatch {swatch}"), words]) for swatch, words in LEGEND]
    if any(machine.position for machine in twin.production.tables.shop.machines):
        keys += [_state_key(state, look.word) for state, look in LOOKS.items()]
    buttons = [icon_button(*looks, **data(move=move)) for move, looks in MOVES.items()]
    return html.Div(
        [
            html.Canvas(className="solid-still", **aria(hidden="true")),
            html.Canvas(className="solid-live", **aria(hidden="true")),
            html.Div(floor, className="stage-controls"),
            html.Div(id="solid-hint"),
            html.Div("Simulated data", className="stage-mark") if site.simulated else None,
            html.Div([html.Div(className="scale-bar"), html.Ul(keys)], className="legend"),
            html.Div(buttons, className="zoom"),
            dcc.Store(id="solid-outlines"),
            dcc.Store(id="solid-shown"),
        ],
        className="stage solid",
        tabIndex=0,
        role="group",
        **aria(label=KEYS),
    )


def _state_key(state: str, word: str) -> html.Li:
    return html.Li([html.Span(className="swatch lid", style={"background": f"var(--state-{state})"}), word])


def floor_outlines(twin: Twin, floor: LevelName) -> dict[str, Any] | None:
    if not (plan := twin.snapshot.floors.plan_of(floor)):
        return None
    solids = _solids(plan)
    here = [each for each in twin.production.tables.shop.machines if each.floor == floor]
    machines = machine_outlines(solids.equipment, here)
    labels = [label for label in plan.labels if label.text not in machines]
    return {
        "floor": str(floor),
        "bounds": plan.bounds,
        "ground": rings(solids.ground),
        "walls": rings(solids.walls),
        "equipment": rings(without(solids.equipment, machines.values())),
        "machines": [
            {"name": name, "rings": rings(outline), "middle": outline.centroid.coords[0]}
            for name, outline in machines.items()
        ],
        "labels": [(label.text, label.x, label.y) for label in labels[:MOST_LABELS]],
    }


def add_callbacks(app: Dash, twin: Twin, site: SiteInfo) -> None:
    app.clientside_callback(
        "outlines => void import('./assets/solid/view.js').then((view) => view.show(outlines))",
        Input("solid-outlines", "data"),
    )

    @app.callback(
        Output("solid-outlines", "data"),
        Output("solid-hint", "children"),
        Output("solid-floor", "options"),
        Output("solid-shown", "data"),
        PULSE,
        Input("solid-floor", "value"),
        State("solid-shown", "data"),
    )
    def show_floor(_: Any, floor: str, shown: str | None) -> tuple[Any, Component | None, list[str], str]:
        now = twin.snapshot
        floors = [str(name) for name in now.floor_names()]
        key = if_changed((floor, floors, now.site_revision, twin.production.tables.shop.machines), shown)
        outlines = floor_outlines(twin, level_name(floor))
        no_plan = notice(["To see this floor in 3D, add its ", dcc.Link("plan", href="./plan"), "."])
        return outlines, None if outlines else no_plan, floors, key
