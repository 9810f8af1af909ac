"""Radio tells a robot where it is, but not which way it faces. For that it creeps to and fro, and listens."""

import cmath

from models.driving.body import RADIUS_M, Motion
from models.driving.braking import objection
from models.driving.clearance import OPEN_FLOOR, Clearance, points_of, room_at

from models.driving.situation import NOTHING, Situation

CREEP_M_S = 0.2
SPARE_DOUBTS = 2.0
SHORTEST_REACH_M, LONGEST_REACH_M = 0.15, 1.5
LISTEN_S = 6.0


class Orienting:
    """It stays within a circle that is free whichever way it faces."""

    def __init__(self) -> None:
        self._offset_m, self._direction = 0.0, 1.0
        self._listened_s = 0.0

    def speed_m_s(self, situation: Situation, floor: Clearance, driven_m: float) -> float:
        at, facing = complex(situation.x, situation.y), cmath.rect(1.0, situation.heading_rad)
        self._offset_m += driven_m
        centre = at - facing * self._offset_m
        spare_m = room_at(floor, centre) - RADIUS_M - SPARE_DOUBTS * situation.pose_doubt_m
        reach_m = min(max(spare_m, SHORTEST_REACH_M), LONGEST_REACH_M)
        speed_m_s = self._direction * min(CREEP_M_S, situation.speed_limit_m_s)
        motion = Motion(at, facing, situation.speed_m_s, situation.turn_rad_s)
        echoes = points_of(situation.echoes)
        against = objection(
            motion, speed_m_s, 0.0, situation.period_s, False, situation.movers, OPEN_FLOOR, echoes
        )
        if self._direction * self._offset_m < reach_m and against == NOTHING:
            return speed_m_s
        self._listened_s += situation.period_s
        if self._listened_s > LISTEN_S:
            self._direction, self._listened_s = -self._direction, 0.0
        return 0.0
