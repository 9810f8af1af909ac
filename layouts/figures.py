"""Plotly figures of a floor. Each trace's uid is a class in `assets/plan.css`, which gives its colours."""

import base64
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import shapely
from dash import Patch, dcc
from dash.development.base_component import Component
from numpy.typing import NDArray
from shapely.geometry.base import BaseGeometry

from twin.levels import LevelName
from twin.plan.model import Bounds, Plan, Role
from twin.plan.shapes import single_parts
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


def floor_patch(traces: list[Trace], plan: Plan | None, bounds: Bounds | None) -> Patch:
    """A patch, because a whole new figure would lose the operator's pan and zoom."""
    # Labels go to the canvas, which keeps them apart and, unlike Plotly, never reads them as markup.
    labels = [(label.text, label.x, label.y) for label in plan.labels[:MOST_LABELS]] if plan else []
    patch = Patch()
    patch["data"] = traces
    patch["layout"]["meta"] = {"bounds": bounds, "labels": labels}
    patch["layout"]["images"] = (
        [picture(plan.backdrop.png, plan.backdrop.bounds)] if plan and plan.backdrop else []
    )
    patch["layout"]["shapes"] = [_ground(plan.footprint)] if plan and not plan.backdrop else []
    return patch


def site_patch(snapshot: Snapshot, floor: LevelName, maps: Sequence[Trace] = ()) -> Patch:
    """A floor's plan or, where it has none, its surveyed places."""
    plan, model = snapshot.floors.plan_of(floor), snapshot.model
    if plan:
        return floor_patch([*plan_traces(plan), *maps], plan, plan.bounds)
    if model is None or model.names_places:
        return floor_patch([], None, None)
    xy = model.places.xy
    least_x, least_y, greatest_x, greatest_y = np.append(xy.min(axis=0) - 1, xy.max(axis=0) + 1).tolist()
    traces = [places_trace(xy[places_on(model, floor)]), *maps]
    return floor_patch(traces, None, (least_x, least_y, greatest_x, greatest_y))


def plan_traces(plan: Plan) -> list[Trace]:
    """What was traced from a picture is left out, as the picture shows it better."""
    plan = replace(plan, layers=tuple(layer for layer in plan.layers if not layer.traced))
    if not plan.layers:
        return []
    decoration = [plan.shapes(Role.DRAWING), *(layer.decoration for layer in plan.layers)]
    return [
        *_role_traces(plan, Role.EQUIPMENT),
        outline_trace("drawing", single_parts(shapely.GeometryCollection(decoration))),
        *_role_traces(plan, Role.DOOR),
        *_role_traces(plan, Role.WALL),
    ]


def _role_traces(plan: Plan, role: Role) -> list[Trace]:
    pieces = single_parts(plan.shapes(role))
    is_area = shapely.get_dimensions(pieces) == 2
    return [area_trace(role, pieces[is_area]), outline_trace(f"{role}-lines", pieces[~is_area])]


def area_trace(uid: str, areas: Any) -> Trace:
    return outline_trace(uid, shapely.orient_polygons(shapely.get_parts(areas))) | {"fill": "toself"}


def places_trace(xy: NDArray[np.float64]) -> Trace:
    marker = {"size": 4}
    return {"uid": "places", "mode": "markers", "marker": marker, "hoverinfo": "skip", **_coordinates(xy)}


def outline_trace(uid: str, pieces: Any) -> Trace:
    """One trace for many lines and rings, with a gap between them."""
    is_area = shapely.get_dimensions(pieces) == 2
    lines = np.concatenate([pieces[~is_area], shapely.get_rings(pieces[is_area])])
    xy, line = shapely.get_coordinates(lines, return_index=True)
    xy = np.insert(xy, np.flatnonzero(np.diff(line)) + 1, np.nan, axis=0)
    return {"uid": uid, "mode": "lines", "hoverinfo": "skip", **_coordinates(xy)}


def _coordinates(xy: NDArray[np.float64]) -> Trace:
    x, y = np.ascontiguousarray(xy.T.round(3))
    return {"type": "scatter", "x": x, "y": y}


def _ground(footprint: BaseGeometry) -> dict[str, Any]:
    rings = shapely.get_rings(shapely.get_parts(footprint))
    path = "".join("M" + "L".join(f"{x:.3f},{y:.3f}" for x, y in ring.coords) + "Z" for ring in rings)
    return {"type": "path", "path": path, "layer": "below", "xref": "x", "yref": "y", "line": {"width": 0}}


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
