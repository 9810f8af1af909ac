"""The two pictures of an alignment: the survey in its own coordinates, and the plan with the fit over it."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from dash import Patch

from layouts import charts
from layouts.figures import places_trace
from layouts.radio.view import drawn, marker
from models.locating.readings import Floats
from twin.levels import LevelName
from twin.radio.aligning import Fit
from twin.radio.alignment import Pair
from twin.snapshot import Snapshot

MOST_SPOTS = 3_000
RING = {"color": charts.ACCENT, "width": 3}
Point = tuple[float, float]


def survey_figure(
    spots: Floats, points: dict[str, Point], pairs: Sequence[Pair], picked: Point | None, view: str
) -> charts.Figure:
    """`points` are access points by name. The operator's zoom lasts while `view` is the same."""
    paired = [pair.survey for pair in pairs]
    traces = [
        _dots(_thinned(spots), {"size": 8, "color": charts.TEAL}),
        _dots(list(points.values()), {"size": 12, "color": charts.INK, "symbol": "triangle-up"})
        | {"text": [charts.plain(name) for name in points], "hovertemplate": "%{text}<extra></extra>"},
        _dots(paired, {"size": 20, "color": charts.ACCENT})
        | {
            "mode": "markers+text",
            "text": list(range(1, len(pairs) + 1)),
            "textfont": {"color": charts.ON_ACCENT},
        },
        _dots([picked] if picked else [], {"size": 18, "color": charts.CLEAR, "line": RING}),
    ]
    same_scale = {"scaleanchor": "x", "constrain": "domain"}
    layout: dict[str, Any] = {"xaxis": {"constrain": "domain"}, "yaxis": same_scale, "uirevision": view}
    return charts.figure(traces, "x", "y", showlegend=False, dragmode="zoom", **layout)


def plan_patch(
    snapshot: Snapshot,
    floor: LevelName,
    spots: Floats,
    points: dict[str, Point],
    pairs: Sequence[Pair],
    picked: Point | None,
    fit: Fit | None,
) -> Patch:
    """Without a fit, the survey lies where its own coordinates put it."""
    landed = list(points.values())
    lines = []
    if fit:
        spots, landed = fit.spots, fit.alignment.to_plan(landed).tolist()
        for pair, residual_m in zip(pairs, fit.alignment.residuals_m, strict=True):
            ends = [pair.plan, fit.alignment.to_plan(pair.survey)[0].tolist()]
            text = f"{residual_m:.2f} m" if len(pairs) > 2 else ""
            lines.append(
                {"style": "changed", "points": ends, "text": text, "middle": np.mean(ends, 0).tolist()}
            )
    markers = [marker(name, x, y, "known") for name, (x, y) in zip(points, landed, strict=True)]
    markers += [marker(str(number), *pair.plan, "chosen") for number, pair in enumerate(pairs, 1)]
    markers += [marker("", *picked, "suggested")] if picked else []
    dots = places_trace(_thinned(spots)) | {"uid": "landed", "marker": {"size": 8}}
    patch = drawn(snapshot, floor, markers, [dots])
    patch["layout"]["meta"]["lines"] = lines
    return patch


def _dots(xy: Any, style: dict[str, Any]) -> charts.Trace:
    x, y = np.reshape(xy, (-1, 2)).T.tolist()
    solid = {"opacity": 1, "line": {"width": 0}} | style
    return {"x": x, "y": y, "mode": "markers", "marker": solid, "hovertemplate": "%{x}, %{y}<extra></extra>"}


def _thinned(spots: Floats) -> Floats:
    return spots[:: len(spots) // MOST_SPOTS + 1]
