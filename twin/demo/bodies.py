"""The simulated people and robots. Only they know where they truly are."""

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import shapely

from twin.fleet.missions import Order
from twin.fleet.routes import Point, RouteMap
from twin.fleet.trips import SPEED_M_S, TURN_RAD_S
from twin.messages import RobotReport

WALKING_M_S = (0.7, 1.2)
LINGER_S = (3.0, 12.0)
ERRAND_M = 25.0
STATED_RADIUS_M = 0.05  # what robots with onboard navigation claim
SPOTS_CONSIDERED = 12
MAKE_WAY_M = 2.0
PERSONAL_SPACE_M = 0.8
TRIES_BEFORE_SQUEEZING_PAST = 6


def _towards(position: Point, target: Point, distance_m: float) -> Point:
    left_m = math.dist(position, target)
    if left_m <= distance_m:
        return target
    share = distance_m / left_m
    return position[0] + share * (target[0] - position[0]), position[1] + share * (target[1] - position[1])


def _in_the_way(spot: Point, traffic: Sequence[shapely.LineString]) -> bool:
    return any(way.dwithin(shapely.Point(spot), MAKE_WAY_M) for way in traffic)


@dataclass
class Person:
    """Walks to a nearby spot, lingers, and goes on. A robot in the way makes them go somewhere else."""

    name: str
    position: Point
    speed_m_s: float
    _way: deque[Point] = field(default_factory=deque)
    _linger_s: float = 0.0
    _times_blocked: int = 0

    def step(
        self,
        elapsed_s: float,
        routes: RouteMap,
        robots: Sequence[Point],
        traffic: Sequence[shapely.LineString],
        rng: np.random.Generator,
    ) -> None:
        """`traffic` is the ways that robots are about to drive, which nobody lingers on."""
        self._linger_s -= elapsed_s
        if self._linger_s > 0 and (self._times_blocked or not _in_the_way(self.position, traffic)):
            return
        if not self._way:
            spots = [(x, y) for x, y in routes.random_points(rng, SPOTS_CONSIDERED).tolist()]
            spot = min(spots, key=lambda spot: self._dislike(spot, traffic))
            self._way.extend(routes.route(self.position, spot).points[1:])
        self._linger_s = 0
        ahead = _towards(self.position, self._way[0], self.speed_m_s * elapsed_s)
        if self._times_blocked < TRIES_BEFORE_SQUEEZING_PAST and any(
            math.dist(ahead, robot) < min(PERSONAL_SPACE_M, math.dist(self.position, robot))
            for robot in robots
        ):
            self._way.clear()
            self._times_blocked += 1
            self._linger_s = 0.5
            return
        self.position = ahead
        if ahead == self._way[0]:
            self._way.popleft()
            if not self._way:
                self._linger_s, self._times_blocked = rng.uniform(*LINGER_S), 0

    def _dislike(self, spot: Point, traffic: Sequence[shapely.LineString]) -> tuple[bool, float]:
        if not traffic:
            return False, max(math.dist(self.position, spot), ERRAND_M)
        return _in_the_way(spot, traffic), math.dist(self.position, spot)


@dataclass
class Robot:
    """Turns towards each point of its order and drives to it, by its own navigation."""

    name: str
    position: Point
    heading_rad: float = 0.0
    _order_id: int | None = None
    _points_reached: int = 0

    def step(self, elapsed_s: float, order: Order | None) -> None:
        if order is None:
            return
        if order.id != self._order_id:
            self._order_id, self._points_reached = order.id, 0
        while order.may_move and elapsed_s > 0 and self._points_reached < len(order.points):
            target = order.points[self._points_reached]
            distance_m = math.dist(self.position, target)
            if distance_m > 1e-6:
                elapsed_s -= self._turn_to(target, elapsed_s)
            self.position = _towards(self.position, target, SPEED_M_S * elapsed_s)
            self._points_reached += self.position == target
            elapsed_s -= distance_m / SPEED_M_S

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
        )

    def _turn_to(self, target: Point, within_s: float) -> float:
        """Returns the seconds that it took."""
        bearing_rad = math.atan2(target[1] - self.position[1], target[0] - self.position[0])
        turn_rad = math.remainder(bearing_rad - self.heading_rad, math.tau)
        took_s = min(abs(turn_rad) / TURN_RAD_S, within_s)
        self.heading_rad = math.remainder(
            self.heading_rad + math.copysign(took_s * TURN_RAD_S, turn_rad), math.tau
        )
        return took_s
