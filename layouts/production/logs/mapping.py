"""The form in which a person says what a log's columns and states mean."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

import dash_bootstrap_components as dbc
from dash import html
from dash.development.base_component import Component

from layouts.parts import field, live_part, notice, row_button
from layouts.production.logs.wording import COUNTS, GAPS, OPTIONS, ROLES, in_page_words
from layouts.production.states import LOOKS
from twin.errors import InputError
from twin.messages import parse
from twin.production.kpis.logs.contents import DURATIONS, MOST_STATE_VALUES, FoundColumn, FoundValue
from twin.production.kpis.logs.options import LogOptions
from twin.production.kpis.logs.shelf import StoredLog
from twin.production.kpis.logs.work import Survey
from twin.wording import counted

GUESSED = "?"
"""Ends the role of a count while the reader is to tell from its values whether it is a running counter."""
MOST_COLUMNS = 200
_CHOICES = {
    "reports": GAPS,
    "date_order": {"dmy": "Day first", "mdy": "Month first"},
    "decimal": {"point": "Point", "comma": "Comma"},
}


def mapping_form(draft: StoredLog) -> Component:
    survey = draft.survey
    size = html.Span(f"{survey.contents.rows:,} rows", className="chip")
    # Columns and states are on the form itself, and so are the questions about them.
    asked = [each for each in survey.contents.questions if "--state" not in each]
    told = [notice(_sentence(in_page_words(each).partition(" Columns with no")[0])) for each in asked]
    if survey.mapped_as:
        told.insert(0, notice(f"Mapped as {survey.mapped_as} was, which has the same columns."))
    columns = [
        _column_row(at, each, survey) for at, each in enumerate(survey.contents.columns[:MOST_COLUMNS])
    ]
    buttons = [
        row_button("Import", "log-import", draft.id, f"Import {draft.name}", primary=True),
        row_button("Discard", "log-discard", draft.id, f"Discard {draft.name}"),
    ]
    return html.Section(
        [
            html.Div([html.H2(draft.name), size], className="heading"),
            *told,
            html.H3("What does each column hold?"),
            html.Div(columns, className="log-choices"),
            live_part("log-values"),
            html.H3("If the file does not say"),
            html.Div([_option(name, survey.options) for name in OPTIONS], className="fields log-options"),
            live_part("log-imports", role="status"),
            html.Div(buttons, className="buttons"),
        ],
        className="panel log-draft",
    )


def value_choices(values: list[FoundValue], are_reasons: bool) -> list[Component]:
    if not values:
        return []
    states = {"": "Choose…"} | {state: look.word for state, look in LOOKS.items()}
    rows = []
    for each in values:
        control = _select({"log-value": each.value}, states, each.state or ("down" if are_reasons else ""))
        rows.append(_row(each.value, counted(each.rows, "row"), control))
    title = "Which state does each reason mean?" if are_reasons else "Which state does each value mean?"
    return [html.H3(title), html.Div(rows, className="log-choices")]


def chosen_options(
    survey: Survey, roles: list[str], states: Mapping[str, str], typed: Mapping[str, Any]
) -> LogOptions:
    """From the form's values. Every role is settled, so that nothing is guessed behind the form's back."""
    counts = Counter(role.removesuffix(GUESSED) for role in roles if role)
    if twice := next((role for role, count in counts.items() if count > 1), None):
        raise InputError(f"Two columns have the role “{ROLES[twice]}”. Leave one unused.")
    if open_values := [repr(value[:60]) for value, state in states.items() if not state]:
        raise InputError(f"Choose a state for {', '.join(open_values[:10])}. Unknown is one, too.")
    named = {role: each.name for role, each in zip(roles, survey.contents.columns, strict=False)}
    columns = {role: named.get(role, "") for role in ROLES if role.split("_")[0] + GUESSED not in roles}
    given = {name: value for name, value in typed.items() if str(value or "").strip()}
    for name in given.keys() & {"ideal_cycle_s", "silence_s"}:
        given[name] = str(given[name]).replace(",", ".")
    kept = survey.options.model_dump(include={"sheet", "encoding"})
    try:
        return parse(LogOptions, kept | given | {"columns": columns, "states": dict(states)})
    except InputError as error:
        name, _, cause = str(error).partition(":")
        raise InputError(f"{OPTIONS.get(name, name)}:{cause}") from None


def values_to_map(survey: Survey, roles: list[str]) -> tuple[list[FoundValue], bool]:
    """Those of the column that now has the role, and whether they are the reasons in a list of stops."""
    columns = dict(zip(roles, survey.contents.columns, strict=False))
    role = "reason" if "state" not in columns and columns.keys() & {"end", *DURATIONS} else "state"
    if role not in columns:
        return [], False
    column, found = columns[role], survey.contents.values
    was_read = column.role == role and (
        role == "state" or all(each.role != "state" for each in survey.contents.columns)
    )
    values = found if was_read and 0 < len(found) <= MOST_STATE_VALUES else survey.values.get(column.name, [])
    return values, role == "reason"


def _column_row(at: int, column: FoundColumn, survey: Survey) -> Component:
    role, choices = column.role or "", {"": "Not used"} | ROLES
    if role in COUNTS and role not in survey.options.columns:
        choices = {role + GUESSED: f"{COUNTS[role]}, counter or not"} | choices
        role += GUESSED
    return _row(column.name, ", ".join(column.examples) or "Empty", _select({"log-role": at}, choices, role))


def _row(name: str, detail: str, control: Component) -> Component:
    words = html.Span([html.Strong(name, title=name), html.Small(detail, title=detail)])
    return html.Label([words, control])


def _option(name: str, options: LogOptions) -> Component:
    identity, value = {"log-option": name}, getattr(options, name)
    if name in _CHOICES:
        control = _select(identity, {"": "Guess"} | _CHOICES[name], value or "")
    else:
        control = dbc.Input(id=identity, value=f"{value:g}" if isinstance(value, float) else value)
    return field(OPTIONS[name], html.Div(control, title=LogOptions.model_fields[name].description))


def _select(identity: dict[str, Any], choices: Mapping[str, str], value: str) -> Component:
    options = [{"value": key, "label": label} for key, label in choices.items()]
    control: Component = dbc.Select(id=identity, options=options, value=value, placeholder=choices[""])
    return control


def _sentence(text: str) -> str:
    return text[0].upper() + text[1:]
