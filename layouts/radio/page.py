"""Lays the Radio page out. Each tab has a plan of its own, with its `GRAPH` id and its `LEGEND`."""

from typing import Any

from dash import Dash, Input, Output, State, dcc, html
from dash.development.base_component import Component

from layouts.parts import PULSE, field, if_changed, select, tabs
from layouts.radio import health, maps, planning, siting, survey
from layouts.radio.view import SITE
from layouts.site import SiteInfo
from layouts.stage import stage
from twin.twin import Twin

TABS = {"Maps": maps, "Place": siting, "Planning": planning, "Survey": survey, "Health": health}


def layout(twin: Twin, site: SiteInfo) -> Component:
    floors = _floors(twin)
    floor = field("Floor", select(floors, id="radio-floor", value=floors[0]))
    over_the_plan = [
        html.Div(id="radio-stage"),
        html.Div(floor, className="stage-controls"),
        html.Div("Simulated data", className="stage-mark") if site.simulated else None,
    ]
    return html.Div(
        [
            html.Div(over_the_plan, className="stage-frame"),
            html.Aside([tabs("radio-tab", list(TABS)), html.Div(id="radio-panel")]),
            dcc.Store(id="radio-site", data=_site_key(twin, None)),
        ],
        className="workspace wide-side",
    )


def _floors(twin: Twin) -> list[str]:
    """Surveyed ones first."""
    now = twin.snapshot
    surveyed = {level.floor for level in now.model.levels} if now.model else set()
    return [str(floor) for floor in sorted(now.floor_names(), key=lambda floor: floor not in surveyed)]


def _site_key(twin: Twin, shown: str | None) -> str:
    samples = [sample.id for sample in twin.sampling.records.latest()]
    return if_changed((twin.snapshot.site_revision, twin.siting.points(), samples), shown)


def add_callbacks(app: Dash, twin: Twin, site: SiteInfo) -> None:
    @app.callback(
        Output("radio-stage", "children"),
        Output("radio-panel", "children"),
        Input("radio-tab", "value"),
        Input("radio-panel", "id"),  # a link may choose the tab, and when none does, Dash would skip this
    )
    def show_tab(name: str, _: str) -> tuple[Component, Component]:
        tab = TABS[name]
        return stage(tab.GRAPH, tab.LEGEND, html.Div(id=f"{tab.GRAPH}-cover", className="cover")), tab.layout(
            twin
        )

    @app.callback(Output("radio-site", "data"), PULSE, State("radio-site", "data"))
    def note_changes(_: Any, shown: str | None) -> str:
        return _site_key(twin, shown)

    @app.callback(Output("radio-floor", "options"), SITE)
    def offer_floors(_: str) -> list[str]:
        return _floors(twin)

    for tab in TABS.values():
        tab.add_callbacks(app, twin)
