"""The outlines that `assets/solid` raises into walls, equipment and machines."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from twin.plan.model import Plan, Role
from twin.plan.shapes import Shapes, largest, polygons_of, single_parts
from twin.production.shop import Machine

LINE_M = 0.06
"""How thick a drawn line becomes."""
HOLLOW_WALL_M = 0.4
"""Two lines closer than this are the faces of one wall. Any doorway is wider."""
LARGEST_MACHINE_M2 = 60
"""Equipment that encloses more is a fence, and stays open."""
BARE_MACHINE_M = 0.8
BESIDE_MACHINE_M = 1.0
"""A machine's position is often where robots stop, in front of it."""
FINEST_M, COARSEST_M = 0.02, 0.05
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
    """A machine is the nearest piece of equipment, if it has that to itself, and else a small box."""
    placed = {each.name: shapely.Point(each.position) for each in machines if each.position}
    points = np.array(list(placed.values()), object)
    outlines = shapely.buffer(points, BARE_MACHINE_M / 2, cap_style="square")
    pieces = equipment[shapely.area(shapely.convex_hull(equipment)) <= LARGEST_MACHINE_M2]
    machine, piece = shapely.STRtree(pieces).query_nearest(points, BESIDE_MACHINE_M, all_matches=False)
    own = np.bincount(piece)[piece] == 1
    outlines[machine[own]] = pieces[piece[own]]
    return dict(zip(placed, outlines, strict=True))


def without(equipment: Shapes, machines: Iterable[BaseGeometry]) -> Shapes:
    taken = set(machines)
    return np.array([piece for piece in equipment if piece not in taken], object)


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
    """Where there are too many corners, curves get coarser, and then the smallest pieces are left out."""
    pieces = polygons_of(area.simplify(FINEST_M))
    if shapely.get_num_coordinates(pieces).sum() > MOST_CORNERS:
        pieces = largest(shapely.simplify(pieces, COARSEST_M), len(pieces))
    fitting = np.searchsorted(np.cumsum(shapely.get_num_coordinates(pieces)), MOST_CORNERS, "right")
    return pieces[: max(int(fitting), 1)]
