"""Turns and shifts a building's plan into its place on the site, and joins the buildings of a floor."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from twin.errors import InputError
from twin.plan.model import Backdrop, Bounds, Label, Plan
from twin.plan.options import PlanOptions
from twin.plan.units import LONGEST_BUILDING_M

Point = tuple[float, float]


def placed(plan: Plan, turn_deg: float, shift_m: Point) -> Plan:
    """Turned anticlockwise about its origin, and then shifted."""
    if not turn_deg and not any(shift_m):
        return plan
    turn = _rotation(turn_deg)

    def moved(geometry: BaseGeometry) -> BaseGeometry:
        return shapely.transform(geometry, lambda points: points @ turn.T + shift_m)

    backdrop = plan.backdrop
    if backdrop:
        from twin.plan.backdrops import turned_png  # Pillow, which most plans do without

        png = turned_png(backdrop.png, turn_deg) if turn_deg else backdrop.png
        backdrop = Backdrop(png, moved(shapely.box(*backdrop.bounds)).bounds)
    return replace(
        plan,
        layers=tuple(
            replace(layer, shapes=moved(layer.shapes), decoration=moved(layer.decoration))
            for layer in plan.layers
        ),
        footprint=moved(plan.footprint),
        labels=tuple(Label(each.text, *(turn @ (each.x, each.y) + shift_m).tolist()) for each in plan.labels),
        backdrop=backdrop,
        cell_m=None if turn_deg % 90 else plan.cell_m,
    )


def moved_further(options: PlanOptions, start: Point, end: Point, turn_deg: float) -> PlanOptions:
    """The placement that brings what now lies at `start` to `end`, and turns the plan about that point."""
    shift_m = _rotation(turn_deg) @ np.subtract(options.shift_m, start) + end
    total_deg = math.remainder(options.turn_deg + turn_deg, 360)
    return PlanOptions(turn_deg=round(total_deg, 9), shift_m=shift_m.round(4).tolist())


def is_near(bounds: Bounds, neighbours: Bounds | None) -> bool:
    """A floor is no longer than the longest building, as maps and grids are laid over all of it."""
    corners = np.reshape([bounds, neighbours or bounds], (4, 2))
    return neighbours is None or bool(np.ptp(corners, axis=0).max() <= LONGEST_BUILDING_M)


def check_near(bounds: Bounds, neighbours: Bounds | None) -> None:
    if neighbours and not is_near(bounds, neighbours):
        raise InputError(
            f"The buildings of a floor may span {LONGEST_BUILDING_M:,.0f} m. This one would lie at "
            f"{bounds[0]:.0f}, {bounds[1]:.0f} and the others at {neighbours[0]:.0f}, {neighbours[1]:.0f}. "
            "Shift it nearer."
        )


def joined(plans: Sequence[Plan]) -> Plan:
    if len(plans) == 1:
        return plans[0]
    backdrops = [plan.backdrop for plan in plans if plan.backdrop]
    if len(backdrops) > 1:
        from twin.plan.backdrops import collage

        backdrops = [collage(backdrops)]
    return Plan(
        ", ".join(plan.name for plan in plans),
        "m",
        tuple(layer for plan in plans for layer in plan.layers),
        shapely.union_all(shapely.make_valid([plan.footprint for plan in plans])),
        tuple(label for plan in plans for label in plan.labels),
        next(iter(backdrops), None),
    )


def _rotation(turn_deg: float) -> np.ndarray:
    cos, sin = math.cos(math.radians(turn_deg)), math.sin(math.radians(turn_deg))
    return np.array([[cos, -sin], [sin, cos]]).round(15)  # so that right angles are exact
