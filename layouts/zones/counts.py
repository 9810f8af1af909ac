"""The table of zones with their counts and dwell times, and who is in the chosen one."""

from typing import Any
from urllib.parse import parse_qs, urlencode

import dash_bootstrap_components as dbc
from dash import Dash, Input, Output, State, dcc, html, set_props
from dash.development.base_component import Component

from layouts.parts import (
    PULSE,
    aria,
    clicked_row,
    data,
    field,
    icon,
    if_changed,
    live_part,
    notice,
    row_clicks,
)
from layouts.production.times import duration_words
from twin.store.assets import FRESH_S
from twin.twin import Twin
from twin.units import DAY_S, HOUR_S, WEEK_S
from twin.watch.zones import Occupancy, Occupant

CHOSEN = Input("zone-chosen", "data")
PERIODS_S = {
    "Last hour": HOUR_S,
    "Last 8 h": 8 * HOUR_S,
    "Last day": DAY_S,
    "Last 7 days": WEEK_S,
    "Last 30 days": 30 * DAY_S,
}
MOST_OCCUPANTS = 30
COLUMNS = {
    "Zone": None,
    "Inside": "Assets in it now. Each must cross the edge by more than its uncertainty explains.",
    "Now": "The longest stay of those who are inside.",
    "Visits": "That ended in the period.",
    "Mean": "The mean length of those visits.",
    "Longest": "The longest of those visits.",
}


def layout() -> Component:
    periods = [{"label": words, "value": str(seconds)} for words, seconds in PERIODS_S.items()]
    heading = [
        html.H2("Zones"),
        field("Visits of", dbc.Select(periods, "86400", id="zones-period", size="sm")),
    ]
    editor = html.P(
        ["Draw and reshape zones in the ", dcc.Link("Editor", href="./editor"), "."], className="hint"
    )
    parts = [
        html.Div(heading, className="heading"),
        live_part("zones-table"),
        editor,
        dcc.Store(id="zone-chosen"),
    ]
    return html.Section(parts, className="panel", id="zones-counts")


def alarmed_zones(twin: Twin) -> set[int | None]:
    standing = {alarm.watch for alarm in twin.alarms.active() if alarm.stands}
    return {rule.zone_id for rule in twin.zones.rules.values() if rule.key in standing}


def table(twin: Twin, period_s: float, chosen: int | None) -> list[Component]:
    zones, now_s, alarmed = twin.zones.occupancy(period_s), twin.clock(), alarmed_zones(twin)
    if not zones:
        return [notice("There is no zone yet. Draw an area, and it counts who is inside at once.")]
    head = html.Thead(html.Tr([html.Th(name, title=how, scope="col") for name, how in COLUMNS.items()]))
    rows = [_row(each, now_s, each.zone.id == chosen, each.zone.id in alarmed) for each in zones]
    drawn: list[Component] = [html.Div(html.Table([head, html.Tbody(rows)]), className="scores")]
    for each in zones:
        if each.zone.id == chosen:
            drawn.append(_occupants(each.zone.name, twin.zones.occupants(each.zone.id), now_s))
    return drawn


def _row(occupancy: Occupancy, now_s: float, is_chosen: bool, is_alarmed: bool) -> Component:
    zone, inside, first_entered_s, (visits, mean_s, longest_s) = occupancy
    alarm = [icon("exclamation-triangle-fill"), html.Span("Alarm: ", className="visually-hidden")]
    name = html.Button(
        [*(alarm if is_alarmed else ()), zone.name],
        id={"action": "zone-choose", "row": zone.id},
        title="Show who is inside",
        **aria(pressed=str(is_chosen).lower()),
    )
    so_far = "–" if first_entered_s is None else _so_far(now_s - first_entered_s)
    lengths = ["–" if each is None else duration_words(each) for each in (mean_s, longest_s)]
    cells = map(html.Td, (f"{inside:,}", so_far, f"{visits:,}", *lengths))
    return html.Tr([html.Th(name, scope="row"), *cells], key=str(zone.id))


def _occupants(name: str, occupants: list[Occupant], now_s: float) -> Component:
    def row(each: Occupant) -> Component:
        silent = (
            f", not heard for {_so_far(now_s - each.heard_s)}" if now_s - each.heard_s > 2 * FRESH_S else ""
        )
        who = dcc.Link(each.name, href=f"./?{urlencode({'asset': each.id})}")
        stay = html.Small(f"{_so_far(now_s - each.entered_s)}{silent}")
        return html.Li([html.Span(className=f"swatch {each.kind}"), html.Div(who), stay])

    more = len(occupants) - MOST_OCCUPANTS
    footnote = f"And {more:,} more." if more > 0 else "" if occupants else "Nobody is inside."
    listed = html.Ul(list(map(row, occupants[:MOST_OCCUPANTS])), className="rows", **data(footnote=footnote))
    return html.Div([html.H3(f"In {name}"), listed], className="zone-occupants")


def _so_far(seconds: float) -> str:
    """In whole minutes, or every pulse would redraw the table."""
    return duration_words(seconds // 60 * 60) if seconds >= 60 else "< 1 min"


def add_callbacks(app: Dash, twin: Twin) -> None:
    @app.callback(
        Output("zones-table", "children"),
        Output("zones-table-shown", "data"),
        PULSE,
        Input("zones-period", "value"),
        CHOSEN,
        State("zones-table-shown", "data"),
    )
    def show_table(
        _: Any, period_s: str, chosen: int | None, shown: str | None
    ) -> tuple[list[Component], str]:
        drawn = table(twin, float(period_s), chosen)
        return drawn, if_changed(drawn, shown)

    @app.callback(Output("zone-chosen", "data"), Input("zones-counts", "id"), State("address", "search"))
    def choose_by_link(_: str, search: str | None) -> int | None:
        asked = parse_qs((search or "").lstrip("?")).get("zone", [""])[0]
        return show_floor_of(int(asked[:10])) if asked.isdecimal() else None

    @app.callback(row_clicks("zone-choose"))
    def choose_in_table(_: Any) -> None:
        set_props("zone-chosen", {"data": show_floor_of(clicked_row())})

    def show_floor_of(zone_id: int) -> int:
        set_props("zones-floor", {"value": str(twin.zones.zone(zone_id).floor)})
        return zone_id

    @app.callback(Input("zones-plan-click", "data"), prevent_initial_call=True)
    def choose_on_plan(click: dict[str, Any] | None) -> None:
        """Of zones that overlap, the smallest, as the others can be clicked elsewhere."""
        under = [zone for zone in twin.snapshot.floors.zones if click and zone.id in click["zones"]]
        smallest = min(under, key=lambda zone: zone.area.area, default=None)
        set_props("zone-chosen", {"data": smallest and smallest.id})
