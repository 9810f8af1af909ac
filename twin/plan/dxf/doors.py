"""Finds door swings and their leaves by shape, on whatever layer they are drawn."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import shapely
from numpy.typing import NDArray

from twin.plan.dxf.strokes import Hint, Strokes
from twin.plan.shapes import Floats, Mask, extents

LEAF_REACH = 0.13
"""How far the lines of a leaf may lie from the radius of its swing, as a share of that radius."""
DOOR_WITH_LEAF_M = (0.4, 3.5)
BARE_SWING_M = (0.55, 1.6)


@dataclass(frozen=True)
class Swing:
    row: int
    radius: float
    is_quarter_turn: bool
    is_hung: bool
    """Whether anything, such as a jamb, is drawn at its hinge."""
    leaves: int
    """2 is a slice of pie, which may as well be a corner table."""
    leaf_rows: NDArray[np.intp]


def swings(strokes: Strokes, radii: tuple[float, float] = (0, np.inf)) -> Iterator[Swing]:
    """Arcs that stand alone, unlike the rounded corner of a wall. This works in any unit."""
    all_radii = np.linalg.norm(strokes.arcs[:, 1] - strokes.arcs[:, 0], axis=1)
    sizes = extents(strokes.shapes)
    tree = shapely.STRtree(strokes.shapes)
    for row in np.flatnonzero((all_radii > radii[0]) & (all_radii < radii[1]) & (sizes < 1.9 * all_radii)):
        (hinge, *tips), radius = strokes.arcs[row], float(all_radii[row])
        if _runs_on(tree, hinge, *tips) and _runs_on(tree, hinge, *tips[::-1]):
            continue
        leaves, leaf_rows = 0, [np.array([], dtype=np.intp)]
        for tip in tips:
            reach = shapely.linestrings([hinge, tip]).buffer(LEAF_REACH * radius, cap_style="square")
            rows = tree.query(reach, "covers")
            rows = rows[strokes.layers[rows] == strokes.layers[row]]
            in_the_same_line = strokes.shapes[row].distance(shapely.points(hinge)) < LEAF_REACH * radius
            if (sizes[rows] > 0.6 * radius).any():
                leaves += 1
                leaf_rows.append(rows)
            elif in_the_same_line and strokes.shapes[row].dwithin(reach.centroid, LEAF_REACH * radius):
                leaves += 1
        is_quarter_turn = abs(np.dot(tips[0] - hinge, tips[1] - hinge)) < 0.3 * radius**2
        is_hung = len(tree.query(shapely.points(hinge), "dwithin", distance=0.3 * radius)) > 0
        yield Swing(int(row), radius, is_quarter_turn, is_hung, leaves, np.concatenate(leaf_rows))


def door_parts(strokes: Strokes, is_equipment: Mask) -> Mask:
    """For strokes in metres. Equipment is full of arcs, so there only a swing with one leaf counts."""
    is_door: Mask = strokes.hints == Hint.DOOR
    for swing in swings(strokes, DOOR_WITH_LEAF_M):
        bare = swing.is_quarter_turn and swing.is_hung and BARE_SWING_M[0] <= swing.radius <= BARE_SWING_M[1]
        if swing.leaves == 1 or (not is_equipment[swing.row] and (swing.leaves or bare)):
            is_door[swing.row] = is_door[swing.leaf_rows] = True
    return is_door


def _runs_on(tree: shapely.STRtree, centre: Floats, end: Floats, other_end: Floats) -> bool:
    """Whether some line carries on from the end of an arc, along its tangent or round its circle."""
    radial = end - centre
    tangent = np.array([-radial[1], radial[0]])
    tangent *= -np.sign(np.dot(tangent, other_end - end))
    beyond = shapely.points(end + 0.12 * tangent)
    return bool(len(tree.query(beyond, "dwithin", distance=0.015 * np.linalg.norm(radial))))
