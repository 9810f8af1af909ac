"""The panel with the open scenario's result, or with several side by side."""

from collections.abc import Sequence
from typing import Any

import dash_bootstrap_components as dbc
from dash import Dash, Input, Output, State, dcc, html
from dash.development.base_component import Component

from layouts import charts
from layouts.parts import (
    PULSE,
    aria,
    clicked_button,
    for_operators,
    icon,
    if_changed,
    notice,
    row_clicks,
    tabs,
)
from layouts.production.times import clock_words
from layouts.production.what_ifs import measures
from layouts.production.what_ifs.draft import COMPARE_TAB, OPEN, TAB, TABS
from layouts.production.what_ifs.time_use import time_use_table
from layouts.uploads import add_cancel_callback, job_row
from twin.production.shop import Shop
from twin.production.what_if.results import WhatIf
from twin.production.what_if.shelf import MOST_TOGETHER, WHAT_IF_JOB, StoredWhatIf, WhatIfs, ran_together
from twin.twin import Twin

CHOSEN = Input("what-if-chosen", "value")
KEY = "± and whiskers are 95% confidence intervals, for chance and not for errors in the tables."


def layout() -> Component:
    chosen = dbc.Checklist([], [], id="what-if-chosen", className="chips", inputClassName="btn-check")
    return html.Section(
        [
            tabs("what-if-tab", TABS),
            html.Div(
                chosen, id="what-if-choice", role="group", hidden=True, **aria(label="Scenarios to compare")
            ),
            html.Div(id="what-if-progress", role="status"),
            html.Div(id="what-if-result"),
            dcc.Store(id="what-if-progress-shown"),
            dcc.Store(id="what-if-result-shown"),
        ],
        className="panel what-if-results",
        **aria(label="Results"),
    )


def one_result(stored: StoredWhatIf, shop: Shop) -> list[Component]:
    heading = _heading(stored.name, "Run again from now", [stored])
    if not stored.result:
        return [heading]
    result = stored.result
    if not result.changes:
        return [heading, *_figures(result, {}, shop)]
    changes = html.P("; ".join(result.words), className="hint")
    return [
        heading,
        changes,
        measures.findings(result.comparison),
        *_figures(result, {"Changed": result}, shop),
    ]


def side_by_side(chosen: Sequence[StoredWhatIf], shop: Shop) -> list[Component]:
    if not 2 <= len(chosen) <= MOST_TOGETHER:
        return [_nothing_yet("layout-three-columns", f"Choose 2 to {MOST_TOGETHER} saved scenarios.")]
    results = {each.name: each.result for each in chosen if each.result}
    if ran_together(chosen):
        lines = [
            html.Li([html.Strong(f"{name}: "), "; ".join(result.words) or "No changes"])
            for name, result in results.items()
        ]
        heading = _heading(f"{len(chosen)} scenarios from one start", "Run again from now", chosen)
        first = next(iter(results.values()))
        return [heading, html.Ul(lines, className="what-if-list"), *_figures(first, results, shop)]
    why = (
        "These were not run together. The shop has moved on between them, "
        "so a gap in their figures need not come from their changes."
    )
    starts = [
        html.Li([html.Strong(f"{each.name}: "), _setting(each.result, shop) if each.result else "No result."])
        for each in chosen
    ]
    heading = _heading("Not comparable yet", "Run them together from now", chosen, "primary")
    return [heading, notice(why), html.Ul(starts, className="what-if-list")]


def _heading(title: str, again: str, chosen: Sequence[StoredWhatIf], style: str = "quiet") -> Component:
    identity = {"action": "what-if-again", "row": " ".join(str(each.id) for each in chosen)}
    button = html.Button([icon("arrow-repeat"), again], id=identity, className=f"btn btn-sm btn-{style}")
    return html.Div(
        [html.H2(title), html.Span("Simulated", className="chip"), for_operators(button)], className="heading"
    )


def _figures(baseline: WhatIf, results: dict[str, WhatIf], shop: Shop) -> list[Component]:
    named = {name: result.comparison for name, result in results.items()}
    figures, key = [measures.table(baseline.comparison, named)], f"{_setting(baseline, shop)} {KEY}"
    if named:
        label = "Each figure's difference from the baseline, as in the table"
        figures.append(charts.chart("what-if-differences", measures.difference_figure(named), label))
        key += " A hollow dot is within the noise."
    uses = [
        ("Baseline", baseline.comparison.baseline),
        *((name, each.changed) for name, each in named.items()),
    ]
    return [
        html.Div(figures, className="what-if-figures"),
        html.P(key, className="hint"),
        *time_use_table(uses),
    ]


def _setting(result: WhatIf, shop: Shop) -> str:
    days = "1 day" if result.trial.days == 1 else f"{result.trial.days:g} days"
    start = clock_words(shop, result.start_s)
    return f"{result.trial.runs} runs of up to {days}, from the shop as it stood on {start}."


def _nothing_yet(picture: str, words: Any) -> Component:
    return html.Div([icon(picture), html.P(words, className="hint")], className="nothing-yet")


def _first_step(shop: Shop, open_id: int | None) -> Component:
    if open_id:
        return _nothing_yet("trash3", "That scenario has been removed.")
    if not shop.orders:
        link = dcc.Link("Tables page", href="./production/tables")
        return _nothing_yet(
            "table", ["A what-if needs machines, products and orders. Enter them on the ", link, "."]
        )
    return _nothing_yet(
        "signpost-split",
        "Gather changes and press Run. The shop is simulated from now, with and without them.",
    )


def _in_view(what_ifs: WhatIfs, tab: str, open_id: int | None, chosen: list[int]) -> list[StoredWhatIf]:
    ids = chosen if tab == COMPARE_TAB else [open_id]
    return [each for each in reversed(what_ifs.stored.values()) if each.id in ids]


def add_callbacks(app: Dash, twin: Twin) -> None:
    what_ifs = twin.production.what_ifs
    add_cancel_callback(app, twin, WHAT_IF_JOB)

    @app.callback(
        Output("what-if-result", "children"),
        Output("what-if-choice", "hidden"),
        Output("what-if-result-shown", "data"),
        *(PULSE, TAB, OPEN, CHOSEN),
        State("what-if-result-shown", "data"),
    )
    def show_result(_: Any, tab: str, open_id: int | None, chosen: list[int], shown: str | None) -> Any:
        in_view, shop = _in_view(what_ifs, tab, open_id, chosen), twin.production.tables.shop
        versions = [(each.id, each.name, each.result_job_id) for each in in_view]
        key = if_changed((tab, open_id, versions, bool(shop.orders), shop.time_zone), shown)
        if tab == COMPARE_TAB:
            return side_by_side(in_view, shop), False, key
        return one_result(in_view[0], shop) if in_view else _first_step(shop, open_id), True, key

    @app.callback(
        Output("what-if-progress", "children"),
        Output("what-if-progress-shown", "data"),
        *(PULSE, TAB, OPEN, CHOSEN),
        State("what-if-progress-shown", "data"),
    )
    def show_progress(_: Any, tab: str, open_id: int | None, chosen: list[int], shown: str | None) -> Any:
        in_view = _in_view(what_ifs, tab, open_id, chosen)
        jobs = {job.id: job for job in map(what_ifs.pending, in_view) if job}
        return [job_row(job) for job in jobs.values()], if_changed(jobs, shown)

    @app.callback(row_clicks("what-if-again"))
    def run_again(_: Any) -> None:
        what_ifs.run_again([int(each) for each in clicked_button()["row"].split()])
