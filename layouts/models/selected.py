"""The selected model: its main figures, its plots, and the button that makes it live."""

from typing import Any

import dash_bootstrap_components as dbc
from dash import Dash, Input, Output, State, dcc, html
from dash.development.base_component import Component
from dash.exceptions import PreventUpdate

from layouts.charts import Figure, chart
from layouts.models import maps, plots
from layouts.models.leaderboard import CHOSEN, View, simulated_chip, view_of
from layouts.models.tables import device_table
from layouts.parts import PULSE, aria, clicked_row, figure, if_changed, panel, row_button, row_clicks
from layouts.site import SiteInfo
from layouts.uploads import job_row
from twin.jobs.jobs import Job
from twin.radio.comparing.labels import level_words
from twin.radio.comparing.report import columns, title_of
from twin.radio.comparing.request import SPLIT_TITLES
from twin.radio.comparing.results import Details, Located, Result, Setup
from twin.radio.recipe import MODEL_TITLES
from twin.radio.retraining import KIND as TRAINING
from twin.twin import Twin

TILES = {
    "mean_error_m": "Mean error",
    "p95_error_m": "95% within",
    "error_gap_m": "Training gap",
    "floor_hit_rate": "Right floor",
    "accuracy": "Accuracy",
    "kappa": "Kappa",
    "no_fix_rate": "No fix",
    "fit_s": "Fit",
}


def layout() -> Component:
    stores = [dcc.Store(id=name) for name in ("model-summary-shown", "model-plots-shown", "asked-job")]
    return html.Div([html.Div(id="model-summary"), html.Div(id="model-plots"), *stores], className="cards")


def summary(view: View, result: Result, training: list[Job], site: SiteInfo) -> Component:
    title = title_of(result.model, view.setup)
    action: Component | None = None
    if result.model == view.live:
        action = html.Span("Live", className="chip live")
    elif view.of_live_survey and all(job.ended for job in training):
        row = list(MODEL_TITLES).index(result.model)
        action = row_button("Make it live", "make-live", row, f"Make it live: {title}", primary=True)
    split = html.Span(SPLIT_TITLES[view.split] + ", optimistic" * view.split.optimistic, className="chip")
    tiles = [
        figure(TILES[column.key], column.text(result.measures), column.unit, column.how)
        for column in columns(view.setup)
        if column.key in TILES and result.measures
    ]
    heading = html.Div([html.H2(title), split, simulated_chip(site), action], className="heading")
    return html.Section(
        [heading, html.Div(tiles, className="figures"), *map(job_row, training)], className="panel"
    )


def plot_panels(setup: Setup, result: Result, details: dict[str, Details], site: SiteInfo) -> Component:
    """`details` has the selected model's, and those of the others to draw beside it."""
    own = details[result.model]
    panels = _map_panels(setup, own.located) if own.located else []
    if own.located:
        curves = {title_of(model, setup): each.error_cdf for model, each in details.items()}
        panels += [
            _plot(
                "error-cdf",
                "Error distribution",
                "The share of scans within each distance.",
                plots.error_cdf(curves),
            ),
            _plot(
                "against-time",
                "x and y against time",
                "Single fixes, with no tracking.",
                plots.against_time(own.located),
            ),
        ]
    confusion = plots.confusion_matrix(own.confusion)
    panels.append(_plot("confusion", "Confusion matrix", f"Scans, by {setup.labels}.", confusion))
    if len(result.sizes) > 1:
        hint = "If the tested line still improves at its end, a larger survey would help."
        panels.append(
            _plot("by-size", "Learning curve", hint, plots.by_survey_size(result.sizes, setup.names_places))
        )
    if own.losses:
        hint = "If the two lines part, the network is learning its scans by heart."
        panels.append(_plot("by-epoch", "Learning curve, by epoch", hint, plots.by_epoch(own.losses)))
    if own.devices:
        panels.append(html.Div(panel("Each device", device_table(setup, own.devices)), className="wide"))
    return html.Div(panels, className="plots simulated" if site.simulated else "plots")


