"""What the learned driver is measured against. Both take the same `Situation`, and neither learns."""

import cmath
import math

import numpy as np

from models.driving.body import ACCELERATION_M_S2, RADIUS_M
from models.driving.clearance import points_of
from models.driving.driver import ARRIVED_M
from models.driving.guide import guide_along
from models.driving.orca import orca_velocity
from models.driving.situation import Decision, Situation

STEERING_GAIN = 2.6


class RouteFollower:
    """Pure pursuit of the route, eased off the walls as ours is. It ignores people."""

    def decide(self, situation: Situation) -> Decision:
        return _towards(situation, _wanted_velocity(situation))


class Orca:
    """The follower's velocity, changed as ORCA asks, with CrowdNav's horizon and padding."""

    def __init__(self, margin_m: float = 0.02, horizon_s: float = 5.0) -> None:
        self._margin_m, self._horizon_s = margin_m, horizon_s

    def decide(self, situation: Situation) -> Decision:
        velocity = cmath.rect(situation.speed_m_s, situation.heading_rad)
        own = np.array([situation.x, situation.y, velocity.real, velocity.imag, RADIUS_M + self._margin_m])
        allowed = orca_velocity(
            own,
            _wanted_velocity(situation),
            float(situation.speed_limit_m_s),
            np.array(situation.movers, np.float64).reshape(-1, 6),
            situation.clearance,
            self._horizon_s,
            situation.period_s,
        )
        return _towards(situation, allowed)


def _wanted_velocity(situation: Situation) -> complex:
    at = complex(situation.x, situation.y)
    guide = guide_along(points_of(situation.way), at, situation.clearance, float(situation.pose_doubt_m))
    offset = complex(guide.points[guide.aim]) - at
    left_m = abs(offset) + guide.left_m[guide.aim]
    if left_m < ARRIVED_M:
        return 0j
    # It slows for its aim, which is near only before a corner or the end.
    stoppable_m_s = min(math.sqrt(1.2 * ACCELERATION_M_S2 * abs(offset)), 2 * left_m)
    speed_m_s = left_m / situation.period_s if situation.holonomic else stoppable_m_s
    return cmath.rect(min(speed_m_s, situation.speed_limit_m_s), cmath.phase(offset))


def _towards(situation: Situation, velocity: complex) -> Decision:
    error_rad = math.remainder(cmath.phase(velocity) - situation.heading_rad, math.tau) if velocity else 0.0
    intent = np.array([[0, 0], [velocity.real, velocity.imag]]) + np.array([situation.x, situation.y])
    if situation.holonomic:
        return Decision(abs(velocity), error_rad / situation.period_s, intent)
    return Decision(abs(velocity) * max(math.cos(error_rad), 0.0) ** 2, STEERING_GAIN * error_rad, intent)
