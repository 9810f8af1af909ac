"""The figures of each machine, and of each shift."""

from collections.abc import Sequence

from dash import html
from dash.development.base_component import Component

from layouts.parts import aria
from layouts.production.kpis import measures
from layouts.production.kpis.measures import UNKNOWN
from layouts.production.times import clock_words, duration_words
from twin.production.kpis.results import Kpis, Report
from twin.production.shop import Shop

MOST_ROWS = 100
_COLUMNS = (
    *(measures.OEE, measures.AVAILABILITY, measures.EFFECTIVENESS, measures.QUALITY),
    *(measures.MADE, measures.PACE, measures.SCRAP, measures.ENERGY),
    *(measures.FAILURES, measures.MTBF, measures.MTTR, measures.PLANNED),
)
_SILENT = "Shift time in which the state is not known. It is in no figure."


def machine_table(report: Report, machines: Sequence[str]) -> list[Component]:
    rows = [(name, report.whole.machines[name]) for name in machines]
    return _table("Machine", rows, ("All", report.whole.overall) if len(rows) > 1 else None)


def shift_table(report: Report, shop: Shop, machine: str | None) -> list[Component]:
    """The newest first, of one machine or of all together."""
    whole, *shifts = (
        (f"{clock_words(shop, each.since_s)} · {each.shift}", each.machines.get(machine or "", each.overall))
        for each in (report.whole, *report.shifts[::-1])
    )
    if not shifts:
        return [html.P("No shift lies in this period.", className="hint")]
    return _table("Shift", shifts, ("Whole period", whole[1]) if len(shifts) > 1 else None)


def _table(first: str, rows: list[tuple[str, Kpis]], total: tuple[str, Kpis] | None) -> list[Component]:
    titles = [(each.title, each.how) for each in _COLUMNS] + [("Unknown time", _SILENT)]
    head = [html.Th(first, scope="col"), *(html.Th(title, title=how, scope="col") for title, how in titles)]
    parts = [html.Thead(html.Tr(head)), html.Tbody([_row(*each) for each in rows[:MOST_ROWS]])]
    table = html.Table([*parts, html.Tfoot(_row(*total)) if total else None])
    label = f"KPIs by {first.lower()}"
    more = html.P(f"The first {MOST_ROWS} of {len(rows):,}. The CSV has them all.", className="hint")
    scrolled = html.Div(table, className="scores kpi-table", tabIndex=0, role="region", **aria(label=label))
    return [scrolled, more] if len(rows) > MOST_ROWS else [scrolled]


def _row(name: str, kpis: Kpis) -> Component:
    cells = [
        html.Td(" ".join(written).strip()) if written else html.Td(UNKNOWN, className="kpi-word")
        for written in (each.written(kpis) for each in _COLUMNS)
    ]
    silent = html.Td(duration_words(kpis.state_s["unknown"]))
    return html.Tr([html.Th(name, scope="row", title=name), *cells, silent])