def _plot(plot_id: str, title: str, hint: str, drawn: Figure) -> Component:
    return panel(title, html.P(hint, className="hint"), chart(plot_id, drawn, f"{title}. {hint}"))


def _map_panels(setup: Setup, located: Located) -> list[Component]:
    """Their figures follow in `show_maps`, once the floor is known."""
    levels = sorted(set(located.level))
    floor = dbc.Select(
        [{"label": level_words(setup.levels[level]), "value": str(level)} for level in levels],
        str(max(levels, key=located.level.count)),
        id="mapped-level",
        size="sm",
    )
    chooser = html.Label([html.Span("Floor", className="visually-hidden"), floor], hidden=len(levels) == 1)

    def map_panel(map_id: str, title: str, hint: str, *controls: Component) -> Component:
        heading = html.Div([html.H2(title), *controls], className="heading")
        drawn = html.Div(chart(map_id, maps.blank(), f"{title}. {hint}"), className="plan")
        return html.Section(
            [heading, html.P(hint, className="hint"), drawn], className="panel", **aria(label=title)
        )

    return [
        map_panel("error-map", "Error map", "The larger the mark, the larger the mean error there.", chooser),
        map_panel(
            "true-and-fix", "Predicted against true", "A line joins each fix to where the scan was taken."
        ),
    ]


def add_callbacks(app: Dash, twin: Twin, site: SiteInfo) -> None:
    _add_plot_callbacks(app, twin, site)

    @app.callback(
        Output("model-summary", "children"),
        Output("model-summary-shown", "data"),
        PULSE,
        *CHOSEN,
        State("model-summary-shown", "data"),
        State("asked-job", "data"),
    )
    def show_summary(
        _: Any, split: str | None, picked: str | None, shown: str | None, asked: int | None
    ) -> Any:
        view = view_of(twin, split, picked)
        if view is None or view.selected is None:
            return None, if_changed(None, shown)
        jobs = [job for job in twin.jobs.recent(TRAINING) if not job.ended or job.id == asked]
        key = if_changed((view.setup, view.selected, view.live, view.of_live_survey, jobs), shown)
        return summary(view, view.selected, jobs, site), key

    @app.callback(Output("asked-job", "data"), row_clicks("make-live"), prevent_initial_call=True)
    def make_live(_: Any) -> int:
        model, comparison = list(MODEL_TITLES)[clicked_row()], twin.comparisons.last()
        if comparison is None:
            raise PreventUpdate
        return twin.training.retrain(comparison.setup.request.recipe_of(model)).id


def _add_plot_callbacks(app: Dash, twin: Twin, site: SiteInfo) -> None:
    @app.callback(
        Output("model-plots", "children"),
        Output("model-plots-shown", "data"),
        PULSE,
        *CHOSEN,
        State("model-plots-shown", "data"),
    )
    def show_plots(_: Any, split: str | None, picked: str | None, shown: str | None) -> Any:
        view = view_of(twin, split, picked)
        if view is None or view.selected is None:
            return None, if_changed(None, shown)
        scored = [result.model for result in view.ranking if result.measures]
        beside = [model for model in scored if model in (*scored[:2], view.live)]
        key = if_changed((view.setup, view.selected, beside), shown)
        details = {
            model: twin.comparisons.details(model, view.split) for model in (view.selected.model, *beside)
        }
        return plot_panels(view.setup, view.selected, details, site), key

    @app.callback(
        Output("error-map", "figure"),
        Output("true-and-fix", "figure"),
        Input("mapped-level", "value"),
        State("shown-split", "value"),
        State("picked-model", "data"),
    )
    def show_maps(level: str, split: str | None, picked: str | None) -> tuple[Figure, Figure]:
        view = view_of(twin, split, picked)
        located = view and view.selected and twin.comparisons.details(view.selected.model, view.split).located
        if not (view and located and int(level) in located.level):
            raise PreventUpdate
        floor = twin.snapshot.floors.at(view.setup.levels[int(level)].floor)
        scans = maps.Scans.on_level(located, int(level))
        plan = floor.plan if floor else None
        return maps.error_map(scans, plan), maps.true_and_fix(scans, plan)
