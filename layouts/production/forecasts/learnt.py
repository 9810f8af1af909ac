"""What each forecaster learnt, and how well it did on readings that it had not seen."""

from dash import html
from dash.development.base_component import Component

from layouts.parts import aria, asking_button, figure, icon, notice
from twin.production.forecasts.forecaster import Summary, Validation
from twin.production.forecasts.outlook import short_unit
from twin.production.forecasts.shelf import StoredForecaster

HELD_OUT: dict[Validation, str] = {
    "machine": "whole machines that it had not seen",
    "time": "later periods, each forecast from those before it",
    "stratified": "shuffled readings that it had not seen, as the history names no machines or times",
}


def scores(summary: Summary) -> list[Component]:
    quality = summary.quality
    if summary.kind == "life":
        unit = short_unit(summary.unit)
        error = "Root mean square error of the time left, capped at the horizon, on held-out readings."
        own = figure("Error (RMSE)", f"{quality.score:,.3g}", unit, error)
        by_age = "The same error for a forecast that knows only how old a machine is."
        naive = figure("From age alone", f"{quality.naive_score:,.3g}", unit, by_age)
        covered = "held-out readings within the horizon of a failure"
    else:
        area = "Area under the precision-recall curve on held-out readings. 1 is perfect."
        own = figure("PR-AUC", f"{quality.score:.2f}", "of 1", area)
        by_chance = "What guessing would score: the share of failures."
        naive = figure("By chance", f"{quality.naive_score:.2f}", "of 1", by_chance)
        covered = "held-out bands of risk"
    if quality.coverage is None:
        return [own, naive]
    how = f"The share of {covered} for which the 90% interval held."
    return [own, naive, figure("Intervals held", f"{100 * quality.coverage:.0f}", "%", how)]


def _left_out(summary: Summary) -> list[Component]:
    rows = [
        html.Li(
            [icon("shield-x" if each.leaks else "dash"), html.Span([html.B(each.column), f" {each.why}."])]
        )
        for each in summary.left_out
    ]
    leaks = [row for row, each in zip(rows, summary.left_out, strict=True) if each.leaks]
    idle = [row for row, each in zip(rows, summary.left_out, strict=True) if not each.leaks]
    shown: list[Component] = []
    if leaks:
        shown += [html.H3("Left out, as they give the answer away"), html.Ul(leaks, className="left-out")]
    if idle:
        title = html.Summary(f"Left out with nothing to teach: {len(idle)}")
        shown.append(html.Details([title, html.Ul(idle, className="left-out")]))
    return shown


def card(stored: StoredForecaster) -> Component:
    summary, name = stored.summary, stored.name
    learnt = "Failure risk"
    if summary.horizon:
        learnt = f"Remaining life, up to {summary.horizon:g} {short_unit(summary.unit)}"
    roles = {"Machine": summary.machine, "Time": summary.time, "Failure": summary.failure}
    sensors = [
        f"{each.column}={word}" if word else each.column
        for each in summary.inputs
        for word in each.categories or [""]
    ]
    remove = asking_button(
        "Remove",
        "forecaster-remove",
        stored.id,
        f"Remove the forecaster {name} from this site, with its history?",
        f"Remove {name}",
    )
    download = html.A(
        "Download",
        href=f"./api/v1/forecasters/{stored.id}/file",
        className="btn btn-sm btn-quiet",
        title="For floortwin forecast run",
        **aria(label=f"Download the forecaster {name}"),
    )
    return html.Section(
        [
            html.Div([html.H2(name), html.Div([download, remove], className="buttons")], className="heading"),
            html.P(
                [html.B(learnt), f", from {summary.readings:,} readings with {summary.failures:,} failures."]
            ),
            html.Div(scores(summary), className="figures compact"),
            html.P(
                f"Scored in {summary.quality.folds} folds on {HELD_OUT[summary.quality.validation]}. "
                + " ".join(f"{role}: {column}." for role, column in roles.items() if column),
                className="hint",
            ),
            html.H3("Inputs, which a machine must send as sensors"),
            html.Ul([html.Li(each, className="chip") for each in sensors], className="inputs"),
            *_left_out(summary),
            *(notice(note) for note in summary.notes),
        ],
        className="panel forecaster",
        key=str(stored.id),
    )
