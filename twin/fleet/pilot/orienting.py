"""Radio tells a robot where it is, but not which way it faces. For that it creeps about, and listens.

Each leg takes it as far from where it has listened as it can get at a small chance of meeting a wall,
over all the poses that it could have. So the legs grow longer, and turn along the aisle, as it learns.
"""

import cmath
import math

import numpy as np
from numba import njit

from models.driving.body import RADIUS_M, clip
from models.driving.clearance import OPEN_FLOOR, Clearance, Floats, Points, room_at
from models.driving.pose import PoseFilter
from models.driving.situation import Situation
from twin.fleet.pilot.caution import can_stop

CREEP_M_S, TURN_RAD_S = 0.2, 1.0
POSES, DIRECTIONS, FARTHEST_M = 1_000, 16, 2.0
LEGS_M = np.array([0.1, 0.2, 0.3, 0.45, 0.7, 1.0, 1.4, FARTHEST_M])
DARING_PER_STOP, BOLDER_AFTER_STOPS = 0.004, 8
"""The chance of meeting a wall that it may take for each stop, or save up for a longer leg."""
LEG_S, SCANS_AT_A_STOP = 20.0, 6
STOPS_REMEMBERED = 24
REACHED_M, AIMED_RAD = 0.04, 0.15


class Orienting:
    """Its places are in the frame of the wheels, the only one that the robot is sure of."""

    def __init__(self, pose_filter: PoseFilter) -> None:
        self._filter = pose_filter
        self._start = pose_filter.wheels.at
        self._stops = [self._start]
        self._target: complex | None = None
        self._daring = 0.0
        self._leg_s, self._scans_before = 0.0, pose_filter.scans_heard - SCANS_AT_A_STOP

    def command(self, situation: Situation) -> tuple[float, float]:
        """Speed and turn rate."""
        wheels = self._filter.wheels
        if self._target is None:
            if self._filter.scans_heard < self._scans_before + SCANS_AT_A_STOP:
                return 0.0, 0.0
            self._target, self._leg_s = self._next_target(situation.clearance), 0.0
        self._leg_s += situation.period_s
        offset = (self._target - wheels.at) / wheels.facing
        if abs(offset) < REACHED_M or self._leg_s > LEG_S:
            self._stops = [*self._stops[-STOPS_REMEMBERED:], wheels.at]
            self._target, self._scans_before = None, self._filter.scans_heard
            return 0.0, 0.0
        sense = math.copysign(1.0, offset.real)  # it reverses rather than turn about
        error_rad = cmath.phase(sense * offset)
        speed_m_s = (
            sense * min(CREEP_M_S, situation.speed_limit_m_s, 2 * abs(offset)) * (abs(error_rad) < AIMED_RAD)
        )
        turn_rad_s = clip(2 * error_rad, -TURN_RAD_S, TURN_RAD_S)
        return speed_m_s * can_stop(
            situation, speed_m_s, turn_rad_s, OPEN_FLOOR, situation.movers
        ), turn_rad_s

    def _next_target(self, floor: Clearance) -> complex:
        wheels, stops = self._filter.wheels, np.array(self._stops)
        directions = np.exp(1j * math.tau * np.arange(DIRECTIONS) / DIRECTIONS)
        runs_m = _free_runs_m(
            self._filter.draw(POSES), (stops - wheels.at) / wheels.facing, directions, floor
        )
        risks = (runs_m[:, :, None] < LEGS_M).sum(axis=0) / max(len(runs_m), 1)
        targets = wheels.at + wheels.facing * directions[:, None] * LEGS_M
        self._daring += DARING_PER_STOP * max(len(stops) / BOLDER_AFTER_STOPS, 1)
        allowed = (risks <= self._daring) & (np.abs(targets - self._start) <= FARTHEST_M)
        targets, risks = np.append(targets[allowed], stops), np.append(risks[allowed], np.zeros(len(stops)))
        best = np.abs(targets - stops.mean()).argmax()
        self._daring -= risks[best]
        return complex(targets[best])


@njit(nogil=True, cache=True)
def _free_runs_m(poses: Floats, stops: Points, directions: Points, floor: Clearance) -> Floats:
    """(poses, directions): how far the robot could drive. Poses that put a stop in a wall are left out."""
    runs_m, count = np.zeros((len(poses), len(directions))), 0
    for pose in poses:
        at, facing, least_m = complex(pose[0], pose[1]), cmath.rect(1.0, pose[2]), math.inf
        for stop in stops:
            least_m = min(least_m, room_at(floor, at + facing * stop))
        if least_m < RADIUS_M:
            continue
        for column, direction in enumerate(directions):
            run_m = 0.0
            while run_m < FARTHEST_M:
                gap_m = room_at(floor, at + facing * direction * run_m) - RADIUS_M
                if gap_m < 0:
                    break
                run_m += max(gap_m, 0.02)
            runs_m[count, column] = min(run_m, FARTHEST_M)
        count += 1
    return runs_m[:count]
