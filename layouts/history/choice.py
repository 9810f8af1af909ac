"""The History page's period and tags, and the selection that they make."""

from typing import Any, TypedDict
from urllib.parse import parse_qs, urlencode

import dash_bootstrap_components as dbc
from dash import Dash, Input, Output, State, dcc, html, set_props
from dash.development.base_component import Component
from dash.exceptions import PreventUpdate

from layouts.parts import field, panel
from layouts.production.times import typed_moment_s, wall_time
from twin.errors import InputError
from twin.history.selection import MOST_TAGS, Query
from twin.levels import level_name
from twin.messages import parse
from twin.twin import Twin

RECENT_S = {"15-minutes": 900, "hour": 3600}
PERIODS = {
    "15-minutes": "Last 15 minutes",
    "hour": "Last hour",
    "today": "Today",
    "yesterday": "Yesterday",
    "last-shift": "Last shift",
    "7-days": "7 days",
    "everything": "All that is kept",
}
TYPED, EVERYONE = "typed", "all"
KINDS = {EVERYONE: "Everything", "kind=person": "People", "kind=robot": "Robots", "kind=tag": "Other tags"}

CHOSEN = (
    Input("history-span", "data"),
    Input("history-floor", "value"),
    Input("history-who", "value"),
    Input("history-tags", "data"),
)
"""The arguments of `query_of`."""


class Span(TypedDict):
    """A period's ends stay as they were when it was chosen."""

    period: str
    since_s: float
    until_s: float


def layout(twin: Twin) -> Component:
    periods = [*_options(PERIODS), {"label": "As typed", "value": TYPED, "disabled": True}]
    who = _options(KINDS | {f"group={name}": f"Group: {name}" for name in twin.tags.groups()})
    ends = [
        field(label, dbc.Input(id=f"history-{end}", type="datetime-local", step=1))
        for end, label in (("since", "From"), ("until", "To"))
    ]
    show = html.Button("Show", id="history-show", className="btn btn-quiet")
    choices = [
        field("Period", dbc.Select(periods, id="history-period")),
        field("Of", dbc.Select(who, EVERYONE, id="history-who")),
    ]
    return panel(
        "History",
        html.Div(choices, className="fields"),
        html.Div([*ends, show], className="history-dates"),
        dcc.Store(id="history-span"),
        dcc.Store(id="history-tags", data=[]),
    )


def query_of(span: Span | None, floor: str | None, who: str, tags: list[str]) -> Query:
    if not span:
        raise PreventUpdate
    name, _, value = who.partition("=")
    ends = {"since": f"{span['since_s']:.3f}", "until": f"{span['until_s']:.3f}"}
    return parse(Query, {**ends, "floor": floor, "tag": tags} | ({name: value} if value else {}))


def address_of(query: Query, *without: str) -> str:
    return urlencode(query.model_dump(exclude_none=True, exclude=set(without)), doseq=True)


def add_callbacks(app: Dash, twin: Twin) -> None:
    @app.callback(Output("history-span", "data"), Input("history-span", "id"), State("address", "search"))
    def open_page(_: str, search: str | None) -> Span:
        given = parse_qs((search or "").removeprefix("?"))
        asked = {name: values[0] for name, values in given.items()}
        floor = str(level_name(asked.get("floor", twin.snapshot.busiest_floor())))
        floors = [*map(str, twin.snapshot.floor_names()), *twin.history.floors(), floor]
        set_props("history-floor", {"options": list(dict.fromkeys(floors)), "value": floor})
        set_props("history-tags", {"data": given.get("tag", [])[:MOST_TAGS]})
        try:
            if ends := {end: asked[end] for end in asked.keys() & {"since", "until"}}:
                return _span_of(twin, TYPED, ends)
            return _named_span(twin, asked.get("period", "hour"))
        except InputError as error:  # a mistyped link still opens the page
            set_props("problem", {"children": str(error), "is_open": True})
            return _named_span(twin, "hour")

    @app.callback(Input("history-period", "value"), State("history-span", "data"), prevent_initial_call=True)
    def choose_period(period: str, span: Span | None) -> None:
        if span and period not in (TYPED, span["period"]):  # `show_span` sets the list too
            set_props("history-span", {"data": _named_span(twin, period)})

    @app.callback(
        Input("history-show", "n_clicks"),
        Input("history-since", "n_submit"),
        Input("history-until", "n_submit"),
        State("history-since", "value"),
        State("history-until", "value"),
        prevent_initial_call=True,
    )
    def choose_dates(*values: Any) -> None:
        since, until = (str(typed_moment_s(twin.production.tables.shop, text)) for text in values[-2:])
        set_props("history-span", {"data": _span_of(twin, TYPED, {"since": since, "until": until})})

    @app.callback(Input("history-span", "data"), prevent_initial_call=True)
    def show_span(span: Span) -> None:
        set_props("history-period", {"value": span["period"]})
        for end, time_s in ("since", span["since_s"]), ("until", span["until_s"]):
            set_props(f"history-{end}", {"value": wall_time(twin.production.tables.shop, time_s)})


def _named_span(twin: Twin, period: str) -> Span:
    if period not in RECENT_S:
        return _span_of(twin, period, {"period": period})
    now_s, first_s = twin.clock(), twin.history.kept().since_s or 0
    return Span(
        period=period, since_s=min(max(now_s - RECENT_S[period], first_s - 1), now_s - 1), until_s=now_s
    )


def _span_of(twin: Twin, period: str, asked: dict[str, str]) -> Span:
    selection = twin.history.select(parse(Query, asked))
    return Span(period=period, since_s=selection.since_s, until_s=selection.until_s)


def _options(words: dict[str, str]) -> list[dict[str, Any]]:
    return [{"label": label, "value": value} for value, label in words.items()]
