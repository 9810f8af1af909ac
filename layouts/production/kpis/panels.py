"""The panels that hold a report's charts, each of which says what it needs when it has nothing to show."""

from collections.abc import Sequence

from dash import html
from dash.development.base_component import Component

from layouts.charts import chart
from layouts.parts import panel
from layouts.production.kpis import plots
from layouts.production.states import LOOKS
from twin.production.kpis.results import Report
from twin.production.shop import Shop

_ACTIVE_PERIODS = (
    "At each moment, the machine that has been running, setting up or in repair for longest without "
    "waiting holds the others up."
)


def timeline_panel(report: Report, shop: Shop, machines: Sequence[str]) -> Component:
    shown = machines[: plots.MOST_TIMELINES]
    lines = [report.timelines[name] for name in shown]
    used = {state for line in lines for state in line.states}
    keys = [
        html.Li([html.Span(style={"background": f"var(--state-{state})"}), look.word])
        for state, look in LOOKS.items()
        if state in used
    ]
    hints = []
    if any(line.is_coarse for line in lines):
        hints.append("Each slot shows its longest state. Choose a shorter period to see every stop.")
    if len(shown) < len(machines):
        hints.append(f"These are the first {len(shown)} machines.")
    row_rem = 1.9 if len(shown) <= 12 else 1.15
    drawn = chart("kpi-timeline", plots.timeline(report, shop, shown), "The state of each machine over time")
    return html.Section(
        [
            html.Div([html.H2("States"), html.Ul(keys, className="kpi-legend")], className="heading"),
            drawn,
            _hint(" ".join(hints)) if hints else None,
        ],
        className="panel kpi-wide",
        style={"--chart-height": f"{3.2 + row_rem * len(shown):.1f}rem"},
    )


def losses_panel(report: Report) -> Component:
    if not report.losses:
        return panel("Largest losses", _hint("No planned time is known to have been lost."))
    label = f"A Pareto chart of lost time. The largest loss is {report.losses[0].kind}."
    how = "Planned time lost to stops, slow running and scrap. The line adds the shares up."
    return panel("Largest losses", _hint(how), chart("kpi-losses", plots.pareto(report.losses), label))


def bottleneck_panel(report: Report) -> Component:
    found = report.bottleneck
    if not found.shares:
        return panel("Bottleneck", _hint("Unknown. It needs two machines whose states are known at once."))
    title = f"Bottleneck: {found.machine or 'none stands out'}"
    return panel(title, _hint(_ACTIVE_PERIODS), chart("kpi-bottleneck", plots.bottleneck(found), title))


def flow_panel(report: Report) -> Component:
    if not report.flow.links:
        needs = "Unknown. It needs counts that name their order, from two machines that worked on it."
        return panel("Material flow", _hint(needs))
    most = report.flow.links[0]
    label = f"Parts between machines. Most went from {most.source} to {most.target}: {most.parts:,.0f}."
    how = "The wider the band, the more parts went from one machine to the next."
    drawn = chart("kpi-flow", plots.material_flow(report.flow), label)
    return panel("Material flow", _hint(how), html.Div(drawn, className="kpi-scrolled", tabIndex=0))


def _hint(text: str) -> Component:
    return html.P(text, className="hint")
