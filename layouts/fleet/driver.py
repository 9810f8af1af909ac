"""The Driver tab: which policy steers the piloted robots, and training one for this site."""

from collections.abc import Callable, Sequence

import dash_bootstrap_components as dbc
from dash import Dash, Input, State, html
from dash.development.base_component import Component

from layouts import charts
from layouts.parts import (
    add_live_part,
    asking_button,
    clicked_row,
    field,
    for_operators,
    live_part,
    panel,
    row_clicks,
)
from layouts.uploads import add_job_callbacks, job_list
from twin.fleet.drivers import DRIVER_JOB, Training
from twin.fleet.driving_school import Course, CurvePoint, Marks
from twin.twin import Twin

MINUTES = (1, 2, 5, 10, 15, 30, 60)
MOST_POINTS = 300
OUTCOMES = {"training": "Under way", "stopped": "Stopped", "adopted": "Adopted", "rejected": "Not adopted"}
MEASURES: list[tuple[str, str, Callable[[Marks], str]]] = [
    ("Arrived", "Trips that ended in time, untouched.", lambda marks: f"{marks.arrived / marks.trips:.1%}"),
    (
        "Contact-free",
        "Trips without a contact, whether or not they ended in time.",
        lambda marks: f"{marks.contact_free / marks.trips:.1%}",
    ),
    (
        "Robot-caused",
        "Trips with a contact of its making.",
        lambda marks: f"{marks.robot_caused:,} of {marks.trips:,}",
    ),
    (
        "Mean time",
        "Of the trips that arrived.",
        lambda marks: "–" if marks.mean_time_s is None else f"{marks.mean_time_s:.1f} s",
    ),
]


def layout(twin: Twin) -> Component:
    choices = [{"label": f"{minutes} min", "value": str(minutes)} for minutes in MINUTES]
    starting = [
        field("Train for", dbc.Select(id="driver-minutes", options=choices, value=f"{Course().minutes:g}")),
        html.Button("Train for this site", id="driver-train", className="btn btn-primary"),
    ]
    driver = panel(
        "The driver",
        live_part("driver-live", className="cards"),
        html.P(
            "Training refines it in a simulator made from this floor's plan. Robots drive on meanwhile. The "
            "new driver is adopted only if, on held-out trips, it is no less safe and clearly better.",
            className="hint",
        ),
        for_operators(html.Div(starting, className="with-button")),
        job_list(DRIVER_JOB),
    )
    return html.Div([driver, live_part("driver-training")])


def live_driver(site_trained: bool) -> list[Component]:
    which = "This site's driver" if site_trained else "The shipped driver"
    words = html.Div([html.Strong(which), " steers the robots that have no navigation of their own."])
    back = asking_button(
        "Use the shipped driver",
        "use-shipped",
        0,
        "Go back to the shipped driver? To have this site's again, you must train it anew.",
    )
    return [words, back] if site_trained else [words]


def reward_curve(curve: Sequence[CurvePoint]) -> charts.Figure:
    shown = curve[:: -(-len(curve) // MOST_POINTS)]
    trace = {
        "x": [point.seconds / 60 for point in shown],
        "y": [point.mean_reward for point in shown],
        "customdata": [point.arrived_share for point in shown],
        "mode": "lines" if len(shown) > 1 else "markers",
        "hovertemplate": "%{x:.1f} min: reward %{y:.2f}, %{customdata:.0%} arrived<extra></extra>",
    }
    return charts.figure([trace], "Training time (min)", "Mean reward", xaxis={"rangemode": "tozero"})


def exam_table(before: Marks, after: Marks) -> Component:
    head = html.Tr(
        [html.Th(words) for words in (f"{after.trips:,} held-out trips, simulated", "Before", "After")]
    )
    rows = [
        html.Tr([html.Th(name, scope="row"), html.Td(written(before)), html.Td(written(after))], title=how)
        for name, how, written in MEASURES
    ]
    return html.Div(html.Table([html.Thead(head), html.Tbody(rows)]), className="scores")


def last_training(training: Training | None) -> Component | None:
    if training is None:
        return None
    heading = [html.H2("Reward, simulated"), html.Span(OUTCOMES[training.state], className="chip")]
    parts: list[Component] = [html.Div(heading, className="heading")]
    if training.curve:
        label = f"The mean reward in the simulator during training, last {training.curve[-1].mean_reward:.2f}"
        parts.append(charts.chart("driver-curve", reward_curve(training.curve), label))
    elif training.state == "training":
        parts.append(html.P("The curve begins once the simulator has started.", className="hint"))
    else:
        return None
    if training.before and training.after:
        parts.append(exam_table(training.before, training.after))
    return html.Section(parts, className="panel")


def add_callbacks(app: Dash, twin: Twin) -> None:
    add_job_callbacks(app, twin, DRIVER_JOB)
    add_live_part(app, "driver-live", lambda: live_driver(twin.drivers.site_trained))
    add_live_part(app, "driver-training", lambda: last_training(twin.drivers.latest()))

    @app.callback(
        Input("driver-train", "n_clicks"), State("driver-minutes", "value"), State("floor", "value")
    )
    def train(clicks: int | None, minutes: str, floor: str) -> None:
        if clicks:
            twin.drivers.train(float(minutes), floor=floor)

    @app.callback(row_clicks("use-shipped", "submit_n_clicks"))
    def use_shipped(_: object) -> None:
        clicked_row()
        twin.drivers.use_shipped()
