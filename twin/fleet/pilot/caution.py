"""How a robot that cannot see the walls keeps off them: its margin and its speed follow its doubt."""

from typing import NamedTuple

import numpy as np
from numba import njit

from models.driving.body import RADIUS_M
from models.driving.clearance import Clearance, Points, length, room_at
from models.driving.guide import guide_along
from models.driving.pose import Pose

MARGIN_DOUBTS = 3.5
LEAST_MARGIN_DOUBTS = 1.0
"""It enters no gap that leaves it less than this on each side."""
ELBOW_ROOM_M = 0.12
NEARBY_M, SWING_M, AHEAD_M = 0.6, 1.0, 1.8
STRIDE_M = 0.012
"""How far it drives from one scan to the next, times the cube of the gap to the walls over its doubt."""
SLOWEST_M_S, FASTEST_M_S = 0.04, 0.8
WINDOW_M, WINDOW_SLACK_M, MARGIN_STEP_M = 7.0, 1.0, 0.04


class Leeway(NamedTuple):
    way: Points
    """Through the middle of the aisle."""
    floor: Clearance
    """With every obstacle grown by the margin."""
    speed_limit_m_s: float
    too_narrow_at: complex | None


class Caution:
    def __init__(self) -> None:
        self._made_for: tuple[Clearance, complex, float] | None = None

    def leeway(self, pose: Pose, scan_period_s: float, way: Points, floor: Clearance) -> Leeway:
        at = complex(pose.x, pose.y)
        middle = guide_along(way, at, floor, MARGIN_DOUBTS * pose.doubt_m).points
        narrowest, gap_m = _narrowest(middle, at, floor)
        doubts = gap_m / (pose.doubt_m + pose.doubt_rad * SWING_M)
        speed_m_s = min(max(STRIDE_M * doubts**3 / max(scan_period_s, 1.0), SLOWEST_M_S), FASTEST_M_S)
        here_m = room_at(floor, at) - RADIUS_M
        margin_m = max(min(MARGIN_DOUBTS * pose.doubt_m, gap_m - ELBOW_ROOM_M, here_m), 0.0)
        is_too_narrow = gap_m < LEAST_MARGIN_DOUBTS * pose.doubt_m and gap_m < here_m
        return Leeway(
            np.append(middle, way[-1]),
            self._grown(floor, at, margin_m),
            speed_m_s,
            narrowest if is_too_narrow else None,
        )

    def _grown(self, floor: Clearance, at: complex, margin_m: float) -> Clearance:
        """Only the part around the robot, which serves until the robot or the margin has moved."""
        margin_m = MARGIN_STEP_M * (margin_m // MARGIN_STEP_M)
        made = self._made_for
        if not made or made[0] is not floor or abs(made[1] - at) > WINDOW_SLACK_M or made[2] != margin_m:
            corner = (at - complex(floor.least_x, floor.least_y) - WINDOW_M * (1 + 1j)) / floor.cell_m
            rows, columns = floor.distance_m.shape
            row, column = min(max(int(corner.imag), 0), rows - 1), min(max(int(corner.real), 0), columns - 1)
            cells = int(2 * WINDOW_M / floor.cell_m) + 2
            window = floor.distance_m[row : row + cells, column : column + cells] - np.float32(margin_m)
            least_x, least_y = floor.least_x + column * floor.cell_m, floor.least_y + row * floor.cell_m
            self._window = Clearance(np.maximum(window, 0, out=window), least_x, least_y, floor.cell_m)
            self._made_for = floor, at, margin_m
        return self._window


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
