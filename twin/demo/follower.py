"""A simulated robot with navigation of its own, which drives its orders exactly."""

import math
from dataclasses import dataclass

from models.driving.body import TOP_TURN_RAD_S
from twin.fleet.orders import Order
from twin.fleet.routes import Point
from twin.messages import RobotReport

STATED_RADIUS_M = 0.05  # what robots with onboard navigation claim


@dataclass
class Follower:
    """Turns towards each released point and drives to it."""

    name: str
    position: Point
    heading_rad: float = 0.0
    battery: float | None = None
    range_m: float = 2_000.0
    """On a full battery."""
    charging_s: float = 300.0
    """From empty to full."""
    _order_id: int | None = None
    _points_reached: int = 0
    _charging: bool = False

    def step(self, elapsed_s: float, order: Order | None) -> None:
        order_id = order.id if order else None
        if order_id != self._order_id:
            self._order_id, self._points_reached = order_id, 0
        self._charging = order is not None and order.charge
        self._charge(elapsed_s / self.charging_s if self._charging else 0)
        while (
            order
            and order.may_move
            and elapsed_s > 0
            and self._points_reached < order.released
            and self.battery != 0
        ):
            target, speed_m_s = order.points[self._points_reached], order.speeds_m_s[self._points_reached]
            distance_m = math.dist(self.position, target)
            if distance_m > 1e-6:
                elapsed_s -= self._turn_to(target, elapsed_s)
            self._drive_towards(target, min(speed_m_s * elapsed_s, distance_m))
            self._points_reached += self.position == target
            elapsed_s -= distance_m / speed_m_s

    def report(self) -> RobotReport:
        x, y = self.position
        return RobotReport(
            id=self.name,
            x=x,
            y=y,
            heading_rad=self.heading_rad,
            radius_m=STATED_RADIUS_M,
            order_id=self._order_id,
            points_reached=self._points_reached,
            battery=self.battery,
            charging=self._charging,
        )

    def _turn_to(self, target: Point, within_s: float) -> float:
        """Returns the seconds that it took."""
        bearing_rad = math.atan2(target[1] - self.position[1], target[0] - self.position[0])
        turn_rad = math.remainder(bearing_rad - self.heading_rad, math.tau)
        took_s = min(abs(turn_rad) / TOP_TURN_RAD_S, within_s)
        self.heading_rad = math.remainder(
            self.heading_rad + math.copysign(took_s * TOP_TURN_RAD_S, turn_rad), math.tau
        )
        return took_s

    def _drive_towards(self, target: Point, distance_m: float) -> None:
        (x, y), left_m = self.position, math.dist(self.position, target)
        if distance_m >= left_m:
            self.position = target
        else:
            self.position = (
                x + (target[0] - x) * distance_m / left_m,
                y + (target[1] - y) * distance_m / left_m,
            )
        self._charge(-distance_m / self.range_m)

    def _charge(self, share: float) -> None:
        if self.battery is not None:
            self.battery = min(max(self.battery + share, 0.0), 1.0)
