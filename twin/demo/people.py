"""Simulated people, who walk from errand to errand and give way as walkers do.

Each takes the step nearest to the one they want that keeps their distance from a robot in view: one behind
them or round a corner is not. They work where their errand is, also in a robot's way, without dodging, and
leave once it has waited a little.
"""

import math
from collections import deque
from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray

from models.driving.body import RADIUS_M, clip
from models.driving.clearance import Clearance, Points, dot, keeps_clear, length, room_at, unit
from twin.fleet.routes import Point, RouteError, RouteMap

BODY_M = 0.3
TOUCHING_M = BODY_M + RADIUS_M
WALKING_M_S, LINGER_S, PATIENCE_S = (0.7, 1.2), (3.0, 12.0), (3.0, 8.0)
COMFORT_M = (0.7, 1.0)
"""How near, centre to centre, each likes to pass a robot."""
ERRAND_M, SPOTS_CONSIDERED = 25.0, 12
ACCELERATION_M_S2 = 2.5
SEEN_WITHIN_M, SEEN_COSINE, SEEN_PAST_M, FORESIGHT_S = 3.0, -0.2, 0.04, 1.5
WALL_M, NEVER_NEARER_M, CROWDED_M, REACHED_M = 0.24, TOUCHING_M + 0.05, 1.6, 0.15
GIVES_UP_S = 3.0
SIDESTEPS = np.exp(1j * np.radians([0, -20, 20, -45, 45, -75, 75, -110, 110, -145, 145, 180]))

WALKER = np.dtype(
    [(name, complex) for name in ("at", "velocity", "target")]
    + [(name, float) for name in ("pace_m_s", "comfort_m", "patience_s", "linger_s", "hindered_s")]
)
Walkers = NDArray[Any]
Walker = Any


class People:
    def __init__(self, spots: list[Point], routes: RouteMap, rng: np.random.Generator) -> None:
        self._routes, self._rng = routes, rng
        self.names = [f"Worker {number}" for number in range(1, len(spots) + 1)]
        self._walkers = np.zeros(len(spots), WALKER)
        self.at: Points = self._walkers["at"]
        self.at[:] = self._walkers["target"] = [complex(*spot) for spot in spots]
        for trait, span in (("pace_m_s", WALKING_M_S), ("comfort_m", COMFORT_M), ("patience_s", PATIENCE_S)):
            self._walkers[trait] = rng.uniform(*span, len(spots))
        self._ways: list[deque[Point]] = [deque() for _ in spots]

    @property
    def positions(self) -> list[Point]:
        return [(at.real, at.imag) for at in self.at.tolist()]

    def step(self, elapsed_s: float, floor: Clearance, robots: Points, robot_velocities: Points) -> None:
        for index in _walk(self._walkers, robots, robot_velocities, floor, elapsed_s).nonzero()[0].tolist():
            walker, way = self._walkers[index], self._ways[index]
            if walker["hindered_s"] > GIVES_UP_S or not way:
                walker["hindered_s"], walker["linger_s"] = 0.0, 0.0
                way = self._ways[index] = self._errand((walker["at"].real, walker["at"].imag))
            elif len(way) == 1:
                walker["linger_s"] = self._rng.uniform(*LINGER_S)
                way.clear()
            else:
                way.popleft()
            walker["target"] = complex(*way[0]) if way else walker["at"]

    def _errand(self, position: Point) -> deque[Point]:
        spots = [(x, y) for x, y in self._routes.random_points(self._rng, SPOTS_CONSIDERED).tolist()]
        spot = min(spots, key=lambda spot: max(math.dist(position, spot), ERRAND_M))
        try:
            return deque(
                self._routes.route(self._routes.nearest_free(position, 1.0) or position, spot).points[1:]
            )
        except RouteError:  # they have squeezed through a gap that no route passes, and grope their way
            return deque([spot])


def rehearse_walking(floor: Clearance) -> None:
    _walk(np.zeros(0, WALKER), np.zeros(0, complex), np.zeros(0, complex), floor, 0.1)


