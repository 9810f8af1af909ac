"""Pairs of a spot in the survey and its place on the plan, which are clicked or typed."""

from typing import Any

from dash import Dash, Input, Output, State

from layouts.parts import clicked_row, row_clicks
from twin.errors import InputError
from twin.messages import parse, parse_point
from twin.radio.alignment import MAX_PAIRS, Pair

# In the browser, so that a second click never overtakes the first. Two clicks make a pair.
TAKE_CLICK = """(spot, click, survey, plan) => {
    const onPlan = dash_clientside.callback_context.triggered_id === "align-plan-click";
    if (!(onPlan ? click : spot)) throw dash_clientside.PreventUpdate;
    if (onPlan) plan = `${click.x.toFixed(2)}, ${click.y.toFixed(2)}`;
    else survey = `${spot.points[0].x}, ${spot.points[0].y}`;
    return [survey, plan, survey && plan ? Date.now() : dash_clientside.no_update, null];
}"""


def add_callbacks(app: Dash) -> None:
    app.clientside_callback(
        TAKE_CLICK,
        Output("align-from", "value"),
        Output("align-to", "value"),
        Output("align-picked", "data"),
        Output("align-spots", "clickData"),  # or the same spot could not be clicked twice
        Input("align-spots", "clickData"),
        Input("align-plan-click", "data"),
        State("align-from", "value"),
        State("align-to", "value"),
        prevent_initial_call=True,
    )

    @app.callback(
        Output("align-pairs", "data", allow_duplicate=True),
        Output("align-from", "value", allow_duplicate=True),
        Output("align-to", "value", allow_duplicate=True),
        Input("align-picked", "data"),
        Input("align-add", "n_clicks"),
        State("align-from", "value"),
        State("align-to", "value"),
        State("align-pairs", "data"),
        prevent_initial_call=True,
    )
    def add_pair(_: Any, __: Any, survey: str | None, plan: str | None, pairs: list[Any]) -> tuple[Any, ...]:
        """A spot that is matched again keeps only its new place."""
        if not (survey and plan):
            raise InputError("A pair needs a point of the survey, and the same place on the plan.")
        pair = parse(Pair, {"survey": parse_point(survey), "plan": parse_point(plan)})
        others = [each for each in pairs if tuple(each["survey"]) != pair.survey]
        if len(others) >= MAX_PAIRS:
            raise InputError(f"An alignment has {MAX_PAIRS} pairs at most.")
        return [*others, pair.model_dump()], "", ""

    @app.callback(
        Output("align-pairs", "data", allow_duplicate=True),
        row_clicks("align-remove"),
        State("align-pairs", "data"),
        prevent_initial_call=True,
    )
    def remove_pair(_: Any, pairs: list[Any]) -> list[Any]:
        removed = clicked_row()
        return [pair for index, pair in enumerate(pairs) if index != removed]
