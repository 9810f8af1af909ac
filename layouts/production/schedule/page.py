"""Lays the Schedule page out. It shows the newest schedule until a person chooses another."""

from typing import Any

import dash_bootstrap_components as dbc
from dash import Dash, Input, Output, State, ctx, dcc, html, no_update
from dash.development.base_component import Component
from dash.exceptions import PreventUpdate

from layouts import charts
from layouts.parts import (
    PULSE,
    aria,
    clicked_button,
    clicked_row,
    icon,
    icon_button,
    if_changed,
    panel,
    row_clicks,
)
from layouts.production.schedule import lists, searching, summary
from layouts.production.schedule.gantt import gantt, legend
from layouts.production.schedule.view import View, dragged, moved, whole_view, within
from layouts.site import SiteInfo
from twin.production.schedules.shelf import Review
from twin.twin import Twin

PARTS = ("empty", "offer", "heading", "remarks", "figures", "progress", "stored", "next", "late")
MOVES = (
    ("earlier", "chevron-left", "Show earlier"),
    ("later", "chevron-right", "Show later"),
    ("out", "dash-lg", "Zoom out"),
    ("in", "plus-lg", "Zoom in"),
    ("all", "arrows-angle-expand", "Show the whole schedule"),
)
NOW_STEPS = 300
"""Across the chart: the line for now is redrawn no more often."""
LEAST_REDRAW_S = 10
CHOSEN = Input("schedule-chosen", "data")


def layout(twin: Twin, site: SiteInfo) -> Component:
    stored = [html.H2("Stored schedules"), html.Ul(id="schedule-stored", className="rows")]
    side = html.Section([*searching.layout(), html.Div(id="schedule-progress")], className="panel searching")
    colours = dbc.RadioItems(
        ["By order", "By product"],
        "By order",
        id="schedule-colours",
        className="chips",
        inputClassName="btn-check",
        persistence=True,
    )
    moves = [
        icon_button(name, label, id={"action": "schedule-move", "row": move}) for move, name, label in MOVES
    ]
    about = "Each machine's work over time. The tables below and the CSV file give the same in words."
    chart = charts.chart("schedule-gantt", charts.figure([], "", ""), about)
    shown = [
        html.Div(id="schedule-heading", className="heading"),
        html.Div(id="schedule-remarks"),
        html.Div(id="schedule-figures", className="figures"),
        html.Div([html.Div(colours, role="group", **aria(label="Colours")), *moves], className="gantt-tools"),
        html.Div([chart, html.Ul(id="schedule-legend", **aria(label="Legend"))], id="schedule-rows"),
    ]
    tables = [
        panel("Next on each machine", html.Div(id="schedule-next")),
        panel("Late orders", html.Div(id="schedule-late")),
    ]
    main = [
        html.Div(id="schedule-offer", role="status"),
        html.Div(id="schedule-empty", className="panel nothing-yet"),
        html.Section(shown, className="panel found"),
        html.Div(tables, className="found schedule-tables"),
    ]
    stores = [dcc.Store(id=f"schedule-{name}") for name in ("chosen", "view", "parts-shown", "gantt-shown")]
    return html.Div(
        [
            side,
            html.Div(main, className="cards"),
            html.Section(stored, className="panel found stored"),
            *stores,
        ],
        className="sheet schedule",
    )


def _review(twin: Twin, chosen: int | None) -> Review | None:
    schedules = twin.production.schedules
    with twin.jobs.lock:  # or it could be removed in between
        kept = [each.id for each in schedules.kept]
        return schedules.review(chosen if chosen and chosen in kept else kept[0]) if kept else None


def _nothing_yet(twin: Twin) -> list[Component]:
    advice: Any = "Choose a goal and press Search. It starts from the work as it stands now."
    if not twin.production.tables.shop.orders:
        advice = [
            "Enter machines, routings and orders on the ",
            dcc.Link("Tables page", "./production/tables"),
            ".",
        ]
    return [icon("calendar-range"), html.Strong("No schedule yet"), html.P(advice, className="hint")]


def _parts(twin: Twin, chosen: int | None) -> dict[str, Any]:
    schedules = twin.production.schedules
    if not (review := _review(twin, chosen)):
        return {"empty": _nothing_yet(twin)}
    stored, offered = review.stored, schedules.offer
    searched_s = 0 if stored.status == "optimal" else twin.jobs.get(stored.job).progress * stored.seconds
    about = f"The {stored.goal} of the best schedule as the search went on, and the bound"
    return {
        "offer": summary.offer(schedules.review(offered.id)) if offered else None,
        "heading": summary.heading(review),
        "remarks": summary.remarks(review),
        "figures": summary.tiles(stored),
        "progress": charts.chart("schedule-curve", summary.curve(stored, searched_s), about),
        "stored": lists.stored_rows(review.proposal.shop, schedules.kept, stored.id),
        "next": lists.next_work(review),
        "late": lists.late_orders(review),
    }


