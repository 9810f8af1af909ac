"""The Pipeline tab: the stream, each event type's queue and density, and the twin's instances."""

import math
import time

from dash import Dash, html
from dash.development.base_component import Component

from layouts.parts import add_live_part, aria, figure, icon, live_part, panel
from twin.traffic.pipeline.queues import WINDOW_TICKS
from twin.traffic.state import PipelineState, QueueState
from twin.twin import Twin

INSTANCES_PATH = "./api/v1/traffic/instances"
MOST_SIGNALS = 6
TITLES = {"vehicle": "Vehicles", "sensor": "Road sensors", "light": "Traffic lights"}
STREAM = "Events flow while the STREAM flag is set. NOTF sets it at the start, and AWAKE after a fault."
FEEDBACK = "Feedback flows to the road while every density keeps up with its threshold."
LATENCY = "From the end of SUMO's step until the vehicles' twin instances are up to date."
DENSITY = (
    f"A type's occurrences in the last {WINDOW_TICKS} steps, divided by one more than the number waiting. "
    "The mark is its threshold, and the scale is logarithmic."
)
DECADES_BELOW, DECADES = 1, 5
"""Of a density's bar. roads.css puts the threshold's mark to match."""


def layout(twin: Twin) -> Component:
    links = [
        html.A(
            [icon(f"filetype-{form}"), form.upper()], href=path, target="_blank", className="btn btn-quiet"
        )
        for form, path in (("json", INSTANCES_PATH), ("xml", f"{INSTANCES_PATH}.xml"))
    ]
    instances = panel(
        "Twin instances",
        html.P("The latest of each vehicle, sensor and light, as other programs read it.", className="hint"),
        html.Div(links, className="buttons"),
    )
    return html.Div([live_part("road-pipeline"), instances])


def panels(pipeline: PipelineState) -> list[Component]:
    flags = [
        figure("STREAM", "Set" if pipeline.streaming else "Clear", "", STREAM),
        figure("Feedback", "Flows" if pipeline.feedback else "Held", "", FEEDBACK),
        figure("Latency", f"{pipeline.latency_ms:,.1f}", "ms", LATENCY),
    ]
    signals = [
        html.Li([html.Small(time.strftime("%H:%M:%S UTC", time.gmtime(time_s))), html.Div(words)])
        for time_s, words in sorted(pipeline.signals, reverse=True)[:MOST_SIGNALS]
    ]
    return [
        panel("Publisher, broker, reactor", html.Div(flags, className="figures compact")),
        panel("Event queues", *map(queue_card, pipeline.queues)),
        panel(
            "NOTF, AWAKE and faults",
            html.Ul(signals, className="rows signals")
            if signals
            else html.P("None so far.", className="hint"),
        ),
    ]


def queue_card(queue: QueueState) -> Component:
    warning = icon("exclamation-triangle") if queue.dropped else None
    dropped = f" {queue.dropped:,} dropped" if queue.dropped else "none dropped"
    heading = [html.H3(TITLES[queue.type]), html.Small([f"{queue.taken:,} taken, ", warning, dropped])]
    return html.Div(
        [
            html.Div(heading, className="heading"),
            meter(
                "Waiting",
                f"{queue.waiting:,} of {queue.capacity:,}",
                queue.waiting / queue.capacity,
                "Events in the queue, and the most that it holds.",
            ),
            density_meter(queue.density, queue.threshold),
        ],
        className="queue",
    )


def density_meter(density: float, threshold: float) -> Component:
    sign, style = ("≥", "marked reached") if density >= threshold else ("<", "marked")
    share = (DECADES_BELOW + math.log10(density / threshold)) / DECADES if density else 0
    written = f"{density:,.0f}" if density >= 10 else f"{density:.2f}"
    return meter("Density", f"{written} {sign} {threshold:g}", share, DENSITY, style)


def meter(label: str, value: str, share: float, how: str, style: str = "") -> Component:
    bar = html.Span(
        className=f"bar {style}", style={"--share": round(min(max(share, 0), 1), 3)}, **aria(hidden="true")
    )
    return html.Div([html.Span(label), bar, html.Span(value)], className="meter", title=how)


def add_callbacks(app: Dash, twin: Twin) -> None:
    add_live_part(app, "road-pipeline", lambda: panels(twin.roads.live.traffic.pipeline))
