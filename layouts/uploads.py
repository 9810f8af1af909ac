"""A place to drop a file, and the progress of the job that it starts. `assets/upload.js` sends the file."""

from collections.abc import Sequence
from typing import Any

from dash import Dash, Output, State, dcc, html
from dash.development.base_component import Component

from layouts.parts import (
    PULSE,
    aria,
    clicked_row,
    data,
    for_operators,
    icon,
    if_changed,
    notice,
    row_button,
    row_clicks,
)
from twin.jobs.jobs import Job, JobState
from twin.twin import Twin

TONES = {JobState.DONE: "calm", JobState.CANCELLED: "calm", JobState.FAILED: "danger"}


def upload_zone(
    kind: str, formats: str, options: Sequence[Component], *shown: Component, title: str = ""
) -> Component:
    """Each option is a field whose control's name is its name in the API. `options` start folded away."""
    drop = html.Button(
        [
            icon("cloud-arrow-up"),
            html.Strong(title or f"Upload a {kind}"),
            html.Small(f"Choose or drop {formats}"),
        ],
        className="drop",
    )
    more = for_operators(html.Details([html.Summary("Options"), html.Div(list(options), className="fields")]))
    return html.Div(
        [
            *shown,
            for_operators(drop),
            html.Div(className="sending", role="status"),
            more if options else None,
        ],
        **data(upload=f"./api/v1/{kind}s/"),
    )


def job_list(kind: str) -> Component:
    return html.Div([html.Div(id=f"{kind}-jobs", role="status"), dcc.Store(id=f"{kind}-jobs-shown")])


def job_row(job: Job) -> Component:
    if job.ended:
        return notice(job.message, TONES[job.state])
    words = html.Div([html.Strong(job.name), html.Small(job.message)])
    cancel = row_button("Cancel", f"cancel-{job.kind}", job.id, f"Cancel {job.name}")
    bar = html.Progress(value=str(job.progress), max=1, **aria(label=f"Progress of {job.name}"))
    return html.Div([words, cancel, bar], className="job")


def add_job_callbacks(app: Dash, twin: Twin, kind: str) -> None:
    shown_id = f"{kind}-jobs-shown"

    @app.callback(
        Output(f"{kind}-jobs", "children"), Output(shown_id, "data"), PULSE, State(shown_id, "data")
    )
    def show_jobs(_: Any, shown: str | None) -> tuple[list[Component], str]:
        jobs = twin.jobs.recent(kind)
        return [job_row(job) for job in jobs], if_changed(jobs, shown)

    add_cancel_callback(app, twin, kind)


def add_cancel_callback(app: Dash, twin: Twin, kind: str) -> None:
    @app.callback(row_clicks(f"cancel-{kind}"))
    def cancel(_: Any) -> None:
        twin.jobs.cancel(clicked_row())
