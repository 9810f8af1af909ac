"""Lays the kiosk out. It keeps one plan and changes what is on it, which leaves nothing behind."""

from typing import Any

from dash import Dash, Input, Output, State, dcc, html, no_update
from dash.development.base_component import Component
from dash.exceptions import PreventUpdate

from layouts.edition import edition
from layouts.kiosk import boards
from layouts.kiosk.stops import SIGHTS, floors_by_stop, plan_patch
from layouts.kiosk.tour import Tour, tour_of
from layouts.kiosk.visitors import Visitors
from layouts.parts import PULSE, aria, data, icon, notice
from layouts.production.times import clock_words
from layouts.roads import network
from layouts.site import SiteInfo
from layouts.stage import stage
from twin.errors import InputError
from twin.levels import LevelName
from twin.messages import MissionRequest, parse
from twin.twin import Twin

LEGENDS = {
    "floor": [("robot", "Robot"), ("person", "Person"), ("tag", "Tag"), ("route", "Route")],
    "radio": [("known", "Access point"), ("fault", "Dead or moved"), ("signal", "Weak to strong signal")],
    "roads": [("car", "Car"), ("lorry", "Lorry"), ("crawling", "Slow"), ("jammed", "Jammed")],
}
PARTS = ("title", "stops", "time", "figures", "list", "note", "alarms")


def layout(twin: Twin, site: SiteInfo) -> Component:
    legend = [(f"{swatch} at-{stop}", words) for stop, keys in LEGENDS.items() for swatch, words in keys]
    over_the_plan = [
        html.Div(html.Canvas(**aria(hidden="true")), className="ground"),
        html.Span(id="road-clock", hidden=True),
        html.Div(id="kiosk-note"),
        html.Div(id="kiosk-answer", role="status"),
    ]
    return html.Div(
        [
            html.Div([html.Div(id=f"kiosk-{part}") for part in PARTS[:3]], className="kiosk-top"),
            html.Div(id="kiosk-stale", role="alert"),
            html.Div(html.Div(id="kiosk-figures", className="figures"), className="kpis"),
            stage("kiosk-plan", legend, *over_the_plan, scene="kiosk"),
            html.Div(id="kiosk-list"),
            html.Div(id="kiosk-alarms", role="status"),
            dcc.Store(id="kiosk-wanted", data={"stop": None, "lap": 0}),
            dcc.Store(id="kiosk-touch"),
            dcc.Store(id="kiosk-shown", data={}),
        ],
        className="kiosk",
        **data(edition=edition()),
    )


def _notes(twin: Twin, site: SiteInfo, stop: str, floors: list[LevelName], floor: LevelName) -> list[Any]:
    if stop == "roads":
        return [network.condition(twin.roads.live.traffic, preparing=False)]
    if not floors:
        return [notice("This site has no plan or devices yet. Open Floortwin to set it up.")]
    invites = site.simulated and stop != "radio"
    return [
        html.P(f"Floor {floor}") if len(twin.snapshot.floor_names()) > 1 else None,
        html.P([icon("hand-index"), " Touch the plan to send the robot"], className="kiosk-invite")
        if invites
        else None,
    ]


def add_callbacks(app: Dash, twin: Twin, site: SiteInfo) -> None:
    visitors = Visitors(twin, site.simulated)

    @app.callback(
        *(Output(f"kiosk-{part}", "children") for part in PARTS),
        Output("kiosk-plan", "figure"),
        Output("kiosk-shown", "data"),
        PULSE,
        Input("kiosk-wanted", "data"),
        State("address", "search"),
        State("kiosk-shown", "data"),
    )
    def show_stop(_: Any, wanted: dict[str, Any], query: str, shown: dict[str, str]) -> list[Any]:
        """Each pulse sends whatever differs, so an answer that a restart swallowed is made up for."""
        try:
            tour, mistake = tour_of(query or ""), None
        except InputError as error:
            tour, mistake = Tour(), notice(str(error), "warning")
        present = floors_by_stop(twin)
        stops = tour.among(present)
        stop = wanted["stop"] if wanted["stop"] in stops else stops[0]
        floors = present.get(stop, [])
        floor = floors[wanted["lap"] % len(floors)] if floors else 0
        sight = SIGHTS[stop](twin, floor)
        parts = {
            "title": boards.title(site),
            "stops": boards.stop_buttons(stops, stop, tour.dwell_s),
            "time": clock_words(twin.production.tables.shop, twin.clock()),
            "figures": sight.tiles,
            "list": boards.listing(sight),
            "note": [mistake, *_notes(twin, site, stop, floors, floor)],
            "alarms": boards.alarm_strip(twin.alarms.active()),
            "plan": (stop, floor, sight.markers, twin.snapshot.site_revision),
        }
        keys = {part: str(hash(repr(content))) for part, content in parts.items()}
        if keys == shown:
            raise PreventUpdate
        changed = {part for part in keys if keys[part] != shown.get(part)}
        plan = plan_patch(twin, stop, floor, sight.markers) if "plan" in changed else no_update
        return [*(parts[part] if part in changed else no_update for part in PARTS), plan, keys]

    @app.callback(Output("kiosk-answer", "children"), Input("kiosk-touch", "data"), prevent_initial_call=True)
    def send_robot(touch: dict[str, Any]) -> Component:
        request = {"goal": touch["point"], "floor": touch["floor"], "priority": "high"}
        try:
            mission = visitors.send_robot(parse(MissionRequest, request))
        except InputError as refusal:
            return notice(str(refusal), "warning")
        return notice(f"{mission.robot or 'The next free robot'} will come here.", "good")
