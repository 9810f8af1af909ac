"""Lays the Zones page out: the plan with each zone's count, beside the zones and their rules."""

from typing import Any

from dash import Dash, Input, Output, Patch, State, dcc, html
from dash.development.base_component import Component

from layouts import figures
from layouts.parts import PULSE, field, if_changed, select
from layouts.site import SiteInfo
from layouts.stage import stage
from layouts.zones import counts, rules
from twin.levels import level_name
from twin.twin import Twin

LEGEND = [
    ("robot", "Robot"),
    ("person", "Person"),
    ("tag", "Tag"),
    ("zone-count", "Assets in a zone"),
    ("zone-alarm", "Zone with an alarm"),
]


def layout(twin: Twin, site: SiteInfo) -> Component:
    snapshot = twin.snapshot
    floor = select(snapshot.floor_names(), id="zones-floor", value=str(snapshot.busiest_floor()))
    plan = stage(
        "zones-plan",
        LEGEND,
        html.Div(field("Floor", floor), className="stage-controls"),
        html.Div("Simulated data", className="stage-mark") if site.simulated else None,
        *(dcc.Store(id=f"zones-{name}") for name in ("site-shown", "marks", "marks-shown")),
        scene="zones",
    )
    return html.Div([plan, html.Aside([counts.layout(), rules.layout()])], className="workspace zones")


def marks(twin: Twin, chosen: int | None) -> list[dict[str, Any]]:
    """For `assets/zones/scene.js`."""
    alarmed = counts.alarmed_zones(twin)
    return [
        {
            "id": zone.id,
            "name": zone.name,
            "floor": str(zone.floor),
            "outline": zone.outline,
            "middle": zone.area.representative_point().coords[0],
            "count": count,
            "alarmed": zone.id in alarmed,
            "chosen": zone.id == chosen,
        }
        for zone, count, *_ in twin.zones.occupancy()
    ]


def add_callbacks(app: Dash, twin: Twin, site: SiteInfo) -> None:
    counts.add_callbacks(app, twin)
    rules.add_callbacks(app, twin)

    @app.callback(
        Output("zones-plan", "figure"),
        Output("zones-floor", "options"),
        Output("zones-site-shown", "data"),
        PULSE,
        Input("zones-floor", "value"),
        State("zones-site-shown", "data"),
    )
    def show_floor(_: Any, floor: str, shown: str | None) -> tuple[Patch, list[str], str]:
        now = twin.snapshot
        floors = [str(name) for name in now.floor_names()]
        key = if_changed((now.site_revision, floors, floor), shown)
        return figures.site_patch(now, level_name(floor)), floors, key

    @app.callback(
        Output("zones-marks", "data"),
        Output("zones-marks-shown", "data"),
        PULSE,
        counts.CHOSEN,
        State("zones-marks-shown", "data"),
    )
    def show_marks(_: Any, chosen: int | None, shown: str | None) -> tuple[list[dict[str, Any]], str]:
        drawn = marks(twin, chosen)
        return drawn, if_changed(drawn, shown)

    app.clientside_callback(
        "marks => { import('./assets/zones/scene.js').then(scene => scene.show(marks ?? [])) }",
        Input("zones-marks", "data"),
    )
