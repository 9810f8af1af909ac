"""The leaderboard, which fills in as models finish."""

from dataclasses import dataclass
from typing import Any

import dash_bootstrap_components as dbc
from dash import Dash, Input, Output, State, dcc, html
from dash.development.base_component import Component

from layouts.models.tables import PICK, leaderboard_table
from layouts.parts import PULSE, clicked_row, icon, if_changed, notice, row_clicks
from layouts.site import SiteInfo
from twin.radio.comparing.request import SPLIT_TITLES, Split
from twin.radio.comparing.results import Result, Setup
from twin.radio.recipe import MODEL_TITLES
from twin.twin import Twin

CHOSEN = Input("shown-split", "value"), Input("picked-model", "data")
OPTIMISTIC = (
    "Optimistic: a random split tests on near copies of the training scans. "
    "Use it to compare with papers, never to choose a model."
)


@dataclass(frozen=True)
class View:
    """The last comparison, as the viewer has chosen to see it."""

    setup: Setup
    split: Split
    ranking: list[Result]
    selected: Result | None
    live: str | None
    """The model that is live on this survey with these options, if any."""
    of_live_survey: bool


def view_of(twin: Twin, split_name: str | None, picked: str | None) -> View | None:
    comparison, live = twin.comparisons.last(), twin.models.live_record()
    if comparison is None:
        return None
    setup, of_live_survey = comparison.setup, twin.comparisons.is_of_live_survey()
    split = next((each for each in setup.splits if each == split_name), setup.headline)
    ranking = comparison.ranking(split)
    scored = {result.model: result for result in ranking if result.measures}
    selected = scored.get(picked or "") or next(iter(scored.values()), None)
    live_model = None
    if live and of_live_survey and live.recipe == setup.request.recipe_of(live.recipe.model):
        live_model = live.recipe.model
    return View(setup, split, ranking, selected, live_model, of_live_survey)


def simulated_chip(site: SiteInfo) -> Component | None:
    how = "The demo's survey is simulated, so these figures say nothing about a real site."
    return html.Span("Simulated", className="chip", title=how) if site.simulated else None


def layout(site: SiteInfo) -> Component:
    export = html.A(
        [icon("download"), "Export CSV"], href="./api/v1/comparison.csv", className="btn btn-sm btn-quiet"
    )
    splits = dbc.RadioItems(id="shown-split", className="chips", input_class_name="visually-hidden")
    heading = html.Div([html.H2("Leaderboard"), simulated_chip(site), splits, export], className="heading")
    stores = [dcc.Store(id="leaderboard-shown"), dcc.Store(id="picked-model")]
    return html.Section([heading, html.Div(id="leaderboard"), *stores], className="panel leaderboard")


def board(view: View, running: bool) -> list[Component | None]:
    setup = view.setup
    selected = view.selected.model if view.selected else None
    options = setup.request.recipe.model_dump(exclude={"model"}, exclude_defaults=True)
    facts = [
        f"{setup.survey_name}{f', tested on {setup.test_name}' if setup.test_name else ''}.",
        f"{setup.splits[view.split]}.",
        f"Labels are {setup.labels}.",
        *(f"With {name} = {value}." for name, value in options.items()),
    ]
    notes = html.Ul([html.Li(note) for note in setup.notes])
    return [
        notice(OPTIMISTIC, "warning") if view.split.optimistic else None,
        None if view.of_live_survey else notice("The live survey has changed since. Compare again."),
        leaderboard_table(setup, view.ranking, selected, view.live, running),
        html.P(" ".join(facts), className="hint"),
        html.Details([html.Summary("How the files were read"), notes]),
    ]


def empty_board(has_survey: bool, running: bool) -> Component:
    words: Any = "Press Compare. Each model is trained on your survey, and tested on scans that it never saw."
    if running:
        words = "Reading the survey. Models appear here as they finish."
    elif not has_survey:
        words = [dcc.Link("Upload a survey", href="./surveys"), " first, and then compare models on it."]
    title = html.Strong("Which model locates best on this site?")
    return html.Div(
        [icon("bar-chart-steps"), title, html.P(words, className="hint")], className="nothing-yet"
    )


def add_callbacks(app: Dash, twin: Twin) -> None:
    @app.callback(
        Output("leaderboard", "children"),
        Output("shown-split", "options"),
        Output("shown-split", "value"),
        Output("leaderboard-shown", "data"),
        PULSE,
        *CHOSEN,
        State("leaderboard-shown", "data"),
    )
    def show_leaderboard(_: Any, split: str | None, picked: str | None, shown: str | None) -> tuple[Any, ...]:
        running, view = twin.comparisons.running, view_of(twin, split, picked)
        if view is None:
            live = twin.models.live_record()
            state = bool(live and live.sources), running
            return empty_board(*state), [], None, if_changed(state, shown)
        key = if_changed((view, running), shown)
        splits = [{"label": SPLIT_TITLES[each], "value": each.value} for each in view.setup.splits]
        return board(view, running), splits, view.split.value, key

    @app.callback(Output("picked-model", "data"), row_clicks(PICK), prevent_initial_call=True)
    def pick_model(_: Any) -> str:
        return list(MODEL_TITLES)[clicked_row()]
