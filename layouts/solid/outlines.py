"""The outlines that `assets/solid` raises into walls, equipment and machines."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from twin.plan.model import Plan, Role
from twin.plan.shapes import Shapes, polygons_of, single_parts
from twin.production.shop import Machine

LINE_M = 0.06
"""How thick a drawn line becomes."""
HOLLOW_WALL_M = 0.4
"""Two lines closer than this are the faces of one wall. Any doorway is wider."""
LARGEST_MACHINE_M2 = 60
"""Equipment that encloses more is a fence, and stays open."""
BARE_MACHINE_M = 0.8
FINEST_M = 0.02
MOST_CORNERS = 8_000
"""For the walls, and again for the equipment, so that turning the view stays smooth."""

Ring = list[list[float]]


@dataclass(frozen=True)
class Solids:
    ground: Shapes
    walls: Shapes
    equipment: Shapes


def solids_of(plan: Plan) -> Solids:
    walls = _thickened(plan.shapes(Role.WALL), HOLLOW_WALL_M)
    equipment = _filled(_thickened(plan.shapes(Role.EQUIPMENT), 2 * LINE_M))
    return Solids(*(_plain(each) for each in (plan.footprint, walls, equipment)))


def machine_outlines(equipment: Shapes, machines: Sequence[Machine]) -> dict[str, BaseGeometry]:
    """A machine is the piece of equipment under it, if it has that to itself, and else a small box."""
    placed = {each.name: shapely.Point(each.position) for each in machines if each.position}
    points = np.array(list(placed.values()), object)
    outlines = shapely.buffer(points, BARE_MACHINE_M / 2, cap_style="square")
    machine, piece = shapely.STRtree(equipment).query(points, "intersects")
    own = (np.bincount(piece)[piece] == 1) & (shapely.area(equipment[piece]) <= LARGEST_MACHINE_M2)
    outlines[machine[own]] = equipment[piece[own]]
    return dict(zip(placed, outlines, strict=True))


def rings(polygons: Shapes | BaseGeometry) -> list[Ring]:
    """Closed, and with the solid on their left."""
    borders = shapely.get_rings(shapely.orient_polygons(polygons))
    return [shapely.get_coordinates(border).round(3).tolist() for border in borders]


def _thickened(shapes: BaseGeometry, closed_m: float) -> BaseGeometry:
    pieces = shapely.simplify(single_parts(shapes), FINEST_M)
    swollen = shapely.buffer(pieces, closed_m / 2, cap_style="square", join_style="mitre", mitre_limit=2)
    return shapely.union_all(swollen).buffer((LINE_M - closed_m) / 2, join_style="mitre", mitre_limit=2)


def _filled(equipment: BaseGeometry) -> BaseGeometry:
    pieces = polygons_of(equipment)
    whole = shapely.polygons(shapely.get_exterior_ring(pieces))
    return shapely.union_all(np.where(shapely.area(whole) <= LARGEST_MACHINE_M2, whole, pieces))


def _plain(area: BaseGeometry) -> Shapes:
    """Finer detail gives way until few enough corners are left."""
    tolerance_m = FINEST_M
    pieces = polygons_of(area.simplify(tolerance_m))
    while shapely.get_num_coordinates(pieces).sum() > MOST_CORNERS:
        tolerance_m *= 2
        pieces = polygons_of(shapely.simplify(pieces, tolerance_m, preserve_topology=False))
    return pieces
