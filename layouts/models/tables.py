"""Tables of scores: the leaderboard, and one model's for each device."""

from collections.abc import Sequence
from itertools import groupby

from dash import html
from dash.development.base_component import Component

from layouts.parts import aria, icon
from twin.radio.comparing.report import Column, columns, title_of
from twin.radio.comparing.results import Outcome, Result, Scores, Setup
from twin.radio.recipe import MODEL_TITLES

PICK = "pick-model"
"""Its row is the model's place in MODEL_TITLES."""
OUTCOME_ICONS = {Outcome.OUT_OF_TIME: "hourglass-bottom", Outcome.FAILED: "exclamation-triangle"}


def leaderboard_table(
    setup: Setup, ranking: Sequence[Result], selected: str | None, live: str | None, running: bool
) -> Component:
    shown = columns(setup)
    longest = _longest([result.measures for result in ranking if result.measures], shown[0])
    rows = []
    for rank, result in enumerate(ranking, 1):
        title = title_of(result.model, setup)
        name: Component = html.Span(title)
        if result.measures:
            identity = {"action": PICK, "row": list(MODEL_TITLES).index(result.model)}
            name = html.Button(title, id=identity, **aria(pressed=str(result.model == selected).lower()))
        badge = html.Span("Live", className="chip live") if result.model == live else None
        first = html.Th([html.Small(rank if result.measures else ""), name, badge], scope="row")
        cells = _cells(result.measures, shown, longest) if result.measures else [_why(result, running, shown)]
        style = "selected" if result.model == selected else "" if result.measures else "unscored"
        rows.append(html.Tr([first, *cells], className=style))
    return _table("Model", shown, rows, "Leaderboard")


def device_table(setup: Setup, devices: dict[str, Scores]) -> Component:
    shown = [column for column in columns(setup) if column.key in Scores.model_fields]
    shown.append(Column("scans", "Tested", "Scans", "", "How many of this device's scans were tested."))
    longest = _longest(list(devices.values()), shown[0])
    rows = [
        html.Tr([html.Th(name, scope="row", title=name), *_cells(scores, shown, longest)])
        for name, scores in devices.items()
    ]
    return _table("Device", shown, rows, "Scores for each device")


def _longest(scores: Sequence[Scores], column: Column) -> float:
    return max((getattr(each, column.key) or 0.0 for each in scores), default=0.0) or 1.0


def _cells(scores: Scores, shown: Sequence[Column], longest: float) -> list[Component]:
    """The first column ranks, so it has a bar."""
    lead, *others = shown
    bar = html.Span(className="bar", style={"--share": (getattr(scores, lead.key) or 0.0) / longest})
    cells: list[Component] = [html.Td(html.Div([lead.text(scores), bar]), className="lead")]
    for column in others:
        lost = column.key == "no_fix_rate" and scores.no_fix_rate > 0
        cells.append(html.Td([icon("exclamation-triangle") if lost else None, column.text(scores)]))
    return cells


def _why(result: Result, running: bool, shown: Sequence[Column]) -> Component:
    if result.outcome == Outcome.WAITING:
        return html.Td("Waiting" if running else "Not run", colSpan=len(shown))
    words = f"{result.outcome.capitalize()}. {result.reason}"
    return html.Td([icon(OUTCOME_ICONS[result.outcome]), words], colSpan=len(shown))


def _table(first: str, shown: Sequence[Column], rows: list[html.Tr], label: str) -> Component:
    groups = [
        html.Th(html.Div(group), colSpan=len(list(members)), scope="colgroup")
        for group, members in groupby(shown, lambda column: column.group)
    ]
    titles = [html.Th([each.title, html.Small(each.unit)], title=each.how, scope="col") for each in shown]
    head = [
        html.Tr([html.Td(), *groups], className="groups"),
        html.Tr([html.Th(first, scope="col"), *titles]),
    ]
    table = html.Table([html.Thead(head), html.Tbody(rows)])
    return html.Div(table, className="scores", tabIndex=0, role="region", **aria(label=label))
