"""The Survey tab: pick a tag, click the spot where it is, and record."""

import math
from typing import Any

import dash_bootstrap_components as dbc
from dash import Dash, Input, Output, State, dcc, html
from dash.development.base_component import Component

from layouts.parts import (
    PULSE,
    aria,
    clicked_row,
    field,
    for_operators,
    if_changed,
    notice,
    panel,
    row_button,
    row_clicks,
)
from layouts.radio.view import FLOOR, FLOOR_STATE, SITE, drawn, marker
from layouts.uploads import job_list
from twin.errors import InputError
from twin.levels import level_name
from twin.messages import parse, parse_point
from twin.radio.sampling import DURATIONS_S, Sample, SampleRequest
from twin.twin import Twin

GRAPH = "radio-survey"
LEGEND = [("sample", "Sample"), ("suggested", "Measure next")]
CLICK = Input(f"{GRAPH}-click", "data")
MOST_LISTED = 20


def layout(twin: Twin) -> Component:
    durations = [{"label": f"{seconds} s", "value": str(seconds)} for seconds in DURATIONS_S]
    fields = [
        field("Spot (m)", dbc.Input(id="sample-spot", placeholder="Click the plan", debounce=True)),
        field("For", dbc.Select(id="sample-duration", options=durations, value=durations[0]["value"])),
    ]
    recording = panel(
        "Survey on the map",
        html.P(
            "Hold a tag still, click where it is, and record. The model retrains by itself.", className="hint"
        ),
        field("Tag", dbc.Select(id="sample-tag", placeholder="One that is sending scans")),
        html.Div(fields, className="fields"),
        for_operators(html.Button("Record", id="sample-record", className="btn btn-primary")),
        html.Div(id="sample-status", role="status"),
        job_list("survey"),
        dcc.Store(id="sample-shown"),
    )
    return html.Div([recording, html.Div(id="sample-lists")])


def status(twin: Twin) -> Component | None:
    label = twin.tags.label
    if recording := twin.sampling.recording:
        left_s = max(math.ceil(recording.ends_s - twin.clock()), 0)
        words = [html.Strong(f"Recording {label(recording.request.tag)}"), html.Small(f"{left_s} s to go")]
        done = 1 - left_s / recording.request.duration_s
        bar = html.Progress(value=str(done), max=1, **aria(label="Progress of the recording"))
        return html.Div(
            [html.Div(words), row_button("Cancel", "stop-recording", 0, "Cancel recording"), bar],
            className="job",
        )
    if silent := twin.sampling.silent_tag:
        return notice(
            f"{label(silent)} sent nothing in that time. Is it on, or does it need longer?", "warning"
        )
    return None


def tag_options(twin: Twin) -> list[dict[str, str]]:
    """In the order of the labels, as that of the ids would tell of hidden names."""
    named = sorted((twin.tags.label(tag), twin.tags.public_id(tag)) for tag in twin.sampling.recent_tags())
    return [{"label": label, "value": public_id} for label, public_id in named]


def sample_row(sample: Sample, by: str, in_use: bool) -> Component:
    x, y = sample.spot
    words = [
        html.Strong(f"{x:.1f}, {y:.1f} m"),
        html.Small(f"{sample.readings:,} readings by {by}" + ("" if in_use else "; not in the live model")),
    ]
    return html.Li(
        [html.Div(words), row_button("Delete", "delete-sample", sample.id, f"Delete sample {sample.id}")]
    )


def add_callbacks(app: Dash, twin: Twin) -> None:
    @app.callback(
        Output(GRAPH, "figure"),
        Output("sample-lists", "children"),
        Input("sample-spot", "value"),
        FLOOR,
        SITE,
    )
    def show_samples(spot: str | None, floor_text: str, _: str) -> tuple[Any, list[Component]]:
        floor = level_name(floor_text)
        samples = [sample for sample in twin.sampling.records.latest() if sample.floor == floor]
        live = twin.models.live_record()
        in_use = live.sample_ids if live else ()
        suggested = list(enumerate(twin.map_survey.where_to_measure(floor), 1))
        markers = [marker("", *sample.spot, "sample") for sample in samples]
        markers += [marker(f"Next {number}", x, y, "suggested") for number, (x, y) in suggested]
        markers += [marker("Here", *parse_point(spot), "chosen")] if spot else []
        spots = "; ".join(f"{x:.1f}, {y:.1f}" for _, (x, y) in suggested)
        return drawn(twin.snapshot, floor, markers), [
            panel(
                "Where to measure next", html.P(spots or "Add a plan to get suggestions.", className="hint")
            ),
            panel(
                f"Samples on this floor: {len(samples)}",
                html.Ul(
                    [
                        sample_row(sample, twin.tags.label(sample.tag), sample.id in in_use)
                        for sample in samples[:MOST_LISTED]
                    ],
                    className="rows",
                ),
            ),
        ]

    @app.callback(Output("sample-spot", "value"), CLICK, prevent_initial_call=True)
    def take_click(click: Any) -> str:
        return f"{click['x']:.2f}, {click['y']:.2f}"

    @app.callback(
        Output("sample-status", "children"),
        Output("sample-tag", "options"),
        Output("sample-shown", "data"),
        PULSE,
        State("sample-shown", "data"),
    )
    def show_status(_: Any, shown: str | None) -> tuple[Component | None, list[dict[str, str]], str]:
        content = status(twin), tag_options(twin)
        return *content, if_changed(content, shown)

    @app.callback(
        Output("sample-status", "children", allow_duplicate=True),
        Input("sample-record", "n_clicks"),
        State("sample-tag", "value"),
        State("sample-spot", "value"),
        State("sample-duration", "value"),
        FLOOR_STATE,
        prevent_initial_call=True,
    )
    def record(_: int, tag: str | None, spot: str | None, duration_s: str, floor: str) -> Component | None:
        if not tag or not spot:
            raise InputError("Choose a tag, and click the spot where it is.")
        asked = {
            "tag": twin.tags.id_of(tag),
            "spot": parse_point(spot),
            "floor": floor,
            "duration_s": duration_s,
        }
        twin.map_survey.record(parse(SampleRequest, asked))
        return status(twin)

    @app.callback(row_clicks("stop-recording"))
    def stop_recording(_: Any) -> None:
        clicked_row()
        twin.sampling.cancel()

    @app.callback(row_clicks("delete-sample"))
    def delete_sample(_: Any) -> None:
        twin.sampling.remove(clicked_row())
