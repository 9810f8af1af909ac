"""Choosing a lane, doing something to it, and lifting what is in force."""

from typing import Any

import dash_bootstrap_components as dbc
from dash import Dash, Input, Output, State, ctx, dcc, html, set_props
from dash.development.base_component import Component

from layouts.parts import (
    PULSE,
    aria,
    clicked_button,
    clicked_row,
    field,
    for_operators,
    icon,
    if_changed,
    panel,
    row_button,
    row_clicks,
)
from layouts.roads.lane_names import find_lanes, named_lanes
from twin.errors import InputError
from twin.traffic.roads import Roads
from twin.traffic.state import Lane, RoadMap, Traffic
from twin.twin import Twin

MOST_OFFERED = 100
NO_LANE = " "  # no lane has this id, as SUMO's have no spaces
ICONS = {"limit": "speedometer2", "closure": "cone-striped", "surge": "truck"}
Chosen = dict[str, Any] | None


def layout() -> Component:
    def button(words: str, deed: str) -> Component:
        return html.Button(words, id={"action": "road-measure", "row": deed}, className="btn btn-quiet")

    def number(label: str, name: str, value: int) -> Component:
        return field(label, dbc.Input(id=name, type="number", value=value))

    choosing = [
        field("Find a road", dbc.Input(id="lane-search", type="search", placeholder="Name", debounce=250)),
        field("Lane", dbc.Select(id="lane-select")),
    ]
    deeds = [
        html.Div([number("Limit (km/h)", "road-limit", 30), button("Set limit", "limit")]),
        html.Div([number("Lorries", "road-lorries", 20), button("Add lorries", "surge")]),
        button("Close lane", "closure"),
    ]
    return panel(
        "Measures",
        html.Div(choosing, className="fields lane-choice"),
        html.P(id="lane-facts", className="hint", role="status"),
        for_operators(html.Div(deeds, className="deeds")),
        html.Ul(id="road-measures", className="rows states ruled", **aria(label="Measures in force")),
        dcc.Store(id="road-measures-shown"),
        dcc.Store(id="road-map-shown"),
    )


def lane_options(road_map: RoadMap, typed: str, chosen: str | None) -> list[dict[str, Any]]:
    found = find_lanes(road_map, typed)
    offered = {each.lane.id: each.words for each in found[:MOST_OFFERED]}
    if chosen and chosen not in offered:
        offered = {chosen: named_lanes(road_map)[chosen].words} | offered
    first = f"Choose among {len(found):,}" if found else "Nothing matches" if typed else "No lanes"
    options = [{"label": words, "value": lane} for lane, words in ({NO_LANE: first} | offered).items()]
    more = {"label": "Type a name to find the others", "value": "  ", "disabled": True}
    return [*options, more] if len(found) > MOST_OFFERED else options


def chosen_lane(road_map: RoadMap, chosen: Chosen) -> Lane | None:
    named = named_lanes(road_map).get(chosen["lane"]) if chosen else None
    return named.lane if named else None


def impose(
    roads: Roads, deed: str, lane: Lane | None, limit_kmh: float | None, lorries: float | None
) -> None:
    if deed == "surge":
        if lorries is None or lorries % 1:
            raise InputError("Give the number of lorries as a whole number.")
        roads.live.add_lorries(int(lorries), lane.road if lane else None)
    elif lane is None:
        raise InputError("Choose a lane first: click it on the map, or find it by name.")
    elif deed == "closure":
        roads.live.close_lane(lane.id)
    elif limit_kmh is None:
        raise InputError("Give the speed limit as a number of km/h.")
    else:
        roads.live.limit_speed(lane.road, limit_kmh)


def in_force(traffic: Traffic) -> list[Component]:
    return [
        html.Li(
            [
                icon(ICONS[measure.kind]),
                html.Div(measure.words),
                row_button("Lift", "road-lift", measure.id, f"Lift: {measure.words}"),
            ]
        )
        for measure in traffic.measures
    ]


def add_callbacks(app: Dash, twin: Twin) -> None:
    roads = twin.roads

    @app.callback(
        Output("road-measures", "children"),
        Output("road-measures-shown", "data"),
        PULSE,
        State("road-measures-shown", "data"),
        State("road-map-shown", "data"),
    )
    def show_measures(_: Any, shown: str | None, map_revision: int | None) -> tuple[list[Component], str]:
        traffic = roads.live.traffic
        key = if_changed((traffic.measures, traffic.map_revision), shown)
        if traffic.map_revision != map_revision:
            set_props("road-map-shown", {"data": traffic.map_revision})
        return in_force(traffic), key

    @app.callback(
        Output("lane-select", "options"),
        Output("lane-select", "value"),
        Output("lane-facts", "children"),
        Input("lane-search", "value"),
        Input("lane-select", "value"),
        Input("lane-chosen", "data"),
        Input("road-map-shown", "data"),
    )
    def offer_lanes(typed: str | None, picked: str, chosen: Chosen, _: Any) -> tuple[Any, str, str]:
        if "lane-select" in ctx.triggered_prop_ids.values():
            chosen = {"lane": picked, "clicked": False}
            set_props("lane-chosen", {"data": chosen})
        road_map = roads.live.traffic.map
        lane = chosen_lane(road_map, chosen)
        options = lane_options(road_map, typed or "", lane.id if lane else None)
        if lane is None:
            return options, NO_LANE, "Click a lane on the map, or choose one above."
        return (
            options,
            lane.id,
            f"{named_lanes(road_map)[lane.id].words}. Its own limit is {lane.limit_kmh:.0f} km/h.",
        )

    @app.callback(
        row_clicks("road-measure"),
        State("lane-chosen", "data"),
        State("road-limit", "value"),
        State("road-lorries", "value"),
    )
    def take_measure(_: Any, chosen: Chosen, limit_kmh: float | None, lorries: float | None) -> None:
        impose(
            roads, clicked_button()["row"], chosen_lane(roads.live.traffic.map, chosen), limit_kmh, lorries
        )

    @app.callback(row_clicks("road-lift"))
    def lift(_: object) -> None:
        roads.live.lift(clicked_row())
