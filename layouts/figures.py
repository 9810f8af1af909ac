"""Plotly figures of a floor. Each trace's uid is a class in `assets/plan.css`, which gives its colours."""

import base64
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import shapely
from dash import Patch, dcc
from dash.development.base_component import Component
from numpy.typing import NDArray
from shapely.geometry.base import BaseGeometry

from twin.levels import LevelName
from twin.plan.model import Bounds, Plan, Role
from twin.radio.maps import RadioMap, places_on
from twin.snapshot import Snapshot

Trace = dict[str, Any]

MOST_LABELS = 500
RELIEF_CELLS = 80
CONFIG: Any = {"displayModeBar": False, "scrollZoom": True, "doubleClick": False, "showTips": False}
GREY = "#7d8a9c"  # reads in both themes, for what WebGL draws and CSS cannot reach


class Quantity(NamedTuple):
    """What a map shows."""

    unit: str
    colours: tuple[str, str, str]
    """Low to high, as red, green, blue."""


SIGNAL = Quantity("dBm", ("70,110,200", "40,160,190", "60,205,150"))
HEARD = Quantity("heard", SIGNAL.colours)
ERROR = Quantity("m", ("70,150,200", "130,120,215", "225,95,150"))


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
        [_picture(plan.backdrop.png, plan.backdrop.bounds)] if plan and plan.backdrop else []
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
    if plan.backdrop:
        return []  # the picture shows it better than its traced outlines do
    decoration = [plan.shapes(Role.DRAWING), *(layer.decoration for layer in plan.layers)]
    return [
        *_role_traces(plan, Role.EQUIPMENT),
        _outlines("drawing", _pieces(shapely.GeometryCollection(decoration))),
        *_role_traces(plan, Role.DOOR),
        *_role_traces(plan, Role.WALL),
    ]


def _role_traces(plan: Plan, role: Role) -> list[Trace]:
    pieces = _pieces(plan.shapes(role))
    is_area = shapely.get_dimensions(pieces) == 2
    return [area_trace(role, pieces[is_area]), _outlines(f"{role}-lines", pieces[~is_area])]


def area_trace(uid: str, areas: Any) -> Trace:
    return _outlines(uid, shapely.orient_polygons(shapely.get_parts(areas))) | {"fill": "toself"}


def places_trace(xy: NDArray[np.float64]) -> Trace:
    marker = {"size": 4}
    return {"uid": "places", "mode": "markers", "marker": marker, "hoverinfo": "skip", **_coordinates(xy)}


def map_traces(shown: RadioMap, quantity: Quantity) -> list[Trace]:
    """Low values fade out, so that the plan shows through."""
    colour_bar = {
        "orientation": "h",
        "x": 0.6,
        "y": 1,
        "yanchor": "top",
        "len": 260,
        "lenmode": "pixels",
        "thickness": 8,
    }
    grid = {"type": "heatmap", "x": shown.x, "y": shown.y, "hoverongaps": False}
    blind = np.zeros(shown.values.shape, bool) if shown.no_fix is None else shown.no_fix
    values = np.where(blind, np.nan, shown.values)
    traces = []
    if np.isfinite(values).any():
        shades = zip((0, 0.5, 1), quantity.colours, (0.08, 0.42, 0.8), strict=True)
        low, high = np.nanpercentile(values, [0.5, 99.5]).tolist()
        traces.append(
            grid
            | {
                "uid": "map",
                "z": values,
                "zmin": low,
                "zmax": max(high, low + 0.1),
                "zsmooth": "fast",
                "colorscale": [[at, f"rgba({colour},{alpha})"] for at, colour, alpha in shades],
                "colorbar": colour_bar
                | {"ticksuffix": f" {quantity.unit}", "nticks": 4, "outlinewidth": 0, "tickangle": 0},
                "hovertemplate": f"%{{z:.1f}} {quantity.unit}<extra></extra>",
            }
        )
    if blind.any():
        grey = [[at, "rgba(110,118,130,0.7)"] for at in (0, 1)]
        no_fix = {"colorscale": grey, "showscale": False, "hovertemplate": "No fix<extra></extra>"}
        traces.append(grid | no_fix | {"uid": "no-fix", "z": np.where(blind, np.float32(1), np.nan)})
    return traces


def relief(shown: RadioMap, quantity: Quantity, plan: Plan | None) -> dict[str, Any]:
    """A map as a landscape, standing on the plan's walls."""
    step = max(1, max(shown.values.shape) // RELIEF_CELLS)
    colours = [[at, f"rgb({colour})"] for at, colour in zip((0, 0.5, 1), quantity.colours, strict=True)]
    surface = {
        "x": shown.x[::step],
        "y": shown.y[::step],
        "z": np.ascontiguousarray(shown.values[::step, ::step]),
    }
    traces: list[Trace] = [{"type": "surface", "colorscale": colours, "showscale": False, **surface}]
    if plan:
        walls = _outlines("walls", _pieces(plan.obstacles))
        ground = np.full(len(walls["x"]), np.nanmin(shown.values))
        traces.append(walls | {"type": "scatter3d", "z": ground, "line": {"color": GREY, "width": 3}})
    width_m, height_m = np.ptp(shown.x), np.ptp(shown.y)
    longest_m = max(width_m, height_m)
    scene: dict[str, Any] = {
        f"{axis}axis": {"title": {"text": title}, "color": GREY, "gridcolor": "rgba(125,138,156,0.25)"}
        for axis, title in zip("xyz", ("x (m)", "y (m)", quantity.unit), strict=True)
    }
    scene["aspectratio"] = {"x": 2 * width_m / longest_m, "y": 2 * height_m / longest_m, "z": 0.5}
    scene["camera"] = {"eye": {"x": -0.5, "y": -1.9, "z": 1.2}}
    layout = {
        "scene": scene,
        "margin": dict.fromkeys("lrtb", 0),
        "paper_bgcolor": "rgba(0,0,0,0)",
        "showlegend": False,
    }
    return {"data": traces, "layout": layout}


def _pieces(geometry: BaseGeometry) -> Any:
    """Single lines and polygons, however deeply they were collected."""
    pieces = shapely.get_parts(geometry)
    while (shapely.get_type_id(pieces) >= shapely.GeometryType.MULTIPOINT).any():
        pieces = shapely.get_parts(pieces)
    return pieces


def _outlines(uid: str, pieces: Any) -> Trace:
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


def _picture(png: bytes, bounds: Bounds) -> dict[str, Any]:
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
