"""Each machine's live forecast, and the chosen one's reasons and readings."""

from collections.abc import Mapping, Sequence
from typing import Any

from dash import html
from dash.development.base_component import Component

from layouts import charts
from layouts.parts import aria, figure, icon, notice
from layouts.production.times import clock_words, duration_words, wall_time
from twin.production.forecasts.outlook import LiveForecast, Trace
from twin.production.sensors import sensor_words
from twin.production.shop import Shop

GAP_SHARE = 0.1
"""Of the chart's height, above each sensor's strip, for its name."""
HOW = {
    "life": "The time to failure at the latest reading, from the sensors since the last repair.",
    "risk": "The chance that the latest reading is one that the history would mark as a failure.",
}
HOW_SURE = {
    "life": "It held the true time left for about 9 in 10 held-out readings.",
    "risk": "9 times in 10 it holds the failure rate of readings with about this risk.",
}
HOW_MUCH = "The change if this input alone were as on a healthy machine. It may not be the cause."


def gauge(forecast: LiveForecast) -> Component | None:
    """The value and its interval, on a scale up to the horizon or to certainty."""
    if forecast.value is None:
        return None
    ends = {"--low": forecast.low, "--value": forecast.value, "--high": forecast.high}
    style = {name: f"{(each or 0) / (forecast.horizon or 1):.0%}" for name, each in ends.items()}
    return html.Span(className="gauge", style=style)


def tile(forecast: LiveForecast, is_chosen: bool) -> Component:
    warning = html.Span([icon("exclamation-triangle-fill"), "Needs attention"], className="forecast-alert")
    reasons = ", ".join(sensor_words(each.column).name for each in forecast.reasons)
    remarks = [f"Mainly {reasons}." if reasons else "", "Less sure." if forecast.cautions else ""]
    return html.Button(
        [
            html.Span([html.Strong(forecast.machine), warning if forecast.needs_attention else None]),
            html.Span(forecast.words, className="hint" if forecast.value is None else "said"),
            gauge(forecast),
            html.Small(" ".join(filter(None, remarks))),
        ],
        id={"action": "forecasts-choose", "row": forecast.machine},
        className="forecast worn" if forecast.needs_attention else "forecast",
        title=HOW[forecast.kind],
        **aria(pressed=str(is_chosen).lower()),
    )


def readings_figure(shop: Shop, traces: Sequence[Trace], leading: Sequence[str]) -> charts.Figure:
    """A strip for each sensor, over one time axis. The `leading` ones stand out."""
    lines, names, usuals = [], [], []
    axes: dict[str, Any] = {}
    for at, trace in enumerate(traces):
        number, top = str(at + 1) if at else "", 1 - at / len(traces)
        title = charts.plain(sensor_words(trace.column).with_unit)
        domain = [max(top - 1 / len(traces), 0), top - GAP_SHARE]
        axes[f"yaxis{number}"] = charts.axis("") | {"domain": domain, "nticks": 4, "anchor": "x"}
        lines.append(
            {
                "x": [wall_time(shop, each) for each in trace.times_s],
                "y": [float(f"{each:.6g}") for each in trace.values],
                "yaxis": f"y{number}",
                "mode": "lines" if len(trace.values) > 12 else "lines+markers",
                "line": {"color": charts.ACCENT if trace.column in leading else charts.MUTED, "width": 1.6},
                "hovertemplate": f"{title}: %{{y}}<br>%{{x}}<extra></extra>",
            }
        )
        place = {
            "xref": "paper",
            "yref": "paper",
            "x": 0,
            "y": domain[1],
            "xanchor": "left",
            "yanchor": "bottom",
        }
        names.append(place | {"text": title, "showarrow": False, "font": {"color": charts.INK}})
        level = {
            "xref": "paper",
            "x0": 0,
            "x1": 1,
            "yref": f"y{number}",
            "y0": trace.usual,
            "y1": trace.usual,
        }
        usuals.append(level | {"type": "line", "line": {"color": charts.MUTED, "width": 1, "dash": "dot"}})
    bottom = {"type": "date", "anchor": lines[-1]["yaxis"], "showgrid": False}
    return charts.figure(
        lines, "", "", xaxis=bottom, annotations=names, shapes=usuals, showlegend=False, **axes
    )


def _figures(forecast: LiveForecast) -> Component | None:
    if forecast.value is None or forecast.low is None or forecast.high is None:
        return None
    number, unit, is_life = forecast.number, forecast.short_unit, forecast.kind == "life"
    label = "Time left" if is_life else "Failure risk"
    return html.Div(
        [
            figure(
                label, number(forecast.value), unit + " or more" * forecast.is_healthy, HOW[forecast.kind]
            ),
            figure(
                "90% interval",
                f"{number(forecast.low)}–{number(forecast.high)}",
                unit,
                HOW_SURE[forecast.kind],
            ),
            *(
                figure(
                    f"Due to {sensor_words(each.column).name}",
                    ("−" if is_life else "+") + number(each.effect),
                    unit if is_life else "points",
                    HOW_MUCH,
                )
                for each in forecast.reasons
            ),
        ],
        className="figures",
    )


def _basis(shop: Shop, forecast: LiveForecast, name: str) -> str:
    facts = [f"By {name}."]
    if forecast.read_s:
        facts.append(f"Last read in full on {clock_words(shop, forecast.read_s)}.")
    if forecast.began_s:
        facts.append(f"This life began on {clock_words(shop, forecast.began_s)}.")
    elif forecast.kind == "life" and forecast.traces:
        facts.append("No repair is on record, so this life counts from its first reading.")
    if forecast.step_s:
        facts.append(f"A point every {duration_words(forecast.step_s)}.")
    return " ".join(facts + ["Dotted: the history's median."] * bool(forecast.traces))


def details(shop: Shop, said: Sequence[LiveForecast], names: Mapping[int, str]) -> Component:
    """Of one machine: its most telling forecast in full, and a line for each other forecaster."""
    first, *others = said
    chart = None
    if first.traces:
        drawn = readings_figure(shop, first.traces, [each.column for each in first.reasons])
        chart = charts.chart("forecasts-readings", drawn, f"The recent readings of {first.machine}")
    wanting = f" It takes: {', '.join(first.wanting)}." if len(first.wanting) > 3 else ""
    return html.Section(
        [
            html.H2(first.machine),
            _figures(first) or notice(f"{first.words}.{wanting}"),
            html.Div([notice(each) for each in first.cautions], className="cautions"),
            chart,
            html.P(_basis(shop, first, names[first.forecaster]), className="hint"),
            *(html.P(f"By {names[each.forecaster]}. {each.words}.", className="hint") for each in others),
        ],
        className="panel",
    )
