"""The charts of one model's result."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from layouts.charts import ACCENT, FAINT, INK, MUTED, ON_ACCENT, ROOMY, Figure, axis, figure, plain
from twin.radio.comparing.results import Confusion, Located, Scores, SurveySize

MOST_NUMBERED_LABELS = 15
LONGEST_TICK = 22
LONGEST_PAUSE_SHARE = 0.2
MOST_MOMENTS = 400
"""More would only cover each other."""


def error_cdf(curves: Mapping[str, Sequence[tuple[float, float]]]) -> Figure:
    """The first curve stands out. One that ends below 100% has scans with no fix."""
    traces = [
        {
            "x": [error_m for error_m, _ in curve],
            "y": [100 * share for _, share in curve],
            "name": name,
            "mode": "lines",
            "line": {"width": 1.5, "dash": ("dot", "dash", "dashdot")[number % 3]}
            if number
            else {"width": 3},
            "hovertemplate": "%{y:.0f}% within %{x:.2f} m",
        }
        for number, (name, curve) in enumerate(curves.items())
    ]
    # The last few errors are so large that they would squeeze the rest into a corner.
    reach_m = max((curve[int(0.98 * len(curve))][0] for curve in curves.values() if curve), default=0.0)
    ranges = {"xaxis": {"range": [0, 1.1 * reach_m or 1]}, "yaxis": {"range": [0, 102]}}
    return figure(traces, "Error (m)", "Scans (%)", showlegend=True, **ranges)


def against_time(located: Located) -> Figure:
    moments: list[float] = list(range(1, len(located.x) + 1))
    title, kind = "Scan, in time order" if located.time_s else "Scan, in file order", "linear"
    # Sessions that are days apart would each shrink to a stripe on a true time axis.
    if located.time_s and np.diff(located.time_s).max(initial=0) < LONGEST_PAUSE_SHARE * np.ptp(
        located.time_s
    ):
        moments, title, kind = [1000 * time_s for time_s in located.time_s], "Time (UTC)", "date"
    # Marks and not lines, as several devices may have walked at once.
    drawn = slice(None, None, (len(moments) - 1) // MOST_MOMENTS + 1)
    both = {"x": moments[drawn], "mode": "markers", "hovertemplate": "%{y:.2f} m"}
    traces = [
        both
        | {
            "y": y[drawn],
            "yaxis": y_axis,
            "name": name,
            "legendgroup": name,
            "marker": marker,
            "showlegend": y_axis == "y",
        }
        for name, marker, upper_y, lower_y in (
            ("True", {"color": FAINT, "size": 8, "symbol": "square"}, located.true_x, located.true_y),
            ("Predicted", {"color": ACCENT, "size": 3.5}, located.x, located.y),
        )
        for y_axis, y in (("y2", upper_y), ("y", lower_y))
    ]
    upper = axis("x (m)") | {"domain": [0.54, 1]}
    axes = {"xaxis": {"type": kind}, "yaxis": {"domain": [0, 0.46]}, "yaxis2": upper}
    return figure(traces, title, "y (m)", margin=ROOMY, **axes)


def confusion_matrix(confusion: Confusion) -> Figure:
    """The cells are bars, as a heatmap is a picture and could not follow the theme."""
    true, predicted, scans = np.array(confusion.cells).T
    share = scans / np.bincount(true, scans)[true]
    names = [plain(label) for label in confusion.labels]
    cells = {
        "type": "bar",
        "x": predicted.tolist(),
        "base": (true - 0.47).tolist(),
        "y": [0.94] * len(scans),
        "width": 0.96,
        "marker": {
            "color": ACCENT,
            "opacity": np.where(share > 0.5, 0.8 + 0.2 * share, 0.1 + 0.7 * share).tolist(),
        },
        "hovertext": [
            f"{names[row]} taken for {names[column]}: {count:,} scans"
            for row, column, count in confusion.cells
        ],
        "hoverinfo": "text",
    }
    numbers = {
        "x": predicted.tolist(),
        "y": true.tolist(),
        "mode": "text",
        "text": [f"{count:,}" for count in scans],
        "textfont": {"color": [ON_ACCENT if each > 0.5 else INK for each in share], "size": 11},
        "hoverinfo": "skip",
        "visible": len(names) <= MOST_NUMBERED_LABELS,
    }
    step = len(names) // (MOST_NUMBERED_LABELS + 6) + 1
    ticks: dict[str, Any] = {
        "tickvals": list(range(0, len(names), step)),
        "ticktext": [plain(_shortened(label)) for label in confusion.labels[::step]],
        "tickfont": {"size": 11},
        "showgrid": False,
        "fixedrange": True,
    }
    return figure(
        [cells, numbers],
        "Predicted",
        "True",
        xaxis=ticks | {"range": [-0.5, len(names) - 0.5]},
        yaxis=ticks | {"range": [len(names) - 0.5, -0.5]},
        barmode="overlay",
        showlegend=False,
    )


def _shortened(label: str) -> str:
    label = label.replace("Building ", "B").replace(", floor ", " F")
    return label if len(label) <= LONGEST_TICK else label[: LONGEST_TICK - 1] + "…"


def by_survey_size(sizes: Sequence[SurveySize], names_places: bool) -> Figure:
    def value(scores: Scores) -> float | None:
        return 100 * scores.accuracy if names_places else scores.mean_error_m

    return _two_lines(
        [size.scans for size in sizes],
        {
            "Tested": [value(size.validation) for size in sizes],
            "Training": [value(size.training) for size in sizes],
        },
        "Scans trained on",
        "Accuracy (%)" if names_places else "Mean error (m)",
    )


def by_epoch(losses: Sequence[tuple[float | None, float | None]]) -> Figure:
    training, validation = zip(*losses, strict=True)
    return _two_lines(
        range(1, len(losses) + 1), {"Validation": validation, "Training": training}, "Epoch", "Loss"
    )


def _two_lines(
    x: Sequence[int], lines: Mapping[str, Sequence[float | None]], x_title: str, y_title: str
) -> Figure:
    both = {"x": list(x), "mode": "lines+markers" if len(x) < 10 else "lines", "hovertemplate": "%{y:.2f}"}
    styles = {"color": ACCENT, "width": 2.5}, {"color": MUTED, "width": 1.5, "dash": "dash"}
    traces = [
        both | {"y": list(y), "name": name, "line": style}
        for (name, y), style in zip(lines.items(), styles, strict=True)
    ]
    return figure(traces, x_title, y_title, yaxis={"rangemode": "tozero"}, hovermode="x")
