"""The plan with the replay's controls. `assets/history/controls.js` works them."""

from collections.abc import Mapping, Sequence

from dash import html
from dash.development.base_component import Component

from layouts.parts import aria, data, field, icon, icon_button, select
from layouts.site import SiteInfo
from layouts.stage import stage

SPEEDS = {str(speed): f"{speed}×" for speed in (1, 10, 60, 600)}
LAYERS = {"paths": "Paths", "heat": "Heat map", "none": "Plain"}
LEGEND = [("robot", "Robot"), ("person", "Person"), ("tag", "Tag"), ("radius", "90% radius")]


def plan(site: SiteInfo) -> Component:
    controls = [field("Floor", select([], id="history-floor")), _choice("layer", "Under the replay", LAYERS)]
    words = "Replay of simulated data" if site.simulated else "Replay"
    mark = [
        icon("clock-history"),
        html.Strong(words),
        html.Span(id="history-clock"),
        html.Small(id="history-detail"),
    ]
    return stage(
        "history-plan",
        LEGEND,
        html.Div(controls, className="stage-controls"),
        html.Div(mark, className="history-mark"),
        html.Div([html.Div(id="history-hint"), html.Div(id="history-key")], className="history-notes"),
        scene="history",
    )


def transport() -> Component:
    bars = html.Div(id="history-activity", title="Distance walked over the period. A gap is silence.")
    timeline = html.Div(
        [bars, html.Div(id="history-slider"), html.Div(id="history-ends")], className="history-timeline"
    )
    return html.Section(
        [icon_button("play-fill", "Play", id="history-play"), timeline, _choice("speed", "Speed", SPEEDS)],
        id="history-player",
        **aria(label="Replay"),
    )


def activity_bars(walked_m: Sequence[float | None]) -> Component:
    """One element, as a hundred components would be slow to draw."""
    most_m = max(filter(None, walked_m), default=1.0)
    heights = [0 if each is None else 10 + 90 * each / most_m for each in walked_m]
    corners = [
        f"{100 * (index + side) / len(heights):.2f}% {100 - height:.0f}%"
        for index, height in enumerate(heights)
        for side in (0, 1)
    ]
    return html.Div(style={"clipPath": f"polygon(0 100%, {', '.join(corners)}, 100% 100%)"})


def _choice(name: str, label: str, choices: Mapping[str, str]) -> Component:
    buttons = [html.Button(words, **data(**{name: key})) for key, words in choices.items()]
    return html.Div(buttons, className="switch", role="group", title=label, **aria(label=label))
