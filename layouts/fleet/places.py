"""The Places tab: stations and zones, added by clicking the live plan or by typing."""

from contextlib import suppress
from typing import Any

import dash_bootstrap_components as dbc
from dash import Dash, Input, Output, State, ctx, dcc, html, set_props
from dash.development.base_component import Component

from layouts.fleet.listing import add_listing, listing
from layouts.floor.live_plan import CLICK, FLOOR, show_on_plan
from layouts.parts import (
    asking_button,
    clicked_row,
    field,
    for_operators,
    in_name_order,
    panel,
    row_clicks,
)
from twin.editing.things import STATIONS, WORDS, ZONES, Change, Kind, Thing, as_outline
from twin.errors import InputError
from twin.messages import parse, parse_point
from twin.plan.places import USUAL_LIMIT_M_S, Station, StationKind, Zone, ZoneKind
from twin.site.floors import Floors
from twin.twin import Twin

ZONE_KINDS = [kind.value for kind in ZONES]
STATION_HINT = "Click the plan where it is, or type x, y."
ZONE_HINT = "Click two opposite corners for a rectangle, or every corner in order. Or type one x, y a line."
# In the browser, so that quick clicks cannot overtake each other.
TAKE_CLICK = f"""(click, kind, typed) => {{
    if (!click) return dash_clientside.no_update;
    const earlier = {ZONE_KINDS}.includes(kind) && typed?.trim() ? typed.trim() + "\\n" : "";
    return earlier + click.x.toFixed(2) + ", " + click.y.toFixed(2);
}}"""


def layout(twin: Twin) -> Component:
    kinds = [{"label": WORDS[kind], "value": kind} for kind in (*STATIONS, *ZONES)]
    fields = [
        field("Kind", dbc.Select(id="place-kind", options=kinds, value=StationKind.STOP)),
        field("Name", dbc.Input(id="place-name", value="", placeholder="Optional", autocomplete="off")),
        field("Position (m)", dbc.Textarea(id="place-points", value="", rows=1, placeholder="x, y")),
        html.Div(field("Wait here (s)", _number("place-wait", 0)), id="place-wait-field"),
        html.Div(
            field("Limit (m/s)", _number("place-speed", USUAL_LIMIT_M_S)), id="place-speed-field", hidden=True
        ),
    ]
    buttons = [
        html.Button("Add", id="place-add", className="btn btn-primary"),
        html.Button("Clear", id="place-clear", className="btn btn-quiet"),
    ]
    adding = panel(
        "Add a station or a zone",
        html.P(STATION_HINT, id="place-hint", className="hint"),
        html.Div(fields, className="fields"),
        html.Div(buttons, className="buttons"),
        html.P(
            ["To move or rename one, use the ", dcc.Link("Editor", href="./editor"), "."],
            className="hint",
        ),
        dcc.Store(id="place-draft"),
    )
    return html.Div(
        [for_operators(adding), panel("Stations and zones", listing("place-list", "Name or kind"))]
    )


def _number(input_id: str, default: float) -> Component:
    control: Component = dbc.Input(id=input_id, value="", placeholder=f"{default:g}", inputmode="decimal")
    return control


def typed_place(kind: str, name: str, points: str, floor: str, wait: str, speed: str) -> Thing:
    typed = {"outline" if kind in ZONES else "points": points}
    typed |= {"wait_s": wait} if kind == Kind.STOP else {"speed_m_s": speed} if kind == Kind.SLOW else {}
    return parse(
        Thing, {"kind": kind, "name": name, "floor": floor} | {k: v for k, v in typed.items() if v.strip()}
    )


def every_place(floors: Floors) -> list[Station | Zone]:
    return [*floors.stations, *floors.zones]


