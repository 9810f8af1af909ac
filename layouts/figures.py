"""Plotly figures of a floor. Each trace's uid is a class in `assets/plan.css`, which gives its colours."""

import base64
from collections.abc import Sequence
from typing import Any

import numpy as np
import shapely
from dash import Patch, dcc
from dash.development.base_component import Component
from numpy.typing import NDArray
from shapely.geometry.base import BaseGeometry

from layouts.plan_shapes import GROUND, REACH, Shape, lines_of, plan_shapes, shapes_of
from twin.levels import LevelName
from twin.plan.model import Bounds, Plan
from twin.radio.maps import places_on
from twin.snapshot import Snapshot

Trace = dict[str, Any]

MOST_LABELS = 500
CONFIG: Any = {"displayModeBar": False, "scrollZoom": True, "doubleClick": False, "showTips": False}


def empty_graph(graph_id: str) -> Component:
    layout = {
        "xaxis": {"visible": False, "range": [0, 20]},
        "yaxis": {"visible": False, "range": [0, 10], "scaleanchor": "x"},
        "margin": {"l": 0, "r": 0, "t": 0, "b": 0, "autoexpand": False},
        "dragmode": "pan",
        "showlegend": False,
        "paper_bgcolor": "rgba(0,0,0,0)",
        "plot_bgcolor": "rgba(0,0,0,0)",
    }
    return dcc.Graph(
        graph_id, figure={"data": [], "layout": layout}, config=CONFIG, responsive=True, className="plan"
    )


def floor_patch(
    traces: Sequence[Trace], plan: Plan | None, bounds: Bounds | None, reach: BaseGeometry | None = None
) -> Patch:
    """A patch, because a whole new figure would lose the operator's pan and zoom."""
    # Labels go to the canvas, which keeps them apart and, unlike Plotly, never reads them as markup.
    labels = [(label.text, label.x, label.y) for label in plan.labels[:MOST_LABELS]] if plan else []
    patch = Patch()
    patch["data"] = list(traces)
    patch["layout"]["meta"] = {"bounds": bounds, "labels": labels}
    patch["layout"]["images"] = (
        [picture(plan.backdrop.png, plan.backdrop.bounds)] if plan and plan.backdrop else []
    )
    patch["layout"]["shapes"] = _shapes(plan, traces, reach) if plan else []
    return patch


def _shapes(plan: Plan, traces: Sequence[Trace], reach: BaseGeometry | None) -> list[Shape]:
    """Walls lie over a radio map, and dots over the walls."""
    has_dots = any(trace.get("mode") == "markers" for trace in traces)
    return [
        *([] if plan.backdrop else shapes_of(plan.footprint, GROUND, "below")),
        *([] if reach is None else shapes_of(reach, REACH, "between")),
        *plan_shapes(plan, "between" if has_dots else "above"),
    ]


def site_patch(snapshot: Snapshot, floor: LevelName, maps: Sequence[Trace] = ()) -> Patch:
    """A floor's plan or, where it has none, its surveyed places."""
    plan, model = snapshot.floors.plan_of(floor), snapshot.model
    if plan:
        return floor_patch(maps, plan, plan.bounds)
    if model is None or model.names_places:
        return floor_patch([], None, None)
    xy = model.places.xy
    least_x, least_y, greatest_x, greatest_y = np.append(xy.min(axis=0) - 1, xy.max(axis=0) + 1).tolist()
    traces = [places_trace(xy[places_on(model, floor)]), *maps]
    return floor_patch(traces, None, (least_x, least_y, greatest_x, greatest_y))


def places_trace(xy: NDArray[np.float64]) -> Trace:
    marker = {"size": 4}
    return {"uid": "places", "mode": "markers", "marker": marker, "hoverinfo": "skip", **_coordinates(xy)}


def outline_trace(uid: str, pieces: Any) -> Trace:
    """One trace for many lines and rings, with a gap between them."""
    xy, line = shapely.get_coordinates(lines_of(pieces), return_index=True)
    xy = np.insert(xy, np.flatnonzero(np.diff(line)) + 1, np.nan, axis=0)
    return {"uid": uid, "mode": "lines", "hoverinfo": "skip", **_coordinates(xy)}


def _coordinates(xy: NDArray[np.float64]) -> Trace:
    x, y = np.ascontiguousarray(xy.T.round(3))
    return {"type": "scatter", "x": x, "y": y}


def picture(png: bytes, bounds: Bounds) -> dict[str, Any]:
    least_x, least_y, greatest_x, greatest_y = bounds
    return {
        "source": "data:image/png;base64," + base64.b64encode(png).decode(),
        "xref": "x",
        "yref": "y",
        "x": least_x,
        "y": greatest_y,
        "sizex": greatest_x - least_x,
        "sizey": greatest_y - least_y,
        "sizing": "stretch",
        "layer": "below",
    }
