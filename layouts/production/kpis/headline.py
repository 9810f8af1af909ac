"""The period's figures for the whole shop, and what a reader should know before trusting them."""

from collections import defaultdict

from dash import html
from dash.development.base_component import Component

from layouts.parts import figure, icon, notice
from layouts.production.kpis import measures
from layouts.production.kpis.measures import UNKNOWN, Measure
from layouts.production.times import duration_words
from twin.production.kpis.flags import FULL_SPEED
from twin.production.kpis.results import Flag, Kpis, OrderKpis, Period, Report
from twin.wording import listed

MOST_FLAGS, MOST_NAMED = 30, 8
_FACTORS = (measures.OEE, measures.AVAILABILITY, measures.EFFECTIVENESS, measures.QUALITY)


def headline(period: Period) -> list[Component]:
    overall, orders = period.overall, period.orders
    factors = [_tile(each, overall, _meter(getattr(overall, each.field))) for each in _FACTORS]
    others = [
        _tile(measures.OUTPUT, orders)
        if orders.finished_parts_per_h is not None
        else _tile(measures.PACE._replace(title="Throughput a machine"), overall),
        *(_tile(each, orders) for each in (measures.IN_PROGRESS, measures.LEAD_TIME, measures.ON_TIME)),
        *(_tile(each, overall) for each in (measures.ENERGY, measures.SCRAP, measures.MTBF, measures.MTTR)),
    ]
    return [html.Div(factors, className="panel kpi-factors"), html.Div(others, className="panel kpi-others")]


def flags(report: Report) -> list[Component]:
    """Doubts are in plain sight. The rest is folded away."""
    machines = defaultdict[tuple[bool, str], list[str]](list)
    for flag in report.flags:
        machines[_is_doubt(flag, report.whole), flag.message].append(flag.machine)
    lines = [
        (is_doubt, f"{listed(names, MOST_NAMED)}: {message}")
        for (is_doubt, message), names in machines.items()
    ]
    doubts = [text for is_doubt, text in lines if is_doubt]
    notes = [*doubts[3:], *_silence(report.whole), *(text for is_doubt, text in lines if not is_doubt)]
    more = [f"And {len(notes) - MOST_FLAGS:,} more."] if len(notes) > MOST_FLAGS else []
    items = html.Ul([html.Li(each) for each in (*notes[:MOST_FLAGS], *more)])
    folded = html.Details([html.Summary(f"Notes on the data ({len(notes):,})"), items], className="panel")
    return [*([folded] if notes else []), *(notice(text, "warning") for text in doubts[:3])]


def _is_doubt(flag: Flag, period: Period) -> bool:
    """A single shift may pass 100% just because a lot was counted after its start."""
    is_too_fast = (period.machines[flag.machine].effectiveness or 0) > FULL_SPEED
    return flag.kind == "counts disagree" or (flag.kind == "over 100%" and is_too_fast)


def _silence(period: Period) -> list[str]:
    unknown_s, all_s = period.overall.state_s["unknown"], sum(period.overall.state_s.values())
    if unknown_s < 1:
        return []
    share = f"{unknown_s / all_s:.1%} of the machines' shift time"
    return [f"The state is unknown for {duration_words(unknown_s)}, {share}. That is in no figure."]


def _tile(measure: Measure, figures: Kpis | OrderKpis, *beside: Component) -> Component:
    number, unit = measure.written(figures) or (UNKNOWN, "")
    value: list[Component | str] = [number if unit else html.Span(number, className="kpi-word")]
    if measure in _FACTORS and unit and getattr(figures, measure.field) > FULL_SPEED:
        value.insert(0, icon("exclamation-triangle"))
    return figure(measure.title, html.Span(value), unit, measure.how, *beside)


def _meter(share: float | None) -> Component:
    return html.Span(className="kpi-meter", style={"--share": round(min(share or 0, 1), 3)})
