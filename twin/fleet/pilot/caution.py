"""How a robot keeps off walls that it cannot see: its margin and its speed follow its doubt."""

import cmath
from dataclasses import replace

import numpy as np
from numba import njit

from models.driving.body import RADIUS_M, Motion, clip
from models.driving.braking import objection
from models.driving.clearance import Clearance, Floats, Points, length, pairs_of, points_of, room_at
from models.driving.guide import guide_along
from models.driving.pose import Pose, PoseFilter
from models.driving.situation import NOTHING, Situation

MARGIN_DOUBTS = 3.5
LEAST_MARGIN_DOUBTS = 1.0
"""It enters no gap that leaves it less than this on each side."""
ELBOW_ROOM_M = 0.12
NEARBY_M, SWING_M, AHEAD_M = 0.6, 1.0, 1.8
STRIDE_M = 0.012
"""How far it drives from one scan to the next, times the cube of the gap to the walls over its doubt."""
SLOWEST_M_S, FASTEST_M_S = 0.04, 0.8
OVERRUN_S = 0.04
"""Wheels that count too little carry a robot this much of its speed farther."""
WINDOW_SLACK_M, MARGIN_STEP_M = 1.0, 0.04


class GrownFloor:
    """The floor around a robot with every obstacle grown. It serves until the robot or the margin moves."""

    def __init__(self, reach_m: float) -> None:
        self._reach_m = reach_m
        self._made_for: tuple[Clearance, complex, float] | None = None

    def around(self, at: complex, floor: Clearance, margin_m: float) -> Clearance:
        made = self._made_for
        if not made or made[0] is not floor or abs(made[1] - at) > WINDOW_SLACK_M or made[2] != margin_m:
            corner = (at - complex(floor.least_x, floor.least_y) - self._reach_m * (1 + 1j)) / floor.cell_m
            rows, columns = floor.distance_m.shape
            row, column = min(max(int(corner.imag), 0), rows - 1), min(max(int(corner.real), 0), columns - 1)
            cells = int(2 * self._reach_m / floor.cell_m) + 2
            window = floor.distance_m[row : row + cells, column : column + cells] - np.float32(margin_m)
            least_x, least_y = floor.least_x + column * floor.cell_m, floor.least_y + row * floor.cell_m
            self._window = Clearance(np.maximum(window, 0, out=window), least_x, least_y, floor.cell_m)
            self._made_for = floor, at, margin_m
        return self._window


def with_caution(
    situation: Situation, pose: Pose, pose_filter: PoseFilter, grown: GrownFloor
) -> tuple[Situation, complex | None]:
    """Slower, along the middle of the aisle, and with thicker walls. Also any gap too narrow to enter."""
    at, way, floor = complex(pose.x, pose.y), points_of(situation.way), situation.clearance
    middle = guide_along(way, at, floor, MARGIN_DOUBTS * pose.doubt_m).points
    narrowest, gap_m = _narrowest(middle, at, floor)
    doubts = gap_m / (pose.doubt_m + pose.doubt_rad * SWING_M)
    speed_m_s = max(STRIDE_M * doubts**3 / max(pose_filter.scan_period_s, 1.0), pose_filter.unhurried_m_s)
    here_m = room_at(floor, at) - RADIUS_M
    margin_m = max(min(MARGIN_DOUBTS * pose.doubt_m, gap_m - ELBOW_ROOM_M, here_m), 0.0)
    cautious = replace(
        situation,
        way=pairs_of(np.append(middle, way[-1])),
        clearance=grown.around(at, floor, margin_m - margin_m % MARGIN_STEP_M),
        speed_limit_m_s=min(situation.speed_limit_m_s, clip(speed_m_s, SLOWEST_M_S, FASTEST_M_S)),
    )
    return cautious, narrowest if gap_m < min(LEAST_MARGIN_DOUBTS * pose.doubt_m, here_m) else None


def can_stop(
    situation: Situation, speed_m_s: float, turn_rad_s: float, floor: Clearance, movers: Floats
) -> bool:
    """Whether the braking check passes a command, with only these in the way."""
    facing = cmath.rect(1.0, situation.heading_rad)
    at = complex(situation.x, situation.y) + facing * situation.speed_m_s * OVERRUN_S
    motion, no_echoes = (
        Motion(at, facing, situation.speed_m_s, situation.turn_rad_s),
        np.empty(0, complex),
    )
    return (
        objection(motion, speed_m_s, turn_rad_s, situation.period_s, False, movers, floor, no_echoes)
        == NOTHING
    )


@njit(nogil=True, cache=True)
def _narrowest(middle: Points, at: complex, floor: Clearance) -> tuple[complex, float]:
    """The tightest spot on the stretch ahead, and the gap that it leaves beside the robot."""
    spot, room_m = middle[-1], np.inf
    for point in middle:
        if length(point - at) > AHEAD_M and room_m < np.inf:
            break
        if (length(point - at) > NEARBY_M or point == middle[-1]) and room_at(floor, point) < room_m:
            spot, room_m = point, room_at(floor, point)
    return spot, room_at(floor, spot) - RADIUS_M
