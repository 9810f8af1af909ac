"""The Train tab: which policy DDPG uses, and training one on the open scenario."""

import math
from collections.abc import Sequence
from typing import Any

import dash_bootstrap_components as dbc
from dash import Dash, Input, State, html
from dash.development.base_component import Component

from layouts import charts
from layouts.fleet.driver import MINUTES, OUTCOMES
from layouts.parts import (
    add_live_part,
    asking_button,
    clicked_row,
    field,
    figure,
    for_operators,
    live_part,
    panel,
    row_clicks,
)
from layouts.uploads import add_job_callbacks, job_list
from twin.traffic.results import CurvePoint, Schooling
from twin.traffic.shelf import RoadTraining
from twin.traffic.studies import TRAINING_JOB
from twin.twin import Twin

PRESETS = {
    "default": "Floortwin's own",
    "published-fast": "Published, rates 0.1 / 0.2",
    "published-medium": "Published, rates 0.01 / 0.02",
    "published-slow": "Published, rates 0.001 / 0.002",
}
HELD_OUT = "The mean delay without exploration, on demand that is kept out of training."


def layout(twin: Twin) -> Component:
    usual = Schooling.model_validate({})
    minutes = [{"label": f"{count} min", "value": str(count)} for count in MINUTES]
    presets = [{"label": words, "value": name} for name, words in PRESETS.items()]
    settings = [
        field("Train for", dbc.Select(id="road-minutes", options=minutes, value=f"{usual.minutes:g}")),
        field("Settings", dbc.Select(id="road-preset", options=presets, value=usual.preset)),
    ]
    asking = panel(
        "Train DDPG",
        live_part("road-policy", className="cards"),
        html.P(
            "It practises on the open scenario with shifted and scaled demand, while the live roads go on. "
            "The new policy is adopted only if it does better on demand that it has not seen.",
            className="hint",
        ),
        html.Div(settings, className="fields lane-choice"),
        for_operators(html.Button("Train on this scenario", id="road-train", className="btn btn-primary")),
        job_list(TRAINING_JOB),
    )
    return html.Div([asking, live_part("road-training")])


def live_policy(site_trained: bool) -> list[Component]:
    which = "this scenario's own policy" if site_trained else "the shipped policy"
    words = html.Div(["DDPG uses ", html.Strong(which), "."])
    back = asking_button(
        "Use the shipped policy",
        "road-shipped",
        0,
        "Go back to the shipped policy? To have this scenario's again, you must train it anew.",
    )
    return [words, back] if site_trained else [words]


def curves(curve: Sequence[CurvePoint]) -> charts.Figure:
    """One above the other, as each has its own unit."""

    def line(name: str, y_axis: str, **style: Any) -> charts.Trace:
        values = [(point.seconds / 60, getattr(point, name)) for point in curve]
        known = [(minutes, value) for minutes, value in values if math.isfinite(value)]
        return {
            "x": [minutes for minutes, _ in known],
            "y": [value for _, value in known],
            "yaxis": y_axis,
            "mode": "lines" if len(known) > 15 else "lines+markers",
            "hovertemplate": "%{x:.1f} min: %{y:.3g}<extra></extra>",
            "line": style,
        }

    traces = [
        line("reward", "y2", color=charts.ACCENT, width=2),
        line("critic_loss", "y", color=charts.MUTED, width=1.5),
    ]
    return charts.figure(
        traces,
        "Training time (min)",
        "Critic's loss",
        xaxis={"rangemode": "tozero"},
        yaxis={"domain": [0, 0.35], "exponentformat": "SI"},
        yaxis2=charts.axis("Reward") | {"domain": [0.45, 1]},
        showlegend=False,
    )


def last_training(training: RoadTraining | None) -> Component | None:
    if training is None or not (training.curve or training.state == "training"):
        return None
    heading = [html.H2("Training, simulated"), html.Span(OUTCOMES[training.state], className="chip")]
    parts: list[Component] = [html.Div(heading, className="heading")]
    if not training.curve:
        parts.append(html.P("The curves begin with the first episode.", className="hint"))
        return html.Section(parts, className="panel")
    episodes = training.curve[-1].episodes
    tiles = [
        figure("Episodes", f"{episodes:,}", "done", "Simulated spells of traffic that it has practised on.")
    ]
    for label, delay_s in (
        ("Delay before", training.before_delay_s),
        ("Delay after", training.after_delay_s),
    ):
        if delay_s is not None:
            tiles.append(figure(label, f"{delay_s:,.1f}", "s", HELD_OUT))
    about = f"The reward and the critic's loss over {episodes:,} episodes of training"
    parts += [
        html.Div(tiles, className="figures compact"),
        charts.chart("road-curves", curves(training.curve), about),
    ]
    return html.Section(parts, className="panel")


def add_callbacks(app: Dash, twin: Twin) -> None:
    add_job_callbacks(app, twin, TRAINING_JOB)
    add_live_part(app, "road-policy", lambda: live_policy(twin.roads.site_trained))
    add_live_part(app, "road-training", lambda: last_training(twin.roads.training))

    @app.callback(
        Input("road-train", "n_clicks"), State("road-minutes", "value"), State("road-preset", "value")
    )
    def train(clicks: int | None, minutes: str, preset: str) -> None:
        if clicks:
            twin.roads.train(minutes=float(minutes), preset=preset)

    @app.callback(row_clicks("road-shipped", "submit_n_clicks"))
    def use_shipped(_: object) -> None:
        clicked_row()
        twin.roads.use_shipped()