def describe(place: Station | Zone, with_floor: bool) -> str:
    words = [WORDS[Kind(place.kind)]]
    if isinstance(place, Station):
        words.append("{:.1f}, {:.1f} m".format(*place.position))
        words += [f"waits {place.wait_s:g} s"] if place.wait_s else []
    else:
        words.append(f"{place.area.area:,.1f} m²")
        words += [f"at most {place.speed_m_s:g} m/s"] if place.kind == ZoneKind.SLOW else []
    return " · ".join([*words, *([f"floor {place.floor}"] if with_floor else [])])


def place_row(place: Station | Zone, with_floor: bool) -> Component:
    sort = "station" if isinstance(place, Station) else "zone"
    remove = asking_button(
        "Remove",
        f"remove-{sort}",
        place.id,
        f"Remove the {WORDS[Kind(place.kind)].lower()} {place.name}?",
        f"Remove {place.name}",
    )
    words = html.Div([html.Strong(place.name), html.Small(describe(place, with_floor))])
    return html.Li([html.Span(className=f"swatch {place.kind}"), words, remove], id=f"{sort}-{place.id}")


def add_callbacks(app: Dash, twin: Twin) -> None:
    _add_drafting(app)
    add_listing(
        app,
        "place-list",
        lambda: sorted(every_place(twin.snapshot.floors), key=lambda place: in_name_order(place.name)),
        lambda place: f"{place.name} {describe(place, with_floor=True)}",
        lambda place: place_row(place, with_floor=len(twin.snapshot.floor_names()) > 1),
        "None yet. Missions can name a stop, and robots find chargers and parking places by themselves.",
    )

    @app.callback(
        Input("place-add", "n_clicks"),
        Input("place-clear", "n_clicks"),
        *(State(f"place-{name}", "value") for name in ("kind", "name", "points", "wait", "speed")),
        State("floor", "value"),
        running=[(Output("place-add", "className"), "btn btn-primary disabled", "btn btn-primary")],
        prevent_initial_call=True,
    )
    def add_or_clear(_: int, __: int, *typed: str | None) -> None:
        kind, name, points, wait, speed, floor = (text or "" for text in typed)
        if not ctx.triggered[0]["value"]:
            return
        if ctx.triggered_id == "place-add":
            twin.editor.apply(Change(now=typed_place(kind, name, points, floor, wait, speed)))
        for cleared in ("place-name", "place-points"):
            set_props(cleared, {"value": ""})

    @app.callback(row_clicks("remove-station", "submit_n_clicks"))
    def remove_station(_: Any) -> None:
        twin.places.remove_station(clicked_row())

    @app.callback(row_clicks("remove-zone", "submit_n_clicks"))
    def remove_zone(_: Any) -> None:
        twin.places.remove_zone(clicked_row())


def _add_drafting(app: Dash) -> None:
    kind_chosen = Input("place-kind", "value")
    app.clientside_callback(
        TAKE_CLICK,
        Output("place-points", "value"),
        CLICK,
        State("place-kind", "value"),
        State("place-points", "value"),
        prevent_initial_call=True,
    )
    show_on_plan(app, "place-draft")

    @app.callback(
        Output("place-hint", "children"),
        Output("place-points", "rows"),
        Output("place-wait-field", "hidden"),
        Output("place-speed-field", "hidden"),
        kind_chosen,
    )
    def offer_fields(kind: str) -> tuple[str, int, bool, bool]:
        hint, rows = (ZONE_HINT, 4) if kind in ZONE_KINDS else (STATION_HINT, 1)
        return hint, rows, kind != StationKind.STOP, kind != ZoneKind.SLOW

    @app.callback(Output("place-draft", "data"), kind_chosen, Input("place-points", "value"), FLOOR)
    def draw_draft(kind: str, typed: str | None, floor: str) -> dict[str, Any]:
        corners = []
        for line in (typed or "").splitlines():
            with suppress(InputError):  # it may be half typed
                corners.append(parse_point(line))
        outline = as_outline(tuple(corners)) if kind in ZONE_KINDS and len(corners) > 1 else None
        return {"floor": floor, "marks": [{"point": corner} for corner in corners], "outline": outline}
