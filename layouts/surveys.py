"""The Surveys page: upload fingerprints, and choose which model is live."""

from datetime import UTC, datetime
from typing import Any

import dash_bootstrap_components as dbc
from dash import Dash, Output, State, dcc, html
from dash.development.base_component import Component

from layouts.parts import (
    PULSE,
    clicked_row,
    field,
    figure,
    icon,
    if_changed,
    notice,
    panel,
    row_button,
    row_clicks,
)
from layouts.site import SiteInfo
from layouts.uploads import add_job_callbacks, job_list, upload_zone
from twin.radio.reading.options import SurveyOptions
from twin.radio.shelf import ModelState, StoredModel
from twin.twin import Twin

SAMPLE_PATH = "/simulated-survey.csv"
HELD_OUT = "on surveyed places that were held out of training whole."
TITLES = {
    ModelState.WAITING: "Needs your decision",
    ModelState.LIVE: "Live",
    ModelState.PREVIOUS: "Previous",
    ModelState.EARLIER: "Earlier",
}
USE_WORDS = {
    ModelState.WAITING: "Use it anyway",
    ModelState.PREVIOUS: "Go back to this",
    ModelState.EARLIER: "Use this",
}


def layout(twin: Twin, site: SiteInfo) -> Component:
    options = [
        field(name.replace("_", " ").capitalize(), html.Div(dbc.Input(name=name), title=option.description))
        for name, option in SurveyOptions.model_fields.items()
    ]
    sample = html.A(
        [icon("download"), "Download a simulated sample"], href=SAMPLE_PATH, className="btn btn-quiet"
    )
    upload = panel(
        "Retrain",
        html.P(
            "A survey is a table of signal strengths measured at known x and y. A new one goes live by "
            "itself if it is no worse than the present one and fits the plan. Otherwise you are asked.",
            className="hint",
        ),
        upload_zone("survey", "a CSV, gzipped CSV or xlsx file", options),
        job_list("survey"),
        sample if site.sample_survey else None,
    )
    return html.Div(
        [upload, html.Div(id="models", className="cards"), dcc.Store(id="models-shown")], className="sheet"
    )


def model_card(model: StoredModel, live: StoredModel | None) -> Component:
    expected = model.expected
    figures = [
        figure("Expected error", f"{expected.mean_m:.2f}", "m", f"The mean error {HELD_OUT}"),
        figure(
            "9 in 10 within", f"{expected.p90_m:.2f}", "m", f"The 90th percentile of the error {HELD_OUT}"
        ),
    ]
    if model.report.floors > 1:
        hits = f"{100 * expected.level_hit_rate:.1f}"
        figures.append(
            figure("Right floor", hits, "%", f"How often building and floor were right {HELD_OUT}")
        )
    if live and live.id != model.id:
        figures.insert(1, figure("Live model's", f"{live.expected.mean_m:.2f}", "m", "Its expected error."))
    trained = datetime.fromtimestamp(model.created_s, UTC).strftime("%Y-%m-%d %H:%M UTC")
    waiting = model.state == ModelState.WAITING
    parts = [
        html.Div(
            [html.H2(model.survey_name), html.Span(TITLES[model.state], className="chip")],
            className="heading",
        ),
        html.Div(figures, className="figures"),
        *(notice(concern, "warning") for concern in model.concerns if waiting),
        html.P(f"{model.report.summary}. Trained {trained}.", className="hint"),
    ]
    if model.report.notes:
        notes = html.Ul([html.Li(note) for note in model.report.notes])
        parts.append(html.Details([html.Summary("How the file was read"), notes]))
    if model.state != ModelState.LIVE:
        use = USE_WORDS[model.state]
        delete = dcc.ConfirmDialogProvider(
            html.Button("Delete", className="btn btn-sm btn-quiet"),
            id={"action": "delete-model", "row": model.id},
            message=f"Delete {model.survey_name} and its model from this site?",
        )
        buttons = [
            row_button(use, "use-model", model.id, f"{use}: {model.survey_name}", primary=waiting),
            delete,
        ]
        parts.append(html.Div(buttons, className="buttons"))
    return html.Article(parts, className=f"panel model {model.state}")


def add_callbacks(app: Dash, twin: Twin, site: SiteInfo) -> None:
    add_job_callbacks(app, twin, "survey")

    @app.callback(
        Output("models", "children"), Output("models-shown", "data"), PULSE, State("models-shown", "data")
    )
    def show_models(_: Any, shown: str | None) -> tuple[list[Component], str]:
        models = sorted(twin.models.records.latest(), key=lambda model: list(TITLES).index(model.state))
        live = next((model for model in models if model.state == ModelState.LIVE), None)
        cards = [model_card(model, live) for model in models]
        return cards or [notice("There is no model yet. Upload a survey to make one.")], if_changed(
            models, shown
        )

    @app.callback(row_clicks("use-model"))
    def use_model(_: Any) -> None:
        twin.use_model(clicked_row())

    @app.callback(row_clicks("delete-model", "submit_n_clicks"))
    def delete_model(_: Any) -> None:
        twin.delete_model(clicked_row())
