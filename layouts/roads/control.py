"""The Control tab: who runs the signals, the operator's measures, and the controller's recommendations."""

from dash import Dash, html
from dash.development.base_component import Component

from layouts.parts import (
    add_live_part,
    clicked_button,
    clicked_row,
    icon,
    live_part,
    notice,
    panel,
    row_button,
    row_clicks,
    switch,
)
from layouts.roads import measures
from layouts.uploads import add_cancel_callback, job_row
from twin.jobs.jobs import JobState
from twin.traffic.results import TITLES, Choice
from twin.traffic.state import Traffic
from twin.traffic.studies import TRIAL_JOB
from twin.twin import Twin

MOST_RECOMMENDATIONS = 5
WHAT_IT_DOES: dict[Choice, str] = {
    "fixed": "The signals follow the scenario's own plan.",
    "actuated": "A green is held while traffic keeps arriving, and ends at a gap.",
    "max-pressure": "Green goes to the ways with the most traffic waiting and the most room beyond.",
    "ddpg": "A learned policy sets signal timing and speed limits.",
}


def layout(twin: Twin) -> Component:
    return html.Div(
        [
            panel("Signal control", live_part("road-controller", className="cards")),
            measures.layout(),
            panel("Recommendations", live_part("road-advice")),
        ]
    )


def controller(twin: Twin) -> list[Component | None]:
    roads, traffic = twin.roads, twin.roads.live.traffic
    chosen = roads.choice
    return [
        switch("road-choice", "Controller", TITLES, chosen),
        *(best(twin, traffic) if chosen == "best" else [html.P(WHAT_IT_DOES[chosen], className="hint")]),
        permission(traffic),
    ]


def best(twin: Twin, traffic: Traffic) -> list[Component]:
    if verdict := twin.roads.verdict:
        return [notice([html.H3(f"In charge: {TITLES[verdict.controller]}"), verdict.reason])]
    words = "Best tries each controller in the twin, on other demand, and takes the winner."
    if not twin.roads.current:
        return [html.P(words, className="hint")]
    # A trial that is done was another scenario's, or this one would have its verdict.
    trials = [job_row(job) for job in twin.jobs.recent(TRIAL_JOB) if job.state != JobState.DONE]
    return [html.P(f"{words} Until then: {TITLES[traffic.controller]}.", className="hint"), *trials]


def permission(traffic: Traffic) -> Component | None:
    if not traffic.attached:
        return None
    if traffic.allowed:
        words = f"The twin may change signals and lanes in the SUMO at {traffic.attached}."
        button = row_button("Withdraw", "road-allow", 0, "Withdraw permission")
    else:
        words = f"The twin only watches the SUMO at {traffic.attached}, and recommends."
        button = row_button("Allow changes", "road-allow", 1, "Allow changes", primary=True)
    return notice([html.P(words), button], "warning" if traffic.allowed else "calm")


def advice(traffic: Traffic) -> Component:
    if not traffic.recommendations:
        quiet = traffic.controller == "fixed" and traffic.map.lanes
        return html.P("The own plan makes none." if quiet else "None so far.", className="hint")
    rows = []
    for each in traffic.recommendations[:MOST_RECOMMENDATIONS]:
        symbol, fate = ("check2", "Applied") if each.applied else ("lightbulb", "Not applied")
        minutes, seconds = divmod(int(each.time_s), 60)
        about = f"{minutes // 60 % 24:02}:{minutes % 60:02}:{seconds:02} · {fate} · signal {each.junction}"
        rows.append(html.Li([icon(symbol), html.Div([html.Span(each.words), html.Small(about)])]))
    return html.Ul(rows, className="rows states ruled advice")


def add_callbacks(app: Dash, twin: Twin) -> None:
    measures.add_callbacks(app, twin)
    add_cancel_callback(app, twin, TRIAL_JOB)
    add_live_part(app, "road-controller", lambda: controller(twin))
    add_live_part(app, "road-advice", lambda: advice(twin.roads.live.traffic))

    @app.callback(row_clicks("road-choice"))
    def choose(_: object) -> None:
        twin.roads.choose(clicked_button()["row"])

    @app.callback(row_clicks("road-allow"))
    def allow(_: object) -> None:
        twin.roads.live.allow(bool(clicked_row()))
