"""The KPIs page: a period's figures, for the shop, each machine and each shift."""

from typing import Any
from urllib.parse import parse_qsl, urlencode

import dash_bootstrap_components as dbc
from dash import Dash, Input, Output, State, dcc, html, set_props
from dash.development.base_component import Component
from dash.exceptions import PreventUpdate

from layouts.parts import PULSE, clicked_button, field, icon, in_name_order, row_clicks, switch
from layouts.production.kpis import panels
from layouts.production.kpis.headline import flags, headline
from layouts.production.kpis.tables import machine_table, shift_table
from layouts.production.times import clock_words, typed_moment_s, wall_time
from layouts.site import SiteInfo
from twin.errors import InputError
from twin.production.kpis.periods import PERIOD_NAMES, Asked, asked_for
from twin.production.kpis.reports import Edition
from twin.production.kpis.results import Report
from twin.production.production import Production
from twin.production.shop import Shop
from twin.twin import Twin

PERIODS = {name: name.replace("-", " ").capitalize() for name in PERIOD_NAMES}
BY_MACHINE, BY_SHIFT, SHIFTS_OF = "machines", "shifts", "shifts of "
_SIMULATED = "The demo's machines are simulated, so their figures say nothing about a real shop."


def address_of(asked: Asked) -> str:
    """The query that names a period, to this page and to the API."""
    pairs = {"period": asked} if isinstance(asked, str) else {"since": asked[0], "until": asked[1]}
    return f"?{urlencode(pairs)}"


def layout(twin: Twin, site: SiteInfo) -> Component:
    ends = [
        field(label, dbc.Input(id=f"kpi-{end}", type="datetime-local"))
        for end, label in (("since", "From"), ("until", "To"))
    ]
    show = html.Button("Show", id="kpi-show", className="btn btn-quiet")
    download = html.A([icon("download"), "CSV"], id="kpi-csv", className="btn btn-quiet")
    dates = [*ends, show, html.Div(download, id="kpi-download", hidden=True)]
    simulated = html.Span("Simulated", className="chip", title=_SIMULATED) if site.simulated else None
    title = html.Div([html.H2(id="kpi-title"), simulated, html.P(id="kpi-span", className="hint")])
    bar = html.Section(
        [title, html.Div(id="kpi-periods"), html.Div(dates, className="kpi-dates")],
        className="panel kpi-bar",
    )
    rows = dbc.Select(id="kpi-rows", value=BY_MACHINE, options=_row_choices([]), class_name="w-auto")
    table = html.Section(
        [html.Div([html.H2("Figures"), field("Rows", rows)], className="heading"), html.Div(id="kpi-table")],
        className="panel",
        id="kpi-figures",
        hidden=True,
    )
    report = [html.Div(id=f"kpi-{part}") for part in ("headline", "flags", "charts")]
    stores = [dcc.Store(id=f"kpi-{name}") for name in ("asked", "shown")]
    return html.Div([bar, *report, table, *stores], className="sheet kpi-sheet")


def add_callbacks(app: Dash, twin: Twin, site: SiteInfo) -> None:
    _add_choosing(app, twin.production)
    _add_showing(app, twin.production)


def _add_choosing(app: Dash, production: Production) -> None:
    @app.callback(Output("kpi-asked", "data"), Input("kpi-title", "id"), State("address", "search"))
    def open_period(_: str, search: str | None) -> str:
        try:
            return address_of(_asked(search or "", production))
        except InputError as error:  # a mistyped link still opens the page
            set_props("problem", {"children": str(error), "is_open": True})
            return address_of(production.reports.opening())

    @app.callback(row_clicks("kpi-period"))
    def choose_period(_: Any) -> None:
        set_props("kpi-asked", {"data": address_of(clicked_button()["row"])})

    @app.callback(
        Input("kpi-show", "n_clicks"),
        Input("kpi-since", "n_submit"),
        Input("kpi-until", "n_submit"),
        State("kpi-since", "value"),
        State("kpi-until", "value"),
        prevent_initial_call=True,
    )
    def choose_dates(*values: Any) -> None:
        since_s, until_s = (typed_moment_s(production.tables.shop, text) for text in values[-2:])
        set_props("kpi-asked", {"data": address_of(_asked(address_of((since_s, until_s)), production))})


