"""How far each place on a floor is from the nearest obstacle. Kernels hold a point as x + iy."""

import math
from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray
from scipy import ndimage

Floats = NDArray[np.float64]
Singles = NDArray[np.float32]
Points = NDArray[np.complex128]

FAR_M = 100.0
"""The clearance of a floor without obstacles."""
FIT_REACH_M = 0.35
"""An echo further than this from the plan is something else, and says nothing of the pose."""
FIT_ECHOES = 90
FIT_RESTRAINT = 2.0
"""In echoes. It keeps a few echoes off a person beside a wall from moving the fit."""


class Clearance(NamedTuple):
    distance_m: Singles
    """(row = y, column = x), from the cell's centre to the nearest obstacle; 0 inside one."""
    least_x: float
    least_y: float
    cell_m: float


OPEN_FLOOR = Clearance(np.full((1, 1), FAR_M, np.float32), 0.0, 0.0, 1.0)


def clearance_of(blocked: NDArray[np.bool_], least_x: float, least_y: float, cell_m: float) -> Clearance:
    """`blocked` is (row = y, column = x), and the corner of its first cell is at the least x and y."""
    if blocked.any():
        distance_m = np.maximum(ndimage.distance_transform_edt(~blocked) - 0.5, 0) * cell_m
    else:
        distance_m = np.full(blocked.shape, FAR_M)
    return Clearance(distance_m.astype(np.float32, "C"), float(least_x), float(least_y), float(cell_m))


def points_of(pairs: Floats) -> Points:
    """(N, x y) as N complex numbers."""
    return np.array(pairs, np.float64, order="C").reshape(-1).view(np.complex128)


def pairs_of(points: Points) -> Floats:
    return np.ascontiguousarray(points).view(np.float64).reshape(-1, 2)


@njit(nogil=True, cache=True, error_model="numpy")
def clearance_at(clearance: Clearance, x: float, y: float) -> float:
    """Interpolated between cell centres. Beyond the grid, its rim goes on for ever."""
    grid = clearance.distance_m
    rows, columns = grid.shape
    across = (x - clearance.least_x) / clearance.cell_m - 0.5
    up = (y - clearance.least_y) / clearance.cell_m - 0.5
    across = min(across, columns - 1.0) if across > 0 else 0.0
    up = min(up, rows - 1.0) if up > 0 else 0.0
    left, low = int(across), int(up)
    right, high = min(left + 1, columns - 1), min(low + 1, rows - 1)
    # A blocked centre lies half a cell inside its obstacle, which puts the zero on the cell's edge.
    inside_m = -0.5 * clearance.cell_m
    below = _between(grid[low, left], grid[low, right], across - left, inside_m)
    above = _between(grid[high, left], grid[high, right], across - left, inside_m)
    return max(below + (above - below) * (up - low), 0.0)


@njit(nogil=True, cache=True)
def _between(first_m: float, second_m: float, share: float, inside_m: float) -> float:
    return (first_m if first_m > 0 else inside_m) * (1 - share) + (
        second_m if second_m > 0 else inside_m
    ) * share


@njit(nogil=True, cache=True)
def room_at(clearance: Clearance, point: complex) -> float:
    return clearance_at(clearance, point.real, point.imag)


@njit(nogil=True, cache=True)
def length(vector: complex) -> float:
    """Several times faster than `abs`, which guards against overflow."""
    return math.sqrt(vector.real * vector.real + vector.imag * vector.imag)


@njit(nogil=True, cache=True)
def unit(vector: complex) -> complex:
    size = length(vector)
    return vector * (1 / size) if size > 1e-9 else 0j


@njit(nogil=True, cache=True)
def dot(first: complex, second: complex) -> float:
    return first.real * second.real + first.imag * second.imag


@njit(nogil=True, cache=True)
def away_from_walls(clearance: Clearance, point: complex) -> complex:
    """The direction in which the clearance grows, or 0 where it is level."""
    step_m = 0.02
    east = room_at(clearance, point + step_m) - room_at(clearance, point - step_m)
    north = room_at(clearance, point + 1j * step_m) - room_at(clearance, point - 1j * step_m)
    return unit(complex(east, north))


@njit(nogil=True, cache=True)
def keeps_clear(clearance: Clearance, start: complex, end: complex, least_m: float) -> bool:
    """Whether the straight line has at least this clearance all along."""
    direction, span_m, along_m = unit(end - start), length(end - start), 0.0
    while along_m < span_m:
        spare_m = room_at(clearance, start + direction * along_m) - least_m
        if spare_m < 0:
            return False
        along_m += max(spare_m, 0.06)
    return True


@njit(nogil=True, cache=True)
def shift_onto_plan(clearance: Clearance, echoes: Points) -> complex:
    """The small shift that lays echoes on the plan's walls: what is left of the pose's error."""
    shift = 0j
    for reach_m in (FIT_REACH_M, FIT_REACH_M, FIT_REACH_M / 2, FIT_REACH_M / 3):
        xx, xy, yy, pull = FIT_RESTRAINT, 0.0, FIT_RESTRAINT, 0j
        for index in range(0, len(echoes), 1 + len(echoes) // FIT_ECHOES):
            room_m = room_at(clearance, echoes[index] + shift)
            if room_m < reach_m:
                away = away_from_walls(clearance, echoes[index] + shift)
                xx, xy, yy = xx + away.real**2, xy + away.real * away.imag, yy + away.imag**2
                pull -= away * room_m
        step = complex(yy * pull.real - xy * pull.imag, xx * pull.imag - xy * pull.real)
        shift += step * (1 / (xx * yy - xy * xy))
    return shift
