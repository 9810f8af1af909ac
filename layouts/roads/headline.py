"""The four figures above the network, each with its trend."""

from collections.abc import Sequence
from typing import NamedTuple

from dash import Dash, html
from dash.development.base_component import Component

from layouts.parts import add_live_part, aria, figure, icon, live_part
from twin.traffic.state import Figures, Traffic
from twin.twin import Twin

TREND_S = 300
SPARK_S = 900


class Kpi(NamedTuple):
    label: str
    field: str
    unit: str
    decimals: int
    how: str


KPIS = (
    Kpi(
        "Mean delay",
        "mean_delay_s",
        "s",
        1,
        "The time that a vehicle has lost against driving freely, waiting to enter included, "
        "as a mean since the run began.",
    ),
    Kpi("Queue", "queued", "vehicles", 0, "Vehicles that stand now, or wait to enter the network."),
    Kpi(
        "Throughput",
        "throughput_per_h",
        "vehicles/h",
        0,
        "Vehicles that ended their trips in the last five simulated minutes, as a rate an hour.",
    ),
    Kpi("CO₂", "co2_kg", "kg", 1, "Emitted by all vehicles since the run began, by SUMO's emission model."),
)
UNKNOWN_FROM_OUTSIDE = ("mean_delay_s", "throughput_per_h", "co2_kg")


def layout() -> Component:
    return html.Div(live_part("road-kpis", className="figures"), className="kpis")


def tiles(traffic: Traffic) -> list[Component]:
    history = [(time_s, then) for time_s, then in traffic.history if traffic.time_s - time_s <= SPARK_S]
    return [_tile(kpi, traffic, history) for kpi in KPIS]


def _tile(kpi: Kpi, traffic: Traffic, history: Sequence[tuple[float, Figures]]) -> Component:
    if traffic.status == "none" or (traffic.status == "outside" and kpi.field in UNKNOWN_FROM_OUTSIDE):
        return figure(kpi.label, "–", "not known", kpi.how)
    now = getattr(traffic.figures, kpi.field)
    series = [*((time_s, getattr(then, kpi.field)) for time_s, then in history), (traffic.time_s, now)]
    how = f"{kpi.how} The curve shows the last {SPARK_S // 60} simulated minutes."
    trend = [_change(series, kpi), _sparkline(series)] if traffic.time_s > series[0][0] else []
    return figure(kpi.label, f"{now:,.{kpi.decimals}f}", kpi.unit, how, *trend)


def _change(series: Sequence[tuple[float, float]], kpi: Kpi) -> Component | None:
    now_s, now = series[-1]
    then_s, then = next(point for point in series if now_s - point[0] <= TREND_S)
    if not (minutes := round((now_s - then_s) / 60)):
        return None
    change = round(now - then, kpi.decimals)
    arrow = "arrow-up-right" if change > 0 else "arrow-down-right" if change < 0 else "arrow-right"
    unit = f" {kpi.unit}".removeprefix(" vehicles")
    amount = f"{change:+,.{kpi.decimals}f}{unit}".replace("-", "−") if change else "No change"
    return html.Span([icon(arrow), f"{amount} in {minutes} min"], className="trend")


def _sparkline(series: Sequence[tuple[float, float]]) -> Component:
    """Cut out by CSS, as four Plotly figures a second would keep the browser busy."""
    first_s, last_s, highest = series[0][0], series[-1][0], max(value for _, value in series) or 1
    corners = ", ".join(
        f"{100 * (time_s - first_s) / (last_s - first_s):.1f}% {92 - 88 * value / highest:.0f}%"
        for time_s, value in series
    )
    outline = f"polygon(0 100%, {corners}, 100% 100%)"
    return html.Span(className="sparkline", style={"clipPath": outline}, **aria(hidden="true"))


def add_callbacks(app: Dash, twin: Twin) -> None:
    add_live_part(app, "road-kpis", lambda: tiles(twin.roads.live.traffic))
