"""The panel in which a scenario is put together, named and run."""

from collections.abc import Sequence
from typing import Any

import dash_bootstrap_components as dbc
from dash import ALL, Dash, Input, Output, State, ctx, dcc, html, set_props
from dash.development.base_component import Component

from layouts.parts import (
    aria,
    clicked_button,
    clicked_row,
    field,
    for_operators,
    icon,
    icon_button,
    row_clicks,
)
from layouts.production.what_ifs.draft import (
    DRAFT,
    DRAFT_STATE,
    OPEN,
    OPEN_STATE,
    Draft,
    changes_in,
    draft_of,
    open_scenario,
)
from layouts.production.what_ifs.forms import FORMS, form_fields, typed_change
from twin.errors import InputError
from twin.messages import parse
from twin.production.what_if.scenario import LONGEST_NAME, Scenario
from twin.production.what_if.sketch import Line
from twin.production.what_if.trial import Trial
from twin.twin import Twin

TRIAL_FIELDS = {
    "days": ("Days", "The longest that a run lasts."),
    "runs": ("Runs", "Of each side. More runs narrow the intervals."),
    "spread": (
        "Spread of times",
        "The standard deviation of a lot's working time over its mean. 0 is exact.",
    ),
    "seed": ("Seed", "Another seed brings other luck."),
}


def layout() -> Component:
    kinds = [{"label": form.title, "value": kind} for kind, form in FORMS.items()]
    adding = [
        field("Change", dbc.Select(id="what-if-kind", options=kinds, value=next(iter(FORMS)))),
        html.Div(id="what-if-form"),
        html.Button([icon("plus-lg"), "Add this change"], id="what-if-add", className="btn btn-quiet"),
    ]
    trial = [
        html.Div(field(label, dbc.Input(id=f"what-if-{name}", type="number", step="any")), title=how)
        for name, (label, how) in TRIAL_FIELDS.items()
    ]
    name = dbc.Input(id="what-if-name", maxlength=LONGEST_NAME, placeholder="After its first change")
    new = html.Button("New", id={"action": "what-if-new", "row": 0}, className="btn btn-sm btn-quiet")
    return html.Section(
        [
            html.Div([html.H2("New scenario", id="what-if-title"), new], className="heading"),
            html.Div(adding, className="what-if-adding"),
            html.Ul(id="what-if-changes", className="rows ruled", **aria(label="Changes", live="polite")),
            field("Name", name),
            html.Details([html.Summary("How it is simulated"), html.Div(trial, className="fields")]),
            html.Div(id="what-if-buttons", className="buttons"),
            dcc.Store(id="what-if-draft", data=[]),
        ],
        className="panel what-if-editor",
    )


def change_rows(lines: Sequence[Line]) -> list[Component]:
    if not lines:
        return [html.Li("No changes yet. Add one, or drag a machine on the plan.", className="hint")]
    return [
        html.Li(
            [
                icon("exclamation-triangle") if line.refused else None,
                html.Div(f"This cannot be now. {line.words}" if line.refused else line.words),
                icon_button("x-lg", f"Take out: {line.words}", id={"action": "what-if-take-out", "row": at}),
            ]
        )
        for at, line in enumerate(lines)
    ]


def run_buttons(is_saved: bool) -> list[Component]:
    choices = {"replace": "Save and run", "add": "Run as new"} if is_saved else {"add": "Run"}
    return [
        for_operators(
            html.Button(words, id={"action": "what-if-run", "row": row}, className=f"btn btn-{style}")
        )
        for (row, words), style in zip(choices.items(), ("primary", "quiet"), strict=False)
    ]


def add_callbacks(app: Dash, twin: Twin) -> None:
    _add_draft_callbacks(app, twin)
    what_ifs = twin.production.what_ifs

    @app.callback(
        Output("what-if-title", "children"),
        Output("what-if-buttons", "children"),
        Output("what-if-draft", "data"),
        Output("what-if-name", "value"),
        *(Output(f"what-if-{name}", "value") for name in TRIAL_FIELDS),
        OPEN,
    )
    def load(open_id: int | None) -> tuple[Any, ...]:
        stored = what_ifs.stored.get(open_id or 0)
        scenario = stored.scenario if stored else Scenario()
        title, buttons = "Saved scenario" if stored else "New scenario", run_buttons(bool(stored))
        trial = (getattr(scenario.trial, name) for name in TRIAL_FIELDS)
        return title, buttons, draft_of(scenario.changes), scenario.name, *trial

    @app.callback(row_clicks("what-if-new"))
    def start_afresh(_: Any) -> None:
        clicked_button()
        open_scenario(None)

    @app.callback(
        row_clicks("what-if-run"),
        OPEN_STATE,
        DRAFT_STATE,
        State("what-if-name", "value"),
        *(State(f"what-if-{name}", "value") for name in TRIAL_FIELDS),
    )
    def run(_: Any, open_id: int | None, draft: Draft, name: str | None, *typed: float | None) -> None:
        replacing = open_id if clicked_button()["row"] == "replace" else None
        trial = parse(Trial, dict(zip(TRIAL_FIELDS, typed, strict=True)))
        open_scenario(what_ifs.run(name or "", changes_in(draft), trial, replacing).id)


def _add_draft_callbacks(app: Dash, twin: Twin) -> None:
    what_ifs = twin.production.what_ifs

    @app.callback(Output("what-if-form", "children"), Input("what-if-kind", "value"), DRAFT_STATE)
    def show_form(kind: str, draft: Draft) -> list[Component]:
        fields = form_fields(kind, what_ifs.sketch(changes_in(draft)).after)
        return [html.Div(fields, className="fields"), html.P(FORMS[kind].hint, className="hint")]

    @app.callback(Output("what-if-changes", "children"), DRAFT)
    def show_changes(draft: Draft) -> list[Component]:
        return change_rows(what_ifs.sketch(changes_in(draft)).lines)

    @app.callback(
        Input("what-if-add", "n_clicks"),
        State("what-if-kind", "value"),
        DRAFT_STATE,
        State({"what-if-field": ALL}, "value"),
        prevent_initial_call=True,
    )
    def add_change(clicks: int | None, kind: str, draft: Draft, _: Any) -> None:
        if clicks:
            typed = {each["id"]["what-if-field"]: each.get("value") for each in ctx.states_list[-1]}
            change = typed_change(kind, typed, twin.production.tables.shop, twin.clock())
            changes = changes_in(draft + draft_of([change]))
            if (last := what_ifs.sketch(changes).lines[-1]).refused:
                raise InputError(last.words)
            set_props("what-if-draft", {"data": draft_of(changes)})

    @app.callback(row_clicks("what-if-take-out"), DRAFT_STATE)
    def take_out(_: Any, draft: Draft) -> None:
        at = clicked_row()
        set_props("what-if-draft", {"data": draft[:at] + draft[at + 1 :]})