def add_callbacks(app: Dash, twin: Twin, site: SiteInfo) -> None:
    searching.add_callbacks(app, twin)
    _add_actions(app, twin)
    _add_gantt(app, twin)

    @app.callback(
        [Output(f"schedule-{name}", "children") for name in PARTS],
        Output("schedule-parts-shown", "data"),
        PULSE,
        CHOSEN,
        State("schedule-parts-shown", "data"),
    )
    def show_parts(_: Any, chosen: int | None, shown: dict[str, str] | None) -> list[Any]:
        parts = dict.fromkeys(PARTS) | _parts(twin, chosen)
        keys = {name: str(hash(repr(part))) for name, part in parts.items()}
        if keys == shown:
            raise PreventUpdate
        return [*(no_update if shown and shown[name] == keys[name] else parts[name] for name in PARTS), keys]


def _add_actions(app: Dash, twin: Twin) -> None:
    schedules = twin.production.schedules

    def clicks(*actions: str) -> list[Input]:
        return [row_clicks(f"schedule-{place}{action}") for place in ("", "offer-") for action in actions]

    @app.callback(Output("schedule-chosen", "data"), *clicks("show"), prevent_initial_call=True)
    def choose(*_: Any) -> int:
        return clicked_row()

    @app.callback(*clicks("adopt", "adopt-anyway"))
    def adopt(*_: Any) -> None:
        schedules.adopt(clicked_row(), anyway=clicked_button()["action"].endswith("anyway"))

    @app.callback(*clicks("remove"))
    def remove(*_: Any) -> None:
        schedules.remove(clicked_row())

    @app.callback(row_clicks("schedule-release"))
    def release(_: Any) -> None:
        clicked_row()
        schedules.release()


def _view(review: Review, kept: list[float] | None) -> View:
    whole = whole_view(review)
    return (within(whole, kept[0], kept[1] - kept[0]) if kept else None) or whole


def _add_gantt(app: Dash, twin: Twin) -> None:
    @app.callback(
        Output("schedule-view", "data"),
        Input("schedule-gantt", "relayoutData"),
        row_clicks("schedule-move"),
        State("schedule-chosen", "data"),
        State("schedule-view", "data"),
        prevent_initial_call=True,
    )
    def move(relayout: dict[str, Any] | None, _: Any, chosen: int | None, kept: list[float] | None) -> Any:
        if not (review := _review(twin, chosen)):
            raise PreventUpdate
        if ctx.triggered_id != "schedule-gantt":
            way, now_s = clicked_button()["row"], review.standing.now_s
            view = None if way == "all" else moved(_view(review, kept), whole_view(review), way, now_s)
        elif relayout and {"xaxis.range[0]", "xaxis.range[1]"} <= relayout.keys():
            view = dragged(review.proposal.shop, whole_view(review), relayout)
        elif relayout and relayout.keys() & {"xaxis.autorange", "xaxis.range"}:  # a double click
            view = None
        else:
            raise PreventUpdate
        return list(view) if view else None

    @app.callback(
        Output("schedule-gantt", "figure"),
        Output("schedule-legend", "children"),
        Output("schedule-rows", "style"),
        Output("schedule-gantt-shown", "data"),
        PULSE,
        CHOSEN,
        Input("schedule-view", "data"),
        Input("schedule-colours", "value"),
        State("schedule-gantt-shown", "data"),
    )
    def show_gantt(
        _: Any, chosen: int | None, kept: list[float] | None, colours: str, shown: str | None
    ) -> tuple[charts.Figure, list[Component], dict[str, int], str]:
        if not (review := _review(twin, chosen)):
            raise PreventUpdate
        view, standing = _view(review, kept), review.standing
        running = [(lot.at, lot.order, lot.step) for lot in standing.lots if lot.left_s is not None]
        moment = standing.now_s // max(LEAST_REDRAW_S, view.length_s / NOW_STEPS)
        live = len(review.ahead.operations), running, list(standing.down_until_s), moment
        content = review.stored.id, review.stored.curve[-1], view, colours, live
        key = if_changed(content, None if ctx.triggered_id == "schedule-view" else shown)
        figure = gantt(review, view, colours == "By product")
        return figure, legend(figure), {"--rows": len(review.proposal.shop.machines)}, key
