"""The Surveys page: upload fingerprints, and choose which model is live."""

from datetime import UTC, datetime
from typing import Any

import dash_bootstrap_components as dbc
from dash import Dash, Output, State, dcc, html
from dash.development.base_component import Component

from layouts.parts import (
    PULSE,
    asking_button,
    clicked_row,
    field,
    figure,
    icon,
    if_changed,
    notice,
    option_fields,
    panel,
    row_button,
    row_clicks,
)
from layouts.site import SiteInfo
from layouts.uploads import add_job_callbacks, job_list, upload_zone
from twin.radio.reading.options import SurveyOptions
from twin.radio.recipe import MODEL_TITLES, Recipe
from twin.radio.shelf import ModelState, StoredModel
from twin.twin import Twin

SAMPLE_PATH = "/simulated-survey.csv"
HELD_OUT = "on surveyed places that were held out of training whole."
PREDICTED = "that is estimated for a survey predicted from the plan."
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
    options = [*option_fields(Recipe), *option_fields(SurveyOptions)]
    modes = [
        {"label": "Replaces the live survey", "value": "replace"},
        {"label": "Adds to it", "value": "add"},
    ]
    mode = field("The file", dbc.Select(name="mode", options=modes, value="replace"))
    sample = html.A(
        [icon("download"), "Download a simulated sample"], href=f".{SAMPLE_PATH}", className="btn btn-quiet"
    )
    upload = panel(
        "Retrain" if twin.snapshot.model else "Train",
        html.P(
            "A survey is a table of signal strengths measured at known x and y. A new one goes live by "
            "itself if it is no worse than the present one and fits the plan. Otherwise you are asked.",
            className="hint",
        ),
        upload_zone("survey", "a CSV, an xlsx, or a zip of raw scans", options, mode),
        job_list("survey"),
        sample if site.sample_survey else None,
    )
    return html.Div(
        [upload, html.Div(id="model-cards", className="cards"), dcc.Store(id="model-cards-shown")],
        className="sheet",
    )


def _no_model() -> Component:
    predict = dcc.Link("predict one from your access points", href="./radio#Place")
    record = dcc.Link("survey on the map", href="./radio#Survey")
    return notice(["There is no model yet. Upload a survey to make one, ", predict, ", or ", record, "."])


def scores(model: StoredModel, live: StoredModel | None) -> list[Component]:
    expected = model.expected
    hits = f"{100 * expected.level_hit_rate:.1f}"
    if model.names_places:
        return [figure("Right place", hits, "%", "On blocks of time that were held out of training whole.")]
    how = PREDICTED if model.predicted else HELD_OUT
    tiles = [figure("Expected error", f"{expected.mean_m:.2f}", "m", f"The mean error {how}")]
    if live and live.id != model.id and not live.names_places:
        tiles.append(figure("Live model's", f"{live.expected.mean_m:.2f}", "m", "Its expected error."))
    tiles.append(
        figure("9 in 10 within", f"{expected.p90_m:.2f}", "m", f"The 90th percentile of the error {how}")
    )
    if model.report.floors > 1:
        tiles.append(figure("Right floor", hits, "%", f"How often building and floor were right {how}"))
    return tiles


def model_card(model: StoredModel, live: StoredModel | None) -> Component:
    trained = datetime.fromtimestamp(model.created_s, UTC).strftime("%Y-%m-%d %H:%M UTC")
    waiting = model.state == ModelState.WAITING
    parts = [
        html.Div(
            [html.H2(model.survey_name), html.Span(TITLES[model.state], className="chip")],
            className="heading",
        ),
        html.Div(scores(model, live), className="figures"),
        *(notice(concern, "warning") for concern in model.concerns if waiting),
        html.P(
            f"{model.report.summary}. {MODEL_TITLES[model.recipe.model]}, trained {trained}.",
            className="hint",
        ),
    ]
    if model.report.notes:
        notes = html.Ul([html.Li(note) for note in model.report.notes])
        parts.append(html.Details([html.Summary("How the file was read"), notes]))
    if model.state != ModelState.LIVE:
        use = USE_WORDS[model.state]
        delete = asking_button(
            "Delete", "delete-model", model.id, f"Delete {model.survey_name} and its model from this site?"
        )
        buttons = [
            row_button(
                use,
                "use-model",
                model.id,
                f"{use}: {model.survey_name}",
                primary=waiting and not model.is_off_the_plan,
            ),
            delete,
        ]
        if waiting and model.is_off_the_plan:
            buttons.insert(
                0, dcc.Link("Align it to the plan", href="./align", className="btn btn-sm btn-primary")
            )
        parts.append(html.Div(buttons, className="buttons"))
    return html.Article(parts, className=f"panel model {model.state}")


def add_callbacks(app: Dash, twin: Twin, site: SiteInfo) -> None:
    add_job_callbacks(app, twin, "survey")

    @app.callback(
        Output("model-cards", "children"),
        Output("model-cards-shown", "data"),
        PULSE,
        State("model-cards-shown", "data"),
    )
    def show_models(_: Any, shown: str | None) -> tuple[list[Component], str]:
        models = sorted(twin.models.records.latest(), key=lambda model: list(TITLES).index(model.state))
        live = next((model for model in models if model.state == ModelState.LIVE), None)
        cards = [model_card(model, live) for model in models]
        return cards or [_no_model()], if_changed(models, shown)

    @app.callback(row_clicks("use-model"))
    def use_model(_: Any) -> None:
        twin.training.use(clicked_row())

    @app.callback(row_clicks("delete-model", "submit_n_clicks"))
    def delete_model(_: Any) -> None:
        twin.models.remove(clicked_row())
