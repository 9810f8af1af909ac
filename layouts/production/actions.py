"""The panel of suggested actions, each with its reason and its simulated gain."""

import math
from collections.abc import Iterator
from typing import Any

from dash import Dash, Output, dcc, html
from dash.development.base_component import Component

from layouts.parts import (
    add_live_part,
    aria,
    asking_button,
    clicked_button,
    for_operators,
    live_part,
    notice,
    panel,
    row_button,
    row_clicks,
)
from layouts.uploads import add_cancel_callback, job_row
from twin.intervals import Interval
from twin.jobs.jobs import JobState
from twin.production.actions import SUGGESTING_JOB, Action, Search
from twin.production.schedules.proposal import Wish
from twin.production.what_if.results import MEANINGS, Measure
from twin.twin import Twin
from twin.units import HOUR_S

HOW = (
    "The mean difference from the shop as it is, with its 95% confidence interval. It comes from simulated "
    "runs that had no part in choosing the action."
)
INVITATION = (
    "Simulates the coming week, and tries what its bottlenecks, late orders and failure forecasts point to."
)


def layout(twin: Twin) -> Component:
    return panel(
        "Suggested actions",
        live_part("actions-found"),
        live_part("actions-search", role="status"),
        dcc.Location(id="actions-address", refresh="callback-nav"),
        dcc.Location(id="actions-schedule-address", refresh="callback-nav"),
    )


def change_words(measure: Measure, change: Interval) -> tuple[str, str]:
    """The mean with its unit, and the interval, to two digits."""
    meaning = MEANINGS[measure]
    size = abs(change.mean) * meaning.scale
    decimals = min(max(1 - math.floor(math.log10(size)), 0), 4) if size else 0
    mean, low, high = (
        f"{each * meaning.scale:+z,.{decimals}f}".replace("-", "−")
        for each in (change.mean, change.low, change.high)
    )
    return f"{mean} {'points' if meaning.unit == '%' else meaning.unit}", f"{low} to {high}"


def age_words(seconds: float) -> str:
    if seconds < 60:
        return "just now"
    return f"{seconds // 60:.0f} min ago" if seconds < 7200 else f"{seconds // HOUR_S:,.0f} h ago"


def card(action: Action) -> Component:
    suggestion = action.suggestion
    measures, words = suggestion.comparison.measures, suggestion.words
    mean, spread = change_words(suggestion.measure, measures[suggestion.measure].change or suggestion.gain)
    costs = [
        f"{MEANINGS[measure].title.lower()} {change_words(measure, each.change)[0]}"
        for measure, each in measures.items()
        if each.verdict == "worse" and each.change and each.matters
    ]
    opening = html.Button(
        "Open as what-if",
        id={"action": "actions-open", "row": action.id},
        className="btn btn-sm btn-quiet",
        **aria(label=f"Open as what-if: {words}"),
    )
    applying = asking_button(
        "Apply",
        "actions-apply",
        action.id,
        f"{words}? This is written into the tables, and later schedules and what-ifs count on it.",
        f"Apply: {words}",
    )
    scheduling = html.Button(
        "Schedule for lateness",
        id={"action": "actions-schedule", "row": action.id},
        className="btn btn-sm btn-quiet",
        title="Only a schedule sets the order of work. This searches for one, which you can then adopt.",
    )
    gain = [
        html.B(mean),
        html.Span(f" {MEANINGS[suggestion.measure].title.lower()} "),
        html.Small(f"({spread})"),
    ]
    return html.Li(
        [
            html.H3(words),
            html.P(gain, className="gain", title=HOW),
            html.P(suggestion.reason, className="hint"),
            html.P(f"Worse: {', '.join(costs)}.", className="hint", title=HOW) if costs else None,
            html.Div(
                [for_operators(opening), applying if action.can_apply else for_operators(scheduling)],
                className="buttons",
            ),
        ],
        key=action.id,
    )


def _remarks(search: Search, shown: int, tables_changed: bool, now_s: float) -> Iterator[Component]:
    advice, trial = search.advice, search.trial
    if not shown:
        yield html.P("Nothing is left to do." if advice.suggestions else "No change gave a clear gain.")
    yield from (notice(note) for note in advice.notes)
    facts = (
        f"Simulated {age_words(now_s - search.start_s)}, in {trial.runs} runs of up to {trial.days:g} days."
    )
    since = " The tables have changed since." if tables_changed else ""
    yield html.P(facts + since + " Gains do not add up." * (shown > 1), className="hint")
    if advice.tried:
        yield html.Details(
            [
                html.Summary(f"All {len(advice.tried)} tried"),
                html.Ul([html.Li(each) for each in advice.tried]),
            ]
        )


def found(twin: Twin) -> Any:
    actions = twin.production.actions
    if not (search := actions.search):
        return html.P(INVITATION, className="hint")
    cards = [card(each) for each in actions.current()]
    remarks = _remarks(search, len(cards), actions.tables_changed, twin.clock())
    return [html.Ul(cards, className="suggestions ruled") if cards else None, *remarks]


def searching(twin: Twin) -> list[Component | None]:
    job = next(iter(twin.jobs.recent(SUGGESTING_JOB)), None)
    is_busy = bool(job and not job.ended)
    words = "Look again" if twin.production.actions.search else "Look for actions"
    told = html.Div(job_row(job) if job and job.state != JobState.DONE else None)
    return [told, None if is_busy else row_button(words, "actions-look", 0, words)]


def add_callbacks(app: Dash, twin: Twin) -> None:
    actions = twin.production.actions
    add_live_part(app, "actions-found", lambda: found(twin))
    add_live_part(app, "actions-search", lambda: searching(twin))
    add_cancel_callback(app, twin, SUGGESTING_JOB)

    @app.callback(row_clicks("actions-look"))
    def look(_: object) -> None:
        clicked_button()
        actions.suggest()

    @app.callback(Output("actions-address", "href"), row_clicks("actions-open"))
    def open_as_what_if(_: object) -> str:
        return f"./production/what-ifs?open={actions.open(clicked_button()['row']).id}"

    @app.callback(Output("actions-schedule-address", "href"), row_clicks("actions-schedule"))
    def schedule(_: object) -> str:
        clicked_button()
        twin.production.schedules.search("lateness", Wish().seconds)
        return "./production/schedule"

    @app.callback(row_clicks("actions-apply", "submit_n_clicks"))
    def apply(_: object) -> None:
        actions.apply(clicked_button()["row"])
