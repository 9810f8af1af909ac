"""The Compare tab: the controllers on the same demand, with confidence intervals."""

from collections.abc import Sequence

import dash_bootstrap_components as dbc
from dash import Dash, Input, State, html
from dash.development.base_component import Component

from layouts import charts
from layouts.parts import add_live_part, aria, field, for_operators, live_part, panel
from layouts.uploads import add_job_callbacks, job_list
from twin.errors import InputError
from twin.intervals import Interval
from twin.traffic.results import CONTROLLERS, TITLES, Comparison, Controller, Standing
from twin.traffic.studies import COMPARISON_JOB, Contest
from twin.twin import Twin

RUNS = (3, 5, 10, 20, 30)
KEY = "Whiskers, ± and brackets are 95% confidence intervals. A blue bar is clearly under the own plan's."
COLUMNS = (
    ("Delay", "s", "Time lost against driving freely, waiting to enter included, for each vehicle due."),
    ("Trip", "s", "From when a vehicle was due until it arrived. A lower speed limit cannot flatter it."),
    ("Arrived", "", "Vehicles that ended their trips within the run."),
)


def layout(twin: Twin) -> Component:
    rivals = dbc.Checklist(
        [{"label": TITLES[name], "value": name} for name in CONTROLLERS[1:]],
        list(CONTROLLERS[1:]),
        id="road-rivals",
        className="chips",
        inputClassName="btn-check",
    )
    runs = [{"label": f"{count} runs each", "value": str(count)} for count in RUNS]
    starting = [
        field(
            "Repeat",
            dbc.Select(id="road-runs", options=runs, value=str(Contest.model_fields["runs"].default)),
        ),
        html.Button("Compare", id="road-compare", className="btn btn-primary"),
    ]
    asking = panel(
        "Compare with the own plan",
        html.P(
            "Each controller meets the same demand, run after run, while the live roads go on. "
            "Measures in force are left out.",
            className="hint",
        ),
        html.Div(rivals, role="group", **aria(label="Controllers")),
        for_operators(html.Div(starting, className="with-button")),
        job_list(COMPARISON_JOB),
    )
    return html.Div([asking, live_part("road-comparison")])


def within_noise(standing: Standing) -> bool:
    return standing.delay_change_s.low <= 0 <= standing.delay_change_s.high


def finding(standing: Standing) -> str:
    change = standing.delay_change_s
    spread = f"{change.low:+,.1f} to {change.high:+,.1f} s".replace("-", "−")
    if within_noise(standing):
        return f"the difference is within the noise ({spread})."
    return f"{abs(change.mean):,.1f} s {'less' if change.mean < 0 else 'more'} delay a vehicle ({spread})."


def delay_figure(standings: Sequence[Standing]) -> charts.Figure:
    delays = [standing.delay_s for standing in standings]
    trace = {
        "x": [delay.mean for delay in delays],
        "y": [TITLES[standing.controller] for standing in standings],
        "error_x": {
            "array": [delay.high - delay.mean for delay in delays],
            "arrayminus": [delay.mean - delay.low for delay in delays],
            "color": charts.INK,
            "thickness": 1.5,
        },
        "type": "bar",
        "orientation": "h",
        "width": 0.55,
        "marker": {
            "color": [charts.ACCENT if each.delay_change_s.high < 0 else charts.FAINT for each in standings]
        },
        "hovertemplate": "%{y}: %{x:.1f} s<extra></extra>",
    }
    return charts.figure([trace], "Mean delay (s)", "", yaxis={"autorange": "reversed", "showgrid": False})


def _cell(interval: Interval, decimals: int) -> Component:
    half = (interval.high - interval.low) / 2
    return html.Td([f"{interval.mean:,.{decimals}f}", html.Small(f" ± {half:,.{decimals}f}")])


def table(standings: Sequence[Standing]) -> Component:
    titles = [html.Th([name, html.Small(unit)], title=how, scope="col") for name, unit, how in COLUMNS]
    rows = [
        html.Tr(
            [
                html.Th(TITLES[each.controller], scope="row"),
                _cell(each.delay_s, 1),
                _cell(each.trip_s, 1),
                _cell(each.arrived, 0),
            ]
        )
        for each in standings
    ]
    whole = html.Table([html.Thead(html.Tr([html.Th("Controller", scope="col"), *titles])), html.Tbody(rows)])
    return html.Div(whole, className="scores", tabIndex=0, role="region", **aria(label="The controllers"))


def result(comparison: Comparison | None) -> Component | None:
    if comparison is None:
        return None
    standings = comparison.standings
    findings = [
        html.Li([html.Strong(f"{TITLES[each.controller]}: "), finding(each)]) for each in standings[1:]
    ]
    return panel(
        f"{comparison.runs} runs each, simulated",
        charts.chart("road-delays", delay_figure(standings), "Each controller's mean delay, as in the table"),
        table(standings),
        html.H3("Against the own plan"),
        html.Ul(findings, className="findings"),
        html.P(KEY, className="hint"),
    )


def add_callbacks(app: Dash, twin: Twin) -> None:
    add_job_callbacks(app, twin, COMPARISON_JOB)
    add_live_part(app, "road-comparison", lambda: result(twin.roads.comparison))

    @app.callback(
        Input("road-compare", "n_clicks"), State("road-rivals", "value"), State("road-runs", "value")
    )
    def compare(clicks: int | None, rivals: list[Controller], runs: str) -> None:
        if clicks and not rivals:
            raise InputError("Choose at least one controller to compare with the own plan.")
        if clicks:
            twin.roads.compare(rivals, int(runs))
