"""The pairs of an alignment and their fit, in words and numbers."""

import math
from collections.abc import Sequence

from dash import html
from dash.development.base_component import Component

from layouts.parts import figure, icon_button, notice
from twin.radio.aligning import Fit
from twin.radio.alignment import Pair
from twin.radio.review import ENOUGH

POOR_RESIDUAL_M = 1.0


def point_words(point: Sequence[float]) -> str:
    return f"{point[0]:.10g}, {point[1]:.10g}"


def pair_rows(pairs: Sequence[Pair], fit: Fit | None) -> list[Component]:
    rows: list[Component] = []
    for index, pair in enumerate(pairs):
        words = html.Div(f"{point_words(pair.survey)} → {point_words(pair.plan)} m")
        residual = f"{fit.alignment.residuals_m[index]:.2f} m off" if fit and len(pairs) > 2 else ""
        how = "How far the fit puts the survey's point from the plan's."
        remove = icon_button("x-lg", f"Remove pair {index + 1}", id={"action": "align-remove", "row": index})
        rows.append(html.Li([html.B(index + 1), words, html.Small(residual, title=how), remove]))
    return rows


def fit_parts(fit: Fit) -> list[Component]:
    alignment, exact = fit.alignment, len(fit.alignment.pairs) == 2
    shift_x, shift_y = alignment.shift_m
    tiles = [
        figure(
            "Shift", f"{shift_x:z.2f}, {shift_y:z.2f}", "m", "Where the survey's origin lies on the plan."
        ),
        figure(
            "Turn", f"{math.degrees(alignment.turn_rad):z.1f}", "°", "Anticlockwise, after any mirroring."
        ),
        figure("Scale", f"{alignment.scale:#.4g}", "×", "Metres of the plan to one unit of the survey."),
        figure("Mirrored", "Yes" if alignment.mirrored else "No", "", "Whether the survey's y becomes −y."),
        figure(
            "Residual",
            "–" if exact else f"{alignment.residual_m:.2f}",
            "m",
            "The root mean square of the gaps that the best fit leaves between the points of each pair.",
        ),
        figure(
            "On the plan",
            f"{100 * fit.share_on_plan:.0f}",
            "%",
            "Surveyed places within 1 m of the building.",
        ),
    ]
    parts: list[Component] = [html.Div(tiles, className="figures compact")]
    if alignment.residual_m > POOR_RESIDUAL_M:
        parts.append(
            notice("The pairs disagree. Remove the one that is farthest off, and match it again.", "warning")
        )
    elif fit.share_on_plan < ENOUGH:
        parts.append(
            notice("Part of the survey lies outside the building. Check the pairs and the mirror.", "warning")
        )
    elif exact:
        parts.append(
            notice("Two pairs always fit exactly. A third, off their line, checks them and the mirror.")
        )
    return parts