def _add_showing(app: Dash, production: Production) -> None:
    @app.callback(Output("kpi-shown", "data"), Input("kpi-asked", "data"), PULSE, State("kpi-shown", "data"))
    def show_report(address: str | None, _: Any, shown: list[Any] | None) -> list[Any]:
        if not address:
            raise PreventUpdate
        asked, shop = _asked(address, production), production.tables.shop
        is_new = not shown or shown[0] != address
        edition, problem = _edition(production, asked, may_lag=not is_new)
        if shown == [address, edition.number]:
            raise PreventUpdate
        changes = _report_parts(edition, shop, problem or _why_empty(asked, edition, production))
        if is_new:
            changes |= _choice_parts(asked, edition, shop)
        for part, properties in changes.items():
            set_props(part, properties)
        return [address, edition.number]

    @app.callback(Output("kpi-table", "children"), Input("kpi-shown", "data"), Input("kpi-rows", "value"))
    def show_table(shown: list[Any] | None, rows: str) -> list[Component]:
        report = shown and _edition(production, _asked(shown[0], production), may_lag=True)[0].report
        if not report:
            return []
        shop = production.tables.shop
        if rows == BY_MACHINE:
            return machine_table(report, _machines(report, shop))
        machine = rows.removeprefix(SHIFTS_OF) if rows != BY_SHIFT else None
        if machine and machine not in report.whole.machines:
            return [html.P(f"{machine} has no events in this period.", className="hint")]
        return shift_table(report, shop, machine)


def _asked(address: str, production: Production) -> Asked:
    query = dict(parse_qsl(address.removeprefix("?")))
    period, since, until = (query.get(key) for key in ("period", "since", "until"))
    return asked_for(period, since, until, production.tables.shop.time_zone) or production.reports.opening()


def _edition(production: Production, asked: Asked, may_lag: bool) -> tuple[Edition, str | None]:
    """A period that is refused says so on the page, and not anew with each pulse."""
    try:
        return production.reports.of(asked, may_lag), None
    except InputError as error:
        return Edition(0, None, None), str(error).replace("Set the options since and until", "Choose dates")


def _choice_parts(asked: Asked, edition: Edition, shop: Shop) -> dict[str, dict[str, Any]]:
    """Set only as the period is chosen, so that an update never takes the focus or what is being typed."""
    parts: dict[str, dict[str, Any]] = {
        "kpi-periods": {"children": switch("kpi-period", "Period", PERIODS, asked, changes=False)},
        "kpi-title": {"children": PERIODS[asked] if isinstance(asked, str) else "Chosen dates"},
    }
    for end, time_s in zip(("since", "until"), edition.span_s or (), strict=False):
        parts[f"kpi-{end}"] = {"value": wall_time(shop, time_s)[: -len(":00")]}
    return parts | {"kpi-csv": {"href": f"./api/v1/kpis.csv{address_of(asked)}"}}


def _report_parts(edition: Edition, shop: Shop, why_empty: Any) -> dict[str, dict[str, Any]]:
    report = edition.report
    span = " to ".join(clock_words(shop, each, with_year=True) for each in edition.span_s or ())
    parts: dict[str, dict[str, Any]] = {
        "kpi-span": {"children": span and f"{span}, {shop.time_zone}"},
        "kpi-download": {"hidden": not report},
        "kpi-figures": {"hidden": not report},
    }
    if not report:
        empty = html.Div([icon("bar-chart-line"), html.P(why_empty)], className="panel nothing-yet")
        contents = {"kpi-headline": None, "kpi-flags": empty, "kpi-charts": None}
        return parts | {part: {"children": content} for part, content in contents.items()}
    machines = _machines(report, shop)
    plots = [
        panels.timeline_panel(report, shop, machines),
        *(each(report) for each in (panels.losses_panel, panels.bottleneck_panel, panels.flow_panel)),
    ]
    return parts | {
        "kpi-headline": {"children": headline(report.whole)},
        "kpi-flags": {"children": flags(report)},
        "kpi-charts": {"children": plots},
        "kpi-rows": {"options": _row_choices(machines)},
    }


def _why_empty(asked: Asked, edition: Edition, production: Production) -> Any:
    if edition.report:
        return None
    if not production.archive.span_s():
        upload, connect = dcc.Link("Upload a log", "./production/logs"), dcc.Link("connect one", "./devices")
        return ["No machine has reported yet. ", upload, ", or ", connect, "."]
    if asked == "this-shift" and not edition.span_s:
        return "No shift is running. Choose the last one, or another period."
    return "No machine reported in this period. Choose another, or Everything."


def _machines(report: Report, shop: Shop) -> list[str]:
    """The shop's in its order, and then the others. Those of which nothing is known come last."""
    names = report.whole.machines
    others = sorted((name for name in names if name not in shop.machine_named), key=in_name_order)
    ordered = [*(name for name in shop.machine_named if name in names), *others]
    return sorted(ordered, key=lambda name: set(report.timelines[name].states) == {"unknown"})


def _row_choices(machines: list[str]) -> list[dict[str, str]]:
    choices = {BY_MACHINE: "Each machine", BY_SHIFT: "Each shift"}
    choices |= {SHIFTS_OF + name: f"The shifts of {name}" for name in machines}
    return [{"value": value, "label": label} for value, label in choices.items()]
