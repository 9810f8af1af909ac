"""The figures of the running shift, above the plan."""

from collections.abc import Collection

from dash import Dash
from dash.development.base_component import Component

from layouts.parts import add_live_part, figure
from layouts.production.kpis import measures
from layouts.production.kpis.measures import Measure
from twin.production.kpis.results import Kpis, OrderKpis, Report
from twin.production.live.state import MachineNow
from twin.twin import Twin

RUNNING = "Machines whose latest event says that they are running. A silent one is unknown, not stopped."
BOTTLENECK = "In this shift, the machine that was most often in the longest unbroken period of activity."


def tiles(report: Report | None, machines: Collection[MachineNow]) -> list[Component]:
    running = sum(each.state == "running" for each in machines)
    overall, orders = (report.whole.overall, report.whole.orders) if report else (None, None)
    has_output = orders and orders.finished_parts_per_h is not None
    slowest = report.bottleneck.machine if report else None
    return [
        figure("Running now", f"{running:,}", f"of {len(machines):,}", RUNNING),
        _tile(measures.OEE, overall),
        _tile(measures.OUTPUT, orders) if has_output or not report else _tile(measures.MADE, overall),
        _tile(measures.SCRAP, overall),
        _tile(measures.ENERGY, overall),
        figure(
            "Bottleneck",
            slowest or "–",
            "" if slowest else "none clear" if report else "not known",
            BOTTLENECK,
        ),
    ]


def _tile(measure: Measure, figures: Kpis | OrderKpis | None) -> Component:
    number, unit = (measure.written(figures) if figures else None) or ("–", "not known")
    title = f"{measure.title} this shift" if measure in (measures.OEE, measures.MADE) else measure.title
    return figure(title, number, unit, f"{measure.how} Since the running shift began.")


def add_callbacks(app: Dash, twin: Twin) -> None:
    production = twin.production
    add_live_part(
        app, "shop-kpis", lambda: tiles(production.reports.current(), production.machines.now().values())
    )