@njit(nogil=True, cache=True)
def _walk(
    walkers: Walkers, robots: Points, robot_velocities: Points, floor: Clearance, elapsed_s: float
) -> NDArray[np.bool_]:
    """Returns who needs a new target."""
    at_a_loss = np.zeros(len(walkers), np.bool_)
    for index, walker in enumerate(walkers):
        nearest_m = math.inf
        for robot in robots:
            nearest_m = min(nearest_m, length(robot - walker.at))
        lingers, towards = walker.linger_s > 0, unit(walker.target - walker.at)
        wanted = 0j if lingers else towards * walker.pace_m_s
        if not lingers:
            wanted = _sidestep(walker, wanted, walkers, robots, robot_velocities, floor)
        change = wanted - walker.velocity
        walker.velocity += unit(change) * min(length(change), ACCELERATION_M_S2 * elapsed_s)
        if not _may_step(walker.at, walker.at + walker.velocity * elapsed_s, robots, floor):
            walker.velocity = 0j
        walker.at += walker.velocity * elapsed_s

        if lingers:
            walker.linger_s -= elapsed_s
            walker.hindered_s += elapsed_s * GIVES_UP_S / walker.patience_s * (nearest_m < CROWDED_M)
            at_a_loss[index] = walker.linger_s <= 0
        else:
            is_hindered = dot(walker.velocity, towards) < 0.3 * walker.pace_m_s
            walker.hindered_s = max(walker.hindered_s + (elapsed_s if is_hindered else -elapsed_s / 2), 0.0)
            at_a_loss[index] = length(walker.target - walker.at) < REACHED_M
        at_a_loss[index] |= walker.hindered_s > GIVES_UP_S
    return at_a_loss


@njit(nogil=True, cache=True)
def _sidestep(
    walker: Walker,
    wanted: complex,
    walkers: Walkers,
    robots: Points,
    robot_velocities: Points,
    floor: Clearance,
) -> complex:
    best, least = 0j, math.inf
    for choice in range(-1, len(SIDESTEPS)):
        velocity = wanted * SIDESTEPS[choice] if choice >= 0 else 0j
        cost = length(velocity - wanted)
        if cost >= least or not _may_step(walker.at, walker.at + velocity * 0.15, robots, floor):
            continue
        for at, robot in enumerate(robots):
            if _sees(walker.at, wanted, robot, floor):
                cost += 6 * _intrusion(robot - walker.at, robot_velocities[at] - velocity, walker.comfort_m)
        for other in walkers:
            if 0 < length(other.at - walker.at) < CROWDED_M:
                cost += 2 * _intrusion(other.at - walker.at, other.velocity - velocity, 2 * BODY_M)
        if cost < least:
            best, least = velocity, cost
    return best


@njit(nogil=True, cache=True)
def _sees(at: complex, facing: complex, robot: complex, floor: Clearance) -> bool:
    is_in_view = length(robot - at) < SEEN_WITHIN_M and dot(unit(robot - at), unit(facing)) > SEEN_COSINE
    return is_in_view and keeps_clear(floor, at, robot, SEEN_PAST_M)


@njit(nogil=True, cache=True)
def _intrusion(offset: complex, velocity: complex, comfort_m: float) -> float:
    """How far inside the comfortable distance another body will come, discounted by how soon."""
    soonest_s = clip(-dot(offset, velocity) / (dot(velocity, velocity) + 1e-9), 0.2, FORESIGHT_S)
    return max(comfort_m - length(offset + velocity * soonest_s), 0.0) / (0.5 + soonest_s / 2)


@njit(nogil=True, cache=True)
def _may_step(start: complex, end: complex, robots: Points, floor: Clearance) -> bool:
    for robot in robots:
        if length(robot - end) < min(NEVER_NEARER_M, length(robot - start)):
            return False
    return room_at(floor, end) >= min(WALL_M, room_at(floor, start))
