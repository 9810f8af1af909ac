"""How simulated walkers avoid each other, and the usual baseline for a robot among them.

Van den Berg, Guy, Lin and Manocha, Reciprocal n-Body Collision Avoidance (2011). Each neighbour rules out
a half-plane of velocities, and the allowed velocity nearest to the wanted one is taken.
"""

import math

import numpy as np
from numba import njit

from models.driving.body import clip
from models.driving.clearance import Clearance, Floats, Points, away_from_walls, dot, length, room_at, unit
from models.driving.situation import RADIUS, VX, VY, X, Y

WALL_HORIZON_S = 0.5


@njit(nogil=True, cache=True)
def orca_velocity(
    own: Floats,
    wanted: complex,
    top_m_s: float,
    others: Floats,
    clearance: Clearance,
    horizon_s: float,
    period_s: float,
) -> complex:
    """`own` and the rows of `others` begin x, y, vx, vy, radius. A row at the very same place is oneself."""
    at, velocity = complex(own[X], own[Y]), complex(own[VX], own[VY])
    # A velocity v is allowed if dot(v, normal) >= least.
    normals, leasts, count = np.empty(len(others) + 1, np.complex128), np.empty(len(others) + 1), 0
    gap_m = room_at(clearance, at) - own[RADIUS]
    if gap_m < top_m_s * WALL_HORIZON_S and away_from_walls(clearance, at) != 0:
        normals[0], leasts[0], count = away_from_walls(clearance, at), -gap_m / WALL_HORIZON_S, 1
    walls = count
    for row in range(len(others)):
        offset = complex(others[row, X], others[row, Y]) - at
        if 0 < length(offset) < 2 * horizon_s:
            relative = velocity - complex(others[row, VX], others[row, VY])
            normal, change = _way_out(
                offset, relative, own[RADIUS] + others[row, RADIUS], horizon_s, period_s
            )
            normals[count], leasts[count] = normal, dot(velocity, normal) + change / 2
            count += 1

    best, is_allowed = _nearest_allowed(wanted, top_m_s, normals[:count], leasts[:count], walls, 0.0)
    if is_allowed:
        return best
    # In a crush, push all neighbours' half-planes back by the least that leaves a velocity.
    too_little, enough = 0.0, 4.0
    for _ in range(10):
        slack = (too_little + enough) / 2
        found, is_allowed = _nearest_allowed(wanted, top_m_s, normals[:count], leasts[:count], walls, slack)
        best, too_little, enough = (found, too_little, slack) if is_allowed else (best, slack, enough)
    return best


@njit(nogil=True, cache=True)
def _way_out(
    offset: complex, relative: complex, touch_m: float, horizon_s: float, period_s: float
) -> tuple[complex, float]:
    """The outward normal of the velocity obstacle at its nearest edge, and the distance to it along that."""
    square_m2 = dot(offset, offset)
    overlaps = square_m2 <= touch_m**2
    per_s = 1 / (period_s if overlaps else horizon_s)
    from_tip = relative - offset * per_s
    if overlaps or dot(from_tip, offset) < -touch_m * length(from_tip):
        return unit(from_tip), touch_m * per_s - length(from_tip)
    side = 1.0 if dot(1j * offset, from_tip) > 0 else -1.0
    leg = offset * complex(math.sqrt(square_m2 - touch_m**2), side * touch_m) * (1 / square_m2)
    normal = 1j * side * leg
    return normal, -dot(relative, normal)


@njit(nogil=True, cache=True)
def _nearest_allowed(
    wanted: complex, top_m_s: float, normals: Points, leasts: Floats, walls: int, slack: float
) -> tuple[complex, bool]:
    """Incremental linear programming: if a half-plane excludes the best, the new best is on its edge."""
    best = wanted if length(wanted) <= top_m_s else unit(wanted) * top_m_s
    for plane in range(len(normals)):
        least = leasts[plane] - (slack if plane >= walls else 0.0)
        if dot(best, normals[plane]) >= least:
            continue
        if abs(least) > top_m_s:
            return best, False
        foot, along = normals[plane] * least, 1j * normals[plane]
        high = math.sqrt(top_m_s**2 - least**2)
        low = -high
        for earlier in range(plane):
            rate = dot(along, normals[earlier])
            short = leasts[earlier] - (slack if earlier >= walls else 0.0) - dot(foot, normals[earlier])
            bound = short / math.copysign(max(abs(rate), 1e-9), rate)
            low, high = (max(low, bound), high) if math.copysign(1, rate) > 0 else (low, min(high, bound))
        if low > high:
            return best, False
        best = foot + along * clip(dot(wanted, along), low, high)
    return best, True
