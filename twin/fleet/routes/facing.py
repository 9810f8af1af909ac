"""The edges that a corner faces across open floor: its Gabriel neighbours (Gabriel and Sokal 1969).

Seen from a corner, a point hides everything beyond the line through it that is square to the view. Taking
the nearest point not yet hidden, again and again, finds the few that matter among thousands of strokes.
"""

import numpy as np
from numba import njit

from twin.fleet.routes.boxes import box_tree, neighbours_together, next_branch
from twin.fleet.routes.outlines import Floats

TOUCHING_M = 1e-6
MOST_NEIGHBOURS = 16
"""More than that means a corner in the middle of a round room, which is no gap."""


def facing_points(corners: Floats, segments: Floats, least_m: float, most_m: float) -> Floats:
    """Shape (pairs, 2, 2): a corner, and a point that it faces from between those distances.

    `corners` has shape (corners, 3, 2): the place, and the unit vector of each edge that leaves it or zeros.
    """
    segments = neighbours_together(segments)
    offsets = np.zeros((len(corners), MOST_NEIGHBOURS, 2))
    offsets[:, :2] = corners[:, 1:] * TOUCHING_M  # its own edges hide what lies along them
    places = np.ascontiguousarray(corners[:, 0])
    _fill_neighbours(places, offsets, segments, box_tree(segments), most_m)
    corner, neighbour = np.nonzero(np.hypot(offsets[..., 0], offsets[..., 1]) > least_m)
    return np.stack([places[corner], places[corner] + offsets[corner, neighbour]], axis=1)


@njit(cache=True, nogil=True)
def _fill_neighbours(places: Floats, offsets: Floats, segments: Floats, boxes: Floats, most_m: float) -> None:
    for corner in range(len(places)):
        x, y = places[corner, 0], places[corner, 1]
        for known in range(2, MOST_NEIGHBOURS):
            offset_x, offset_y = _nearest_unhidden(x, y, offsets[corner, :known], segments, boxes, most_m)
            if offset_x == 0 and offset_y == 0:
                break
            offsets[corner, known, 0], offsets[corner, known, 1] = offset_x, offset_y


@njit(cache=True, nogil=True)
def _nearest_unhidden(
    x: float, y: float, hiders: Floats, segments: Floats, boxes: Floats, most_m: float
) -> tuple[float, float]:
    """The way from (x, y) to the closest point of the nearest such segment, or (0, 0)."""
    leaves = len(boxes) // 2
    best_x, best_y, best_m2 = 0.0, 0.0, most_m * most_m
    box = 1
    while box:
        left, bottom, right, top = boxes[box, 0] - x, boxes[box, 1] - y, boxes[box, 2] - x, boxes[box, 3] - y
        away_x, away_y = max(left, -right, 0.0), max(bottom, -top, 0.0)
        if away_x * away_x + away_y * away_y < best_m2 and not _hidden(hiders, left, bottom, right, top):
            if box < leaves:
                box *= 2
                continue
            ends = segments[box - leaves]
            to_x, to_y = _closest(ends[0, 0] - x, ends[0, 1] - y, ends[1, 0] - x, ends[1, 1] - y)
            squared_m2 = to_x * to_x + to_y * to_y
            if TOUCHING_M * TOUCHING_M < squared_m2 < best_m2 and not _hidden(hiders, to_x, to_y, to_x, to_y):
                best_x, best_y, best_m2 = to_x, to_y, squared_m2
        box = next_branch(box)
    return best_x, best_y


@njit(cache=True, nogil=True)
def _hidden(hiders: Floats, left: float, bottom: float, right: float, top: float) -> bool:
    """Whether one point hides the whole box. A point hides itself."""
    for index in range(len(hiders)):
        x, y = hiders[index, 0], hiders[index, 1]
        if min(x * left, x * right) + min(y * bottom, y * top) >= x * x + y * y > 0:
            return True
    return False


@njit(cache=True, nogil=True)
def _closest(from_x: float, from_y: float, to_x: float, to_y: float) -> tuple[float, float]:
    """The point of a segment that is nearest to the origin."""
    span_x, span_y = to_x - from_x, to_y - from_y
    along_m2, length_m2 = -from_x * span_x - from_y * span_y, span_x * span_x + span_y * span_y
    if along_m2 <= 0:
        return from_x, from_y
    if along_m2 >= length_m2:
        return to_x, to_y
    return from_x + span_x * along_m2 / length_m2, from_y + span_y * along_m2 / length_m2
