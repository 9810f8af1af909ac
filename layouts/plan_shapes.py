"""A plan as Plotly shapes, one for each colour.

As a trace, every line would be an element of the page, and a factory's thousands make each zoom slow.
"""

from dataclasses import replace
from typing import Any, Literal

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from twin.plan.model import Plan, Role
from twin.plan.shapes import Shapes, single_parts

Shape = dict[str, Any]
Layer = Literal["below", "between", "above"]
"""Under the pictures, between them and the traces, or over both."""

# Plotly draws in these stand-ins, and `assets/plan.css` swaps each for its tokens.
GROUND, REACH, EQUIPMENT, DRAWING, DOOR, WALL = (f"rgb(1, 3, {number})" for number in range(1, 7))


def plan_shapes(plan: Plan, layer: Layer) -> list[Shape]:
    """What was traced from a picture is left out, as the picture shows it better."""
    plan = replace(plan, layers=tuple(each for each in plan.layers if not each.traced))
    if not plan.layers:
        return []
    decoration = [plan.shapes(Role.DRAWING), *(each.decoration for each in plan.layers)]
    return [
        *shapes_of(plan.shapes(Role.EQUIPMENT), EQUIPMENT, layer),
        *_shape(single_parts(shapely.GeometryCollection(decoration)), DRAWING, layer, filled=False),
        *shapes_of(plan.shapes(Role.DOOR), DOOR, layer),
        *shapes_of(plan.shapes(Role.WALL), WALL, layer),
    ]


def shapes_of(geometry: BaseGeometry, colour: str, layer: Layer) -> list[Shape]:
    """Its areas, filled, and its lines."""
    pieces = single_parts(geometry)
    is_area = shapely.get_dimensions(pieces) == 2
    return [
        *_shape(shapely.orient_polygons(pieces[is_area]), colour, layer, filled=True),
        *_shape(pieces[~is_area], colour, layer, filled=False),
    ]


def lines_of(pieces: Shapes) -> Shapes:
    """With each area as its rings."""
    is_area = shapely.get_dimensions(pieces) == 2
    return np.concatenate([pieces[~is_area], shapely.get_rings(pieces[is_area])])


def _shape(pieces: Shapes, colour: str, layer: Layer, filled: bool) -> list[Shape]:
    xy, line = shapely.get_coordinates(lines_of(pieces), return_index=True)
    moves = np.where(np.diff(line, prepend=-1), "M", "L").tolist()
    path = "".join([f"{move}{x:.3f},{y:.3f}" for move, (x, y) in zip(moves, xy.tolist(), strict=True)])
    shape = {
        "type": "path",
        "path": path,
        "layer": layer,
        "xref": "x",
        "yref": "y",
        "line": {"color": colour},
    }
    return [shape | ({"fillcolor": colour, "fillrule": "nonzero"} if filled else {})] if path else []
