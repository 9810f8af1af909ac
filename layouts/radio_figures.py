"""Plotly figures of a radio map: flat over the plan, or as a landscape."""

from typing import Any, NamedTuple

import numpy as np

from layouts.figures import Trace, outline_trace
from twin.plan.model import Plan
from twin.plan.shapes import single_parts
from twin.radio.maps import RadioMap

RELIEF_CELLS = 80
GREY = "#7d8a9c"  # reads in both themes, for what WebGL draws and CSS cannot reach


class Quantity(NamedTuple):
    """What a map shows."""

    unit: str
    colours: tuple[str, str, str]
    """Low to high, as red, green, blue."""


SIGNAL = Quantity("dBm", ("70,110,200", "40,160,190", "60,205,150"))
HEARD = Quantity("heard", SIGNAL.colours)
ERROR = Quantity("m", ("70,150,200", "130,120,215", "225,95,150"))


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
        walls = outline_trace("walls", single_parts(plan.obstacles))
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
