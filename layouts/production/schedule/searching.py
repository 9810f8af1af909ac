"""The form that starts a search, and its progress."""

import dash_bootstrap_components as dbc
from dash import Dash, Input, Output, State, html
from dash.development.base_component import Component
from dash.exceptions import PreventUpdate

from layouts.parts import add_live_part, aria, field, for_operators, live_part, row_button
from layouts.uploads import add_cancel_callback, job_row
from twin.jobs.jobs import Job
from twin.production.schedules.plan import Goal
from twin.production.schedules.proposal import Wish
from twin.production.schedules.shelf import SCHEDULE_JOB
from twin.twin import Twin

GOALS = {
    "makespan": "Finish soonest (makespan)",
    "lateness": "Meet due dates (lateness)",
    "energy": "Use least energy",
}
SECONDS = {"3": "3 s", "10": "10 s", "30": "30 s", "120": "2 min", "600": "10 min"}


def layout() -> list[Component]:
    def choice(name: str, words: dict[str, str], usual: str) -> Component:
        options = [{"label": label, "value": value} for value, label in words.items()]
        select: Component = dbc.Select(id=f"schedule-{name}", options=options, value=usual, persistence=True)
        return select

    usual = Wish.model_validate({})
    start = html.Button("Search", id="schedule-search", className="btn btn-primary")
    return [
        html.H2("Find a schedule"),
        field("Goal", choice("goal", GOALS, usual.goal)),
        for_operators(
            html.Div(
                [field("For", choice("seconds", SECONDS, f"{usual.seconds:g}")), start],
                className="with-button",
            )
        ),
        live_part("schedule-job", role="status"),
    ]


def progress(job: Job) -> Component:
    if job.ended:
        return job_row(job)
    words = html.Div([html.Strong(job.name), html.Small(job.message)])
    stop = row_button("Stop", f"cancel-{job.kind}", job.id, "Stop, and keep the best so far")
    bar = html.Progress(value=str(job.progress), max=1, **aria(label="Progress of the search"))
    return html.Div([words, stop, bar], className="job")


def add_callbacks(app: Dash, twin: Twin) -> None:
    add_live_part(app, "schedule-job", lambda: [progress(job) for job in twin.jobs.recent(SCHEDULE_JOB)])
    add_cancel_callback(app, twin, SCHEDULE_JOB)

    @app.callback(
        Output("schedule-chosen", "data", allow_duplicate=True),
        Output("schedule-view", "data", allow_duplicate=True),
        Input("schedule-search", "n_clicks"),
        State("schedule-goal", "value"),
        State("schedule-seconds", "value"),
        prevent_initial_call=True,
    )
    def search(clicks: int | None, goal: Goal, seconds: str) -> tuple[None, None]:
        if not clicks:
            raise PreventUpdate
        twin.production.schedules.search(goal, float(seconds))
        return None, None
