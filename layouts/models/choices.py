"""The form that starts a comparison."""

from typing import Any

import dash_bootstrap_components as dbc
from dash import ALL, Dash, Input, Output, State, ctx, dcc, html
from dash.development.base_component import Component

from layouts.parts import (
    PULSE,
    clicked_row,
    field,
    for_operators,
    icon,
    if_changed,
    option_fields,
    panel,
    row_button,
    row_clicks,
)
from layouts.uploads import add_job_callbacks, job_list, upload_zone
from twin.messages import parse
from twin.radio.comparing.request import RANDOM_SPLITS, SPLIT_TITLES, ComparisonRequest
from twin.radio.comparing.shelf import KIND, StoredTest
from twin.radio.reading.options import SurveyOptions
from twin.radio.recipe import MODEL_TITLES, Recipe
from twin.radio.shelf import StoredModel
from twin.twin import Twin

OPTION = "comparison-option"
LABELS = {"": "Automatic", "floors": "Floors", "zones": "Zones", "places": "Nearest place"}


def layout(twin: Twin) -> Component:
    """The form starts as the last comparison left it, or else with the live model's options."""
    last, live = twin.comparisons.last(), twin.models.live_record()
    request = last.setup.request if last else ComparisonRequest(recipe=live.recipe if live else Recipe())
    labels = dbc.Select(LABELS, request.labels or "", id="comparison-labels", placeholder=LABELS[""])
    more = [
        _number("Folds", "comparison-folds", request.folds, "How many parts the survey is cut into."),
        field("Count labels as", html.Div(labels, title="What accuracy, F1 and kappa are counted over.")),
        *_recipe_fields(request.recipe),
    ]
    test_zone = upload_zone(
        "test-file", "scans at known places", option_fields(SurveyOptions), title="Upload a test file"
    )
    all_or_none = [html.Button("All", id="all-models"), html.Button("None", id="no-models")]
    limit = "A model that needs longer for one split is stopped, and the others go on."
    return panel(
        "Compare models",
        html.Div(id="comparison-inputs"),
        for_operators(html.Button([icon("play-fill"), "Compare"], id="compare", className="btn btn-primary")),
        job_list(KIND),
        _chips(["Models", *all_or_none], "comparison-models", MODEL_TITLES, request.models),
        _chips(
            "Random splits too (optimistic)",
            "comparison-splits",
            {split.value: SPLIT_TITLES[split].removeprefix("Random ") for split in RANDOM_SPLITS},
            request.splits,
        ),
        _number("Time limit for each model (s)", "comparison-seconds", request.seconds, limit),
        html.Details([html.Summary("Test on another file"), test_zone]),
        html.Details([html.Summary("Filters and tuning"), html.Div(more, className="fields")]),
        dcc.Store(id="comparison-inputs-shown"),
    )


def _recipe_fields(recipe: Recipe) -> list[Component]:
    fields = option_fields(Recipe, OPTION, skip=["model"])
    for name, value in recipe.model_dump(exclude={"model"}, exclude_defaults=True).items():
        html.Div(fields)[{OPTION: name}].value = "yes" if value is True else str(value)
    return fields


def _chips(title: Any, chips_id: str, choices: dict[str, str], chosen: tuple[str, ...]) -> Component:
    chips = dbc.Checklist(
        choices, list(chosen), id=chips_id, className="chips", input_class_name="visually-hidden"
    )
    return html.Fieldset([html.Legend(title), chips])


def _number(label: str, input_id: str, value: float, how: str) -> Component:
    return field(label, html.Div(dbc.Input(id=input_id, value=f"{value:g}", inputmode="numeric"), title=how))


def inputs_list(live: StoredModel | None, test: StoredTest | None) -> Component:
    def row(symbol: str, name: str, role: str, *button: Component) -> Component:
        return html.Li([icon(symbol), html.Div([html.Strong(name, title=name), html.Small(role)]), *button])

    if live is None or not live.sources:
        return html.P("This site has no measured survey yet.", className="hint")
    trained = row("table", live.survey_name, f"{live.report.scans:,} scans at {live.report.places:,} places")
    if test:
        remove = row_button("Remove", "drop-test", test.id, f"Remove {test.source.name}")
        tested = row("bullseye", test.source.name, "The test file", remove)
    else:
        held_out = "Blocks of time" if live.names_places else "Places"
        tested = row("bullseye", f"{held_out} held out", "Tested on scans that training never saw")
    return html.Ul([trained, tested], className="rows")


def add_callbacks(app: Dash, twin: Twin) -> None:
    add_job_callbacks(app, twin, KIND)

    @app.callback(
        Output("comparison-inputs", "children"),
        Output("compare", "disabled"),
        Output("comparison-inputs-shown", "data"),
        PULSE,
        State("comparison-inputs-shown", "data"),
    )
    def show_inputs(_: Any, shown: str | None) -> tuple[Component, bool, str]:
        live, test = twin.models.live_record(), twin.comparisons.test_file()
        unable = twin.comparisons.running or not (live and live.sources)
        return inputs_list(live, test), unable, if_changed((live, test, unable), shown)

    @app.callback(row_clicks("drop-test"))
    def drop_test_file(_: Any) -> None:
        clicked_row()
        twin.comparisons.drop_test_file()

    @app.callback(
        Output("comparison-models", "value"),
        Input("all-models", "n_clicks"),
        Input("no-models", "n_clicks"),
        prevent_initial_call=True,
    )
    def choose_all_or_none(*_: int) -> list[str]:
        return list(MODEL_TITLES) if ctx.triggered_id == "all-models" else []

    fields = ("models", "splits", "seconds", "folds", "labels")

    @app.callback(
        Input("compare", "n_clicks"),
        State({OPTION: ALL}, "id"),
        State({OPTION: ALL}, "value"),
        *(State(f"comparison-{name}", "value") for name in fields),
        prevent_initial_call=True,
    )
    def start(_: int, option_ids: list[dict[str, str]], options: list[str | None], *values: Any) -> None:
        recipe = {key[OPTION]: value for key, value in zip(option_ids, options, strict=True) if value}
        chosen = {name: value for name, value in zip(fields, values, strict=True) if value not in ("", None)}
        twin.comparisons.start(parse(ComparisonRequest, chosen | {"recipe": recipe}))
