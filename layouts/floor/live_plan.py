"""The plan of the chosen floor, with a radio map on it if one is chosen."""

from collections.abc import Sequence
from typing import Any

import dash_bootstrap_components as dbc
from dash import Dash, Input, Output, Patch, State, dcc, html
from dash.development.base_component import Component

from layouts import figures
from layouts.guide import next_step
from layouts.parts import PULSE, field, if_changed, notice, select
from layouts.plan.details import misfit_notice
from layouts.radio_figures import SIGNAL, map_traces
from layouts.site import SiteInfo
from layouts.stage import stage
from twin.levels import LevelName, level_name
from twin.radio.maps import radio_map
from twin.snapshot import Snapshot
from twin.twin import Twin

CLICK = Input("live-plan-click", "data")
"""A click on the page that is being left fires the next page's callbacks too, with None."""
FLOOR = Input("floor", "value")
NO_RADIO_MAP = " "  # no transmitter has this name, as names are trimmed
LEGEND = [
    ("robot", "Robot"),
    ("person", "Person"),
    ("tag", "Tag"),
    ("machine", "Machine"),
    ("radius", "90% radius"),
    ("route", "Released route"),
    ("horizon", "Planned route"),
    ("intent", "Intended path"),
    ("stop", "Stop"),
    ("charger", "Charger"),
    ("parking", "Parking"),
    ("keep-out", "Keep out"),
    ("slow", "Slow"),
]


def layout(snapshot: Snapshot, site: SiteInfo, legend: Sequence[tuple[str, str]] = LEGEND) -> Component:
    floors = snapshot.floor_names()
    controls = [
        field("Floor", select(floors, id="floor", value=str(snapshot.busiest_floor()))),
        field("Radio map", dbc.Select(id="radio-map", value=NO_RADIO_MAP)),
    ]
    return stage(
        "live-plan",
        legend,
        html.Div(controls, className="stage-controls"),
        html.Div(id="stage-hint"),
        html.Div("Simulated data", className="stage-mark") if site.simulated else None,
        dcc.Store(id="site-shown"),
    )


def what_is_missing(twin: Twin) -> Component | None:
    misfit = twin.snapshot.misfit
    return misfit_notice(misfit) if misfit else next_step.reminder(twin)


def floor_view(snapshot: Snapshot, floor: LevelName, transmitter: str) -> tuple[Patch, Component | None]:
    """The figure, and why something is missing from it."""
    plan, model = snapshot.floors.plan_of(floor), snapshot.model
    traces, hint = [], None
    if model is None:
        survey_link = dcc.Link("upload a survey", href="./surveys")
        plan_link = [] if plan else ["add a ", dcc.Link("floor plan", href="./plan"), " and "]
        hint = notice(["To see tags move here, ", *plan_link, survey_link, "."])
    elif model.names_places:
        hint = notice("The live model names places and has no coordinates. The list shows each tag's place.")
    elif transmitter in model.radios:
        signal = radio_map(model, transmitter, floor, plan)
        traces = map_traces(signal, SIGNAL) if signal else []
        hint = None if signal else notice(f"{transmitter} was not heard on this floor.")
    return figures.site_patch(snapshot, floor, traces), hint


def show_on_plan(app: Dash, store_id: str) -> None:
    """Has `assets/scene.js` draw the `marks`, `legs` and `outline` in a store, on the store's `floor`."""
    app.clientside_callback(
        "preview => { dispatchEvent(new CustomEvent('route-preview', {detail: preview})) }",
        Input(store_id, "data"),
    )


def add_callbacks(app: Dash, twin: Twin) -> None:
    @app.callback(
        Output("site-shown", "data"),
        Output("floor", "options"),
        Output("floor", "value"),
        Output("radio-map", "options"),
        PULSE,
        State("site-shown", "data"),
        State("floor", "value"),
    )
    def offer_choices(
        _: Any, shown: str | None, floor: str
    ) -> tuple[str, list[str], str, list[dict[str, str]]]:
        now = twin.snapshot
        floors = [str(name) for name in now.floor_names()]
        key = if_changed((now.site_revision, floors, what_is_missing(twin)), shown)
        maps = [{"label": name, "value": name} for name in sorted(now.model.radios if now.model else ())]
        return (
            key,
            floors,
            floor if floor in floors else floors[0],
            [{"label": "Off", "value": NO_RADIO_MAP}, *maps],
        )

    @app.callback(
        Output("live-plan", "figure"),
        Output("stage-hint", "children"),
        FLOOR,
        Input("radio-map", "value"),
        Input("site-shown", "data"),
    )
    def show_floor(floor: str, transmitter: str, _: str) -> tuple[Patch, Component | None]:
        figure, hint = floor_view(twin.snapshot, level_name(floor), transmitter)
        return figure, what_is_missing(twin) or hint
