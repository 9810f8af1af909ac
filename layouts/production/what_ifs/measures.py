"""The figures of one or several results beside their baseline, as a table and as a chart."""

from collections.abc import Mapping, Sequence

from dash import html
from dash.development.base_component import Component

from layouts import charts
from layouts.parts import aria, icon
from twin.production.what_if.results import MEANINGS, Comparison, Difference, Measure, Verdict
from twin.production.what_if.wording import cells

HOW: dict[Measure, str] = {
    "good_per_hour": "Good parts for each hour of shifts, until the run ends.",
    "good_parts": "That left the shop within the period.",
    "on_time_share": "Of the orders due within the period, those whose last lot left by their due date.",
    "flow_time_s": "From an order's release, or the start if later, until a lot leaves. Mean over parts.",
    "lead_time_s": "From the start of a lot's first step until it leaves. Mean over parts.",
    "work_in_progress": "Parts that are started and have not left, averaged over the clock.",
    "kwh_per_good_part": "Running power while working, and idle power while set up, blocked or starved.",
    "scrap_share": "Of the parts that left.",
    "robot_wait_s": "From a call until a robot is free for it.",
    "repair_s": "Of all machines together, after failures. Maintenance does not count.",
}
PAIRED = (
    "The scenario less the baseline, paired run by run. If its interval spans zero, it is within the noise."
)
ICONS: dict[Verdict, str] = {
    "better": "check-circle-fill",
    "worse": "x-circle-fill",
    "within the noise": "dash-circle",
    "unknown": "question-circle",
}
COLOURS = (charts.ACCENT, charts.TEAL, charts.VIOLET, charts.MUTED)


def table(baseline: Comparison, named: Mapping[str, Comparison]) -> Component:
    """They all share that baseline. Of several, each has one column."""
    is_single = len(named) == 1
    titles = ["Changed", "Difference", "Verdict"] if is_single else list(named)
    head = [html.Th(title, scope="col") for title in ("Simulated", "Baseline")]
    head += [html.Th(title, scope="col", title=PAIRED) for title in titles]
    rows = []
    for measure, own in baseline.measures.items():
        title: list[str | Component] = [
            MEANINGS[measure].title,
            html.Span(f" {MEANINGS[measure].unit}", className="unit"),
        ]
        row = [html.Th(title, title=HOW[measure], scope="row"), html.Td(_figure(cells(own, measure)[0]))]
        for comparison in named.values():
            found = comparison.measures[measure]
            _, changed, difference = map(_figure, cells(found, measure))
            parts = [changed, difference, _verdict(found.verdict)]
            row += map(html.Td, parts) if is_single else [html.Td([changed, html.Div(parts[1:])])]
        rows.append(html.Tr(row))
    whole = html.Table([html.Thead(html.Tr(head)), html.Tbody(rows)])
    return html.Div(
        whole, className="scores what-if-measures", tabIndex=0, role="region", **aria(label="Figures")
    )


def _figure(cell: str) -> Component:
    mean, _, half = cell.replace("-", "−").partition(" ")
    return html.Span([mean, html.Small(f" {half}")])


def _verdict(verdict: Verdict) -> Component:
    return html.Span([icon(ICONS[verdict]), verdict], className=f"verdict {verdict.split()[-1]}")


def findings(comparison: Comparison) -> Component:
    """One line to take away."""
    words: list[Component | str] = []
    for verdict in ("better", "worse"):
        if found := [
            MEANINGS[name].title for name, each in comparison.measures.items() if each.verdict == verdict
        ]:
            words += [html.Strong(f"{verdict.capitalize()}: "), f"{', '.join(found).lower()}. "]
    return html.P(words or "No difference is beyond the noise.", className="what-if-finding")


def _percent(found: Difference) -> tuple[float, float] | None:
    """The difference and half its interval, of the baseline's mean."""
    if not (found.change and found.baseline and found.baseline.mean):
        return None
    scale = 100 / found.baseline.mean
    return found.change.mean * scale, (found.change.high - found.change.mean) * scale


def difference_figure(named: Mapping[str, Comparison]) -> charts.Figure:
    traces = [
        _trace(name, comparison, colour)
        for (name, comparison), colour in zip(named.items(), COLOURS, strict=False)
    ]
    titles = [meaning.title for meaning in MEANINGS.values()]
    return charts.figure(
        traces,
        "Simulated change (%)",
        "",
        xaxis={"zeroline": True, "zerolinecolor": charts.MUTED},
        yaxis={"type": "category", "categoryarray": titles, "autorange": "reversed", "showgrid": False},
        scattermode="group",
        scattergap=0.35,
        showlegend=len(traces) > 1,
    )


def _trace(name: str, comparison: Comparison, colour: str) -> charts.Trace:
    known = [
        (each, found, percent) for each, found in comparison.measures.items() if (percent := _percent(found))
    ]
    verdicts: Sequence[Verdict] = [found.verdict for _, found, _ in known]
    inside = [charts.SURFACE if verdict == "within the noise" else colour for verdict in verdicts]
    return {
        "type": "scatter",
        "mode": "markers",
        "orientation": "h",
        "name": charts.plain(name[:40]),
        "x": [mean for *_, (mean, _) in known],
        "y": [MEANINGS[measure].title for measure, *_ in known],
        "error_x": {
            "array": [half for *_, (_, half) in known],
            "color": colour,
            "thickness": 1.5,
            "width": 0,
        },
        "marker": {"size": 9, "color": inside, "line": {"color": colour, "width": 1.5}},
        "text": verdicts,
        "hovertemplate": "%{y}: %{x:+.1f}%, %{text}",
    }
