"""What each robot has been doing. A robot's bar is one CSS gradient, however many spans it has."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from itertools import groupby, pairwise
from typing import Any

import dash_bootstrap_components as dbc
from dash import Dash, Input, Output, State, dcc, html
from dash.development.base_component import Component

from layouts.parts import PULSE, aria, field, if_changed, in_name_order
from twin.fleet.state import Activity, Fleet, Span
from twin.twin import Twin

WINDOWS_S = {"5 minutes": 300, "15 minutes": 900, "hour": 3600}
STEPS = 400
"""Across the bar. A span that is shorter than one may not show."""
REDRAW_S = 4
TICKS = 5
TONES = {activity: activity.replace(" ", "-") for activity in Activity} | {Activity.UNAVAILABLE: "offline"}
"""Each is a colour in `assets/fleet.css`."""


def layout() -> Component:
    keys = [
        html.Li(
            [
                html.Span(className="swatch", style={"--spans": f"var(--{tone}) 0 100%"}),
                "Offline or unavailable" if activity == Activity.OFFLINE else activity.capitalize(),
            ]
        )
        for activity, tone in TONES.items()
        if activity != Activity.UNAVAILABLE
    ]
    window = dbc.Select(
        id="timeline-window", options=list(WINDOWS_S), value="5 minutes", size="sm", persistence=True
    )
    return html.Section(
        [
            html.Div([html.H2("Timeline"), field("Last", window), html.Ul(keys)], className="timeline-head"),
            html.Ul(id="timeline", tabIndex=0, **aria(label="Each robot's activities")),
            html.Div(id="timeline-ticks", **aria(hidden="true")),
            dcc.Store(id="timeline-shown"),
        ],
        className="timeline",
    )


def stretches(timeline: Sequence[Span], from_s: float, to_s: float) -> list[tuple[Activity, float, float]]:
    """Each activity with its start and its end, cut to the window."""
    spans = timeline[max(0, bisect_right(timeline, from_s, key=lambda span: span.start_s) - 1) :]
    edges = [min(max(span.start_s, from_s), to_s) for span in spans]
    return [(span.activity, *ends) for span, ends in zip(spans, pairwise([*edges, to_s]), strict=True)]


def bar(name: str, timeline: Sequence[Span], now_s: float, window_s: float) -> Component:
    from_s, steps_per_s = now_s - window_s, STEPS / window_s
    seconds: Counter[Activity] = Counter()
    pieces = []
    for activity, start_s, end_s in stretches(timeline, from_s, now_s):
        seconds[activity] += end_s - start_s  # type: ignore[assignment]
        start, end = round((start_s - from_s) * steps_per_s), round((end_s - from_s) * steps_per_s)
        if end > start:
            pieces.append((TONES[activity], start, end))
    ends = [("unknown", pieces[0][1] if pieces else STEPS)]
    ends += [(tone, list(alike)[-1][2]) for tone, alike in groupby(pieces, key=lambda piece: piece[0])]
    gradient = ",".join(f"var(--{tone}) 0 {100 * end / STEPS:g}%" for tone, end in ends)
    summary = f"{name}: " + ", ".join(
        f"{each} {spent_s / 60:.1f} min" for each, spent_s in seconds.most_common()
    )
    return html.Li(name, style={"--spans": gradient}, title=summary, **aria(label=summary))


def bars(fleet: Fleet, now_s: float, window_s: float) -> list[Component]:
    names = sorted(fleet.robots, key=in_name_order)
    rows = [bar(name, fleet.robots[name].timeline, now_s, window_s) for name in names]
    return rows or [html.Li("Each robot gets a bar here once it reports.", className="hint")]


def add_callbacks(app: Dash, twin: Twin) -> None:
    window = Input("timeline-window", "value")

    @app.callback(
        Output("timeline", "children"),
        Output("timeline-shown", "data"),
        window,
        PULSE,
        State("timeline-shown", "data"),
    )
    def show_bars(last: str, _: Any, shown: str | None) -> tuple[list[Component], str]:
        now = twin.snapshot
        every_s = max(REDRAW_S, WINDOWS_S[last] / STEPS)
        key = if_changed((last, now.now_s // every_s, len(now.fleet.robots)), shown)
        return bars(now.fleet, now.now_s, WINDOWS_S[last]), key

    @app.callback(Output("timeline-ticks", "children"), window)
    def show_ticks(last: str) -> list[Component]:
        minutes = [WINDOWS_S[last] / 60 * tick / TICKS for tick in range(TICKS, 0, -1)]
        return [*(html.Span(f"−{ago:g} min") for ago in minutes), html.Span("Now")]
