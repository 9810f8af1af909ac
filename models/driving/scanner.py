"""A simulated range scanner that sees all round. Walls and bodies block it; callers add the noise."""

import cmath
import math

import numpy as np
from numba import njit

from models.driving.clearance import Clearance, Floats, Points, dot, length, room_at

RANGE_M = 5.0
BEAMS = 360
COVERED_M = 0.1
"""What every beam reads while a body is right over the scanner."""
RANGE_NOISE_M = 0.02
"""One sigma of a typical scanner."""


@njit(nogil=True, cache=True)
def scan_ranges(
    clearance: Clearance, x: float, y: float, heading_rad: float, bodies: Floats, beams: int = BEAMS
) -> Floats:
    """Even beams, anticlockwise from straight ahead; inf for no echo. `bodies` is (N, x y radius)."""
    origin, directions = complex(x, y), beam_directions(heading_rad, beams)
    ranges_m = np.empty(beams)
    free_m = room_at(clearance, origin)
    for beam in range(beams):
        ranges_m[beam] = _range_to_wall(clearance, origin, directions[beam], free_m)

    beams_per_rad = beams / (2 * math.pi)
    for body in range(len(bodies)):
        offset, radius_m = complex(bodies[body, 0], bodies[body, 1]) - origin, bodies[body, 2]
        distance_m = length(offset)
        if 0 < distance_m <= radius_m:
            return np.full(beams, COVERED_M)
        if not radius_m < distance_m < RANGE_M + radius_m:
            continue
        middle = (cmath.phase(offset) - heading_rad) * beams_per_rad
        half_width = math.asin(radius_m / distance_m) * beams_per_rad
        for unwrapped in range(math.ceil(middle - half_width), math.floor(middle + half_width) + 1):
            beam = unwrapped % beams
            along_m = dot(offset, directions[beam])
            range_m = along_m - math.sqrt(max(radius_m**2 - distance_m**2 + along_m**2, 0.0))
            if range_m <= RANGE_M:
                ranges_m[beam] = min(ranges_m[beam], range_m)
    return ranges_m


@njit(nogil=True, cache=True)
def echo_points(x: float, y: float, heading_rad: float, ranges_m: Floats) -> Floats:
    """(K, x y): where the beams that had an echo ended."""
    points = echoes_of(complex(x, y), heading_rad, ranges_m)
    return points.view(np.float64).reshape(len(points), 2)


@njit(nogil=True, cache=True)
def echoes_of(origin: complex, heading_rad: float, ranges_m: Floats) -> Points:
    points, count = beam_directions(heading_rad, len(ranges_m)), 0
    for beam in range(len(ranges_m)):
        if 0 < ranges_m[beam] < math.inf:
            points[count] = origin + points[beam] * ranges_m[beam]
            count += 1
    return points[:count]


@njit(nogil=True, cache=True)
def beam_directions(heading_rad: float, beams: int) -> Points:
    directions = np.empty(beams, np.complex128)
    direction, step = cmath.rect(1.0, heading_rad), cmath.rect(1.0, 2 * math.pi / max(beams, 1))
    for beam in range(beams):
        directions[beam] = direction
        direction *= step
    return directions


@njit(nogil=True, cache=True)
def _range_to_wall(clearance: Clearance, origin: complex, direction: complex, free_m: float) -> float:
    """Sphere tracing: no wall is nearer than the clearance, so the beam may leap that far."""
    range_m, touch_m = free_m, 0.15 * clearance.cell_m
    while range_m <= RANGE_M:
        room_m = room_at(clearance, origin + direction * range_m)
        if room_m < touch_m:
            return range_m + room_m
        range_m += room_m
    return math.inf
