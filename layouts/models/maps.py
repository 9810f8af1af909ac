"""A model's errors, drawn on the plan."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import shapely

from layouts.charts import ACCENT, DANGER, INK, ROOMY, SURFACE, WARNING, Figure, Trace, figure
from layouts.figures import picture
from layouts.plan_shapes import plan_shapes
from models.locating.readings import Floats
from twin.plan.model import Plan
from twin.radio.comparing.results import Located

MOST_LINES = 150
SMALLEST_MARK_PX, LARGEST_MARK_PX = 4, 26


@dataclass(frozen=True)
class Scans:
    true_xy: Floats
    xy: Floats
    """NaN for no fix."""

    @classmethod
    def on_level(cls, located: Located, level: int) -> Self:
        here = np.array(located.level) == level
        true_xy, xy = np.array([[located.true_x, located.true_y], [located.x, located.y]], np.float64)
        return cls(true_xy.T[here], xy.T[here])


def blank() -> Figure:
    return figure([], "", "", xaxis={"visible": False}, yaxis={"visible": False})


def error_map(scans: Scans, plan: Plan | None) -> Figure:
    errors_m = np.hypot(*(scans.xy - scans.true_xy).T)
    fixed = np.isfinite(errors_m)
    traces = []
    if fixed.any():
        places, place = np.unique(scans.true_xy[fixed], axis=0, return_inverse=True)
        mean_m = np.bincount(place, errors_m[fixed]) / np.bincount(place)
        size_px = np.interp(mean_m, (0, mean_m.max() or 1), (SMALLEST_MARK_PX, LARGEST_MARK_PX))
        bad_m = 2 * errors_m[fixed].mean()
        for picked, name, colour, symbol in (
            (mean_m <= bad_m, f"Up to {min(bad_m, mean_m.max()):.1f} m", ACCENT, "circle"),
            (mean_m > bad_m, f"Up to {mean_m.max():.1f} m: over twice the mean", WARNING, "diamond"),
        ):
            marker = {"size": size_px[picked].tolist(), "color": colour, "symbol": symbol, "opacity": 0.7}
            traces.append(
                _marks(places[picked], name, marker | {"line": {"color": SURFACE, "width": 1}})
                | {
                    "customdata": mean_m[picked].tolist(),
                    "hovertemplate": "%{customdata:.2f} m<extra></extra>",
                }
            )
    traces.append(_marks(scans.true_xy[~fixed], "No fix", {"symbol": "x", "color": DANGER, "size": 9}))
    return _on_plan(traces, scans.true_xy, plan)


def true_and_fix(scans: Scans, plan: Plan | None) -> Figure:
    fixed = np.flatnonzero(np.isfinite(scans.xy[:, 0]))
    drawn = fixed[:: len(fixed) // MOST_LINES + 1]
    true_xy, xy = scans.true_xy[drawn], scans.xy[drawn]
    x, y = np.stack([true_xy, xy, np.full_like(xy, np.nan)], axis=1).reshape(-1, 2).T.tolist()
    traces = [
        {"uid": "misses", "x": x, "y": y, "mode": "lines", "hoverinfo": "skip", "showlegend": False},
        _marks(true_xy, "True", {"symbol": "square", "color": INK, "size": 5}),
        _marks(xy, "Predicted", {"color": ACCENT, "size": 6, "opacity": 0.8}),
    ]
    return _on_plan(traces, np.vstack([scans.true_xy, xy]), plan)


def _marks(xy: Floats, name: str, marker: dict[str, object]) -> Trace:
    x, y = xy.T.tolist()
    hover = "%{x:.1f}, %{y:.1f} m<extra></extra>"
    return {"x": x, "y": y, "name": name, "mode": "markers", "marker": marker, "hovertemplate": hover}


def _on_plan(traces: list[Trace], xy: Floats, plan: Plan | None) -> Figure:
    if plan and not shapely.intersects_xy(shapely.box(*plan.bounds), *xy.T).any():
        plan = None  # the survey is in other coordinates
    corners = np.vstack([xy, np.reshape(plan.footprint.bounds, (2, 2))]) if plan else xy
    margin_m = 0.04 * np.ptp(corners, axis=0).max() or 1.0
    x_range, y_range = np.column_stack(
        [corners.min(axis=0) - margin_m, corners.max(axis=0) + margin_m]
    ).tolist()
    both = {"showgrid": not plan, "ticksuffix": " m", "nticks": 7, "constrain": "domain" if plan else "range"}
    return figure(
        traces,
        "",
        "",
        xaxis=both | {"range": x_range},
        yaxis=both | {"range": y_range, "scaleanchor": "x"},
        margin=ROOMY | {"r": 20, "b": 32},
        dragmode="zoom",
        images=[picture(plan.backdrop.png, plan.backdrop.bounds)] if plan and plan.backdrop else [],
        shapes=plan_shapes(plan, "between") if plan else [],
        showlegend=True,
        legend={"itemsizing": "constant"},
    )
