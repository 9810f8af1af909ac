"""Measures, before the unit is known, the things in a drawing that betray it."""

import numpy as np
import shapely

from twin.plan.dxf.doors import swings
from twin.plan.dxf.names import role_from_layer_name
from twin.plan.dxf.strokes import Hint, Strokes
from twin.plan.model import Role
from twin.plan.shapes import Shapes, extents, gaps_to_parallels
from twin.plan.units import Yardsticks


def measure(strokes: Strokes) -> Yardsticks:
    roles = {name: role_from_layer_name(name) for name in set(strokes.layers.tolist())}

    def with_role(*wanted: Role | None) -> Strokes:
        on_layers = strokes.on([name for name, role in roles.items() if role in wanted])
        return strokes[on_layers & np.isin(strokes.hints, (Hint.NONE, Hint.DOOR))]

    walls = next(choice for choice in (with_role(Role.WALL), with_role(None), strokes) if len(choice)).shapes
    building = size_without_strays(walls)
    gaps, _ = gaps_to_parallels(walls)
    thin = gaps[gaps < building / 15]
    return Yardsticks(
        building,
        doors=tuple(
            swing.radius
            for swing in swings(with_role(Role.DOOR, Role.WALL, None), (building / 2000, building / 2))
            if swing.leaves == 1 and swing.is_quarter_turn
        ),
        wall_thickness=float(np.median(thin)) if len(thin) > len(gaps) / 2 else None,
    )


def size_without_strays(shapes: Shapes) -> float:
    centres = shapely.get_coordinates(shapely.centroid(shapely.envelope(shapes)))
    middle = np.quantile(centres, 0.5, axis=0, method="lower")
    distances = np.linalg.norm(centres - middle, axis=1)
    reach = 4 * max(np.quantile(distances, 0.7, method="lower"), np.quantile(extents(shapes), 0.9))
    left, bottom, right, top = shapely.total_bounds(shapes[distances <= reach])
    return float(max(right - left, top - bottom))
