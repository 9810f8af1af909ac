"""Where a tag can go on a floor: lines of sight, and short ways round a wall.

Amanatides and Woo, A Fast Voxel Traversal Algorithm for Ray Tracing (1987), and the wave of Lee, An
Algorithm for Path Connections and Its Applications (1961). Kernels measure in cells, from the grid's corner.
"""

import math
from typing import NamedTuple, Self

import numpy as np
from numba import njit
from numpy.typing import NDArray

from models.locating.readings import Indices

Mask = NDArray[np.bool_]

LONGEST_WAY = 64
"""In cells. It bounds the work that one tag can cause."""
WINDOW = 2 * LONGEST_WAY + 1
SIDES = ((1, 0), (-1, 0), (0, 1), (0, -1))
COMPASS = tuple(1j ** (eighth / 2) for eighth in range(8))
NUDGE_SHARE = 0.5


class OpenFloor(NamedTuple):
    is_open: Mask
    """(x, y). The rim is closed, so no search leaves the grid."""
    nearest_open: NDArray[np.int32]
    """(2, x, y)"""
    corner: complex
    cell_m: float

    @classmethod
    def of(cls, is_open: Mask, corner: complex, cell_m: float) -> Self:
        """At least one cell must be open."""
        from scipy import ndimage  # here, to spare a start without a model

        rimmed = np.pad(is_open, 1)
        nearest = ndimage.distance_transform_edt(~rimmed, return_distances=False, return_indices=True)
        return cls(rimmed, nearest, corner - cell_m * (1 + 1j), cell_m)


class Wave(NamedTuple):
    """Room for one search at a time."""

    seen: Mask
    """Around the start. All false between searches."""
    cells: Indices
    """In the order reached: x, y, and steps from the start."""

    @classmethod
    def empty(cls) -> Self:
        return cls(np.zeros((WINDOW, WINDOW), bool), np.empty((WINDOW * WINDOW, 3), np.int64))


@njit(nogil=True, cache=True)
def nearest_open(floor: OpenFloor, point: complex) -> complex:
    """The point itself if it is in the open, and otherwise the centre of the nearest open cell."""
    width, height = floor.is_open.shape
    x = int(min(point.real, width - 1.0)) if point.real > 0 else 0
    y = int(min(point.imag, height - 1.0)) if point.imag > 0 else 0
    if floor.is_open[x, y]:
        return point
    return complex(floor.nearest_open[0, x, y] + 0.5, floor.nearest_open[1, x, y] + 0.5)


@njit(nogil=True, cache=True, error_model="numpy")
def in_sight(is_open: Mask, start: complex, end: complex) -> bool:
    """Whether every cell that the line enters is open. Both ends lie on the grid."""
    x, y, last_x, last_y = int(start.real), int(start.imag), int(end.real), int(end.imag)
    share_per_x, share_per_y = 1 / abs(end.real - start.real), 1 / abs(end.imag - start.imag)
    next_x = (x + 1 - start.real if last_x > x else start.real - x) * share_per_x
    next_y = (y + 1 - start.imag if last_y > y else start.imag - y) * share_per_y
    while x != last_x or y != last_y:
        if y == last_y or (x != last_x and next_x < next_y):
            x, next_x = x + (1 if last_x > x else -1), next_x + share_per_x
        else:
            y, next_y = y + (1 if last_y > y else -1), next_y + share_per_y
        if not is_open[x, y]:
            return False
    return True


@njit(nogil=True, cache=True)
def way_round(
    is_open: Mask, start: complex, goal: complex, detour: float, wave: Wave
) -> tuple[complex, complex]:
    """Get as near to `goal` as a way allows that is at most `detour` longer than it would be without walls.

    Returns the point in sight of `start` from which the rest of the way is shortest, and the way's end.
    """
    cells = wave.cells
    _, last = _spread(is_open, start, goal, detour, wave)
    end = complex(cells[last, 0] + 0.5, cells[last, 1] + 0.5)
    count, _ = _spread(is_open, end, start, float(cells[last, 2]), wave)
    for row in range(count):
        corner = complex(cells[row, 0] + 0.5, cells[row, 1] + 0.5)
        if in_sight(is_open, start, corner):
            return corner, end
    return start, end


@njit(nogil=True, cache=True)
def _spread(is_open: Mask, start: complex, goal: complex, detour: float, wave: Wave) -> tuple[int, int]:
    """Fill `wave.cells` until the goal is reached. Returns their number, and the row nearest to the goal."""
    cells, seen = wave.cells, wave.seen
    first_x, first_y, goal_x, goal_y = int(start.real), int(start.imag), int(goal.real), int(goal.imag)
    longest = abs(goal_x - first_x) + abs(goal_y - first_y) + detour
    left, bottom = first_x - LONGEST_WAY, first_y - LONGEST_WAY
    cells[0, 0], cells[0, 1], cells[0, 2] = first_x, first_y, 0
    seen[LONGEST_WAY, LONGEST_WAY] = True
    row, count, best, least = 0, 1, 0, math.inf
    while row < count and least > 0:
        x, y, steps = cells[row, 0], cells[row, 1], cells[row, 2]
        to_x, to_y = goal_x - x, goal_y - y
        if to_x * to_x + to_y * to_y < least:
            best, least = row, to_x * to_x + to_y * to_y
        if steps < LONGEST_WAY and steps + abs(to_x) + abs(to_y) <= longest:
            for dx, dy in SIDES:
                if is_open[x + dx, y + dy] and not seen[x + dx - left, y + dy - bottom]:
                    seen[x + dx - left, y + dy - bottom] = True
                    cells[count, 0], cells[count, 1], cells[count, 2] = x + dx, y + dy, steps + 1
                    count += 1
        row += 1
    for row in range(count):
        seen[cells[row, 0] - left, cells[row, 1] - bottom] = False
    return count, best


@njit(nogil=True, cache=True)
def away_from_walls(is_open: Mask, point: complex, reach: float) -> complex:
    """Towards the middle of what can be seen within `reach`, since a wall cuts off one side of an error."""
    width, height = is_open.shape
    total, seen = 0j, 1
    for direction in COMPASS:
        probe = point + reach * direction
        if 0 < probe.real < width and 0 < probe.imag < height and in_sight(is_open, point, probe):
            total, seen = total + reach * direction, seen + 1
    nudged = point + NUDGE_SHARE * total / seen
    return nudged if in_sight(is_open, point, nudged) else point
