"""The charts of a report: the timeline, the Pareto of losses, the bottleneck and the material flow."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from layouts import charts
from layouts.charts import Figure, plain
from layouts.production.states import LOOKS
from layouts.production.times import duration_words, wall_time
from twin.production.events import State
from twin.production.kpis.results import Bottleneck, Flow, Loss, Report
from twin.production.shop import Shop

MOST_TIMELINES, MOST_BARS, MOST_LINKS = 100, 8, 80
_LONGEST_LABEL = 26
_OTHER_LOSSES = {"slow running": ("Slow running", charts.MUTED), "scrap": ("Scrap", charts.INK)}
_LOSS_LOOKS = {state: (look.word, look.colour) for state, look in LOOKS.items()} | _OTHER_LOSSES


def timeline(report: Report, shop: Shop, machines: Sequence[str]) -> Figure:
    stretches = defaultdict[State, list[tuple[int, str, int, str]]](list)
    for row, machine in enumerate(machines):
        line = report.timelines[machine]
        ends_s = [*line.starts_s[1:], report.whole.until_s]
        for start_s, end_s, state, reason in zip(
            line.starts_s, ends_s, line.states, line.reasons, strict=True
        ):
            words = (
                f"{'Mostly ' + state if line.is_coarse else LOOKS[state].word}{': ' * bool(reason)}{reason}"
            )
            told = f"{plain(machine)}<br>{plain(words[:80])}, {duration_words(end_s - start_s)}"
            stretches[state].append((row, wall_time(shop, start_s), round(1000 * (end_s - start_s)), told))
    traces = [
        dict(
            zip(("y", "base", "x", "hovertext"), map(list, zip(*stretches[state], strict=True)), strict=True)
        )
        | _bars(look.colour, "%{hovertext}<br>from %{base|%a %-d %b %H:%M:%S}")
        | {"name": look.word}
        for state, look in LOOKS.items()
        if state in stretches
    ]
    span = [wall_time(shop, each) for each in (report.whole.since_s, report.whole.until_s)]
    return charts.figure(
        traces,
        "",
        "",
        xaxis={"type": "date", "range": span, "fixedrange": True},
        yaxis=_rows(machines),
        barmode="overlay",
        showlegend=False,
    )


def pareto(losses: Sequence[Loss]) -> Figure:
    shown = losses[:MOST_BARS]
    names = [_LOSS_LOOKS[each.kind][0] + (f": {each.reason}" if each.reason else "") for each in shown]
    bars = _bars([_LOSS_LOOKS[each.kind][1] for each in shown], "%{hovertext}") | {
        "x": [100 * each.share for each in shown],
        "hovertext": [_loss_words(name, each) for name, each in zip(names, shown, strict=True)],
    }
    so_far = {
        "type": "scatter",
        "mode": "lines+markers",
        "x": [100 * each.cumulative_share for each in shown],
        "y": list(range(len(shown))),
        "line": {"color": charts.ACCENT, "width": 1.5},
        "cliponaxis": False,
        "hovertemplate": "%{x:.0f}% with the larger ones<extra></extra>",
    }
    labels = [
        f"{_short(name)} · {duration_words(each.lost_s)}" for name, each in zip(names, shown, strict=True)
    ]
    return _shares([bars, so_far], "Share of lost time", labels)


def bottleneck(found: Bottleneck) -> Figure:
    shown = dict(list(found.shares.items())[:MOST_BARS])
    colours = [charts.ACCENT if name == found.machine else charts.FAINT for name in shown]
    bars = _bars(colours, "%{x:.1f}%") | {"x": [100 * share for share in shown.values()]}
    labels = [f"{_short(name)} · {share:.0%}" for name, share in shown.items()]
    return _shares([bars], "Share of the time", labels)


def material_flow(flow: Flow) -> Figure:
    links = flow.links[:MOST_LINKS]
    machines = [name for layer in flow.layers for name in layer]
    sankey = {
        "type": "sankey",
        "arrangement": "fixed",
        "valueformat": ",.0f",
        "valuesuffix": " parts",
        "textfont": {"color": charts.INK, "shadow": "none"},
        "node": {
            "label": [plain(_short(name)) for name in machines],
            "color": charts.ACCENT,
            "line": {"width": 0},
            "thickness": 10,
            "hovertemplate": "%{label}: %{value}<extra></extra>",
        },
        "link": {
            "source": [machines.index(each.source) for each in links],
            "target": [machines.index(each.target) for each in links],
            "value": [each.parts for each in links],
            "color": "rgba(1, 2, 1, 0.2)",  # ACCENT, seen through
            "hovertemplate": "%{source.label} to %{target.label}: %{value}<extra></extra>",
        },
    }
    return charts.figure([sankey], "", "")


def _loss_words(name: str, loss: Loss) -> str:
    worst = sorted(loss.machines_s.items(), key=lambda pair: -pair[1])[:5]
    lines = [
        f"{name[:80]}: {loss.share:.1%}",
        *(f"{each}: {duration_words(lost_s)}" for each, lost_s in worst),
    ]
    return "<br>".join(map(plain, lines))


def _bars(colour: object, hover: str) -> dict[str, Any]:
    marker = {"color": colour, "line": {"width": 0}}
    shape = {"type": "bar", "orientation": "h", "width": 0.7}
    return shape | {"marker": marker, "hovertemplate": f"{hover}<extra></extra>"}


def _shares(traces: Sequence[charts.Trace], title: str, labels: Sequence[str]) -> Figure:
    rows = _rows([""] * max(len(labels), MOST_BARS // 2))
    rows |= {"tickvals": list(range(len(labels))), "ticktext": [plain(each) for each in labels]}
    percent = {"range": [0, 104], "ticksuffix": "%", "fixedrange": True}
    return charts.figure(traces, title, "", xaxis=percent, yaxis=rows, showlegend=False)


def _rows(names: Sequence[str]) -> dict[str, Any]:
    """An axis of numbered rows, so that a machine called "7" is no number and two like labels stay two."""
    return {
        "tickvals": list(range(len(names))),
        "ticktext": [plain(_short(each)) for each in names],
        "range": [len(names) - 0.5, -0.5],
        "showgrid": False,
        "fixedrange": True,
    }


def _short(name: str) -> str:
    return name if len(name) <= _LONGEST_LABEL else f"{name[: _LONGEST_LABEL - 1]}…"
