"""One simulated trip of any driver through any crowd, judged by the rules of the benchmarks."""

import cmath
import math
from typing import NamedTuple, Protocol

import numpy as np
from numba import njit

from models.driving.body import RADIUS_M, Body, advance, clip
from models.driving.clearance import Floats, clearance_at, dot, length, pairs_of, unit
from models.driving.guide import way_ahead
from models.driving.lookout import Lookout
from models.driving.scanner import RANGE_NOISE_M, echo_points, scan_ranges
from models.driving.scenes import SCANNER, Scene
from models.driving.situation import RADIUS, VX, VY, Drives, Situation, X, Y
from models.driving.walkers import PERSON_M, SCORED_AFTER_S, aged, walk

CAUSING_M_S = 0.05
"""A contact is the robot's doing if it was moving towards the person faster than this."""
WALL_GIVE_M = 0.02
"""The clearance grid is no finer."""


class Outcome(NamedTuple):
    """A trip ends at its first contact, so one that arrives is free of them."""

    arrived: bool
    touched: bool
    robot_caused: bool
    time_s: float


class People(Protocol):
    def present(self) -> Floats:
        """(N, x y vx vy ...), with the velocity over the last period."""

    def walk_on(self, robot: Body) -> Floats:
        """Move on by a period, and return those with whom a contact counts."""


class Simulated:
    def __init__(self, scene: Scene, random: np.random.Generator) -> None:
        self._scene, self._walkers, self._random = scene, scene.walkers.copy(), random

    def present(self) -> Floats:
        return aged(self._walkers, 0.0)

    def walk_on(self, robot: Body) -> Floats:
        scene, velocity = self._scene, cmath.rect(robot.speed_m_s, robot.heading_rad)
        at = complex(robot.x, robot.y)
        walk(self._walkers, scene.manner, at, velocity, scene.clearance, scene.period_s, self._random)
        return aged(self._walkers, SCORED_AFTER_S)


def drive(
    driver: Drives, scene: Scene, people: People, most_s: float, random: np.random.Generator
) -> Outcome:
    """The driver knows people by a noisy scanner if the scene says so, and otherwise exactly."""
    way, clearance, period_s = scene.way, scene.clearance, scene.period_s
    body, lookout = Body(float(way[0].real), float(way[0].imag), float(scene.heading_rad)), Lookout()
    for step in range(1, round(most_s / period_s) + 1):
        at = complex(body.x, body.y)
        if scene.sensing == SCANNER:
            ranges_m = scan_ranges(clearance, *body[:3], discs_of(people.present(), 0.0))
            ranges_m += random.normal(0, RANGE_NOISE_M, len(ranges_m))
            movers = lookout.update(step * period_s, *body[:3], ranges_m, clearance)
            echoes = echo_points(*body[:3], ranges_m)
        else:
            movers, echoes = exactly(people.present()), np.empty((0, 2))
        way = way_ahead(way, at)
        limits = scene.pose_doubt_m, scene.speed_limit_m_s, period_s, scene.holonomic
        decision = driver.decide(Situation(*body, pairs_of(way), movers, clearance, echoes, *limits))

        scored = people.walk_on(body)
        body = advance(body, decision.speed_m_s, decision.turn_rad_s, period_s, scene.holonomic)
        gap_m, is_caused = closest_pass(at, complex(body.x, body.y), scored, period_s)
        if clearance_at(clearance, body.x, body.y) < RADIUS_M - WALL_GIVE_M - clearance.cell_m / 4:
            gap_m, is_caused = -1.0, True
        if gap_m < 0 or abs(complex(body.x, body.y) - way[-1]) < scene.arrival_m:
            return Outcome(gap_m >= 0, gap_m < 0, is_caused, step * period_s)
    return Outcome(False, False, False, most_s)


@njit(nogil=True, cache=True)
def closest_pass(before: complex, after: complex, people: Floats, period_s: float) -> tuple[float, bool]:
    """The least gap to anyone during the period just ended, and whether the robot caused a contact."""
    least_m, is_caused, touch_m = math.inf, False, RADIUS_M + PERSON_M
    for row in range(len(people)):
        stride = complex(people[row, VX], people[row, VY]) * period_s
        apart, closing = complex(people[row, X], people[row, Y]) - stride - before, after - before - stride
        square_m2 = dot(closing, closing) + 1e-12
        share = dot(apart, closing) / square_m2
        gap_m = length(apart - closing * clip(share, 0.0, 1.0)) - touch_m
        least_m = min(least_m, gap_m)
        if gap_m < 0:
            first_touch = share - math.sqrt((touch_m**2 - length(apart - closing * share) ** 2) / square_m2)
            towards = unit(apart - closing * max(first_touch, 0.0))
            is_caused |= dot(after - before, towards) > CAUSING_M_S * period_s
    return least_m, is_caused


@njit(nogil=True, cache=True)
def discs_of(people: Floats, delay_s: float) -> Floats:
    """(N, x y radius), as a scan of that age shows them."""
    discs = np.empty((len(people), 3))
    for row in range(len(people)):
        discs[row, 0] = people[row, X] - people[row, VX] * delay_s
        discs[row, 1] = people[row, Y] - people[row, VY] * delay_s
        discs[row, 2] = PERSON_M
    return discs


@njit(nogil=True, cache=True)
def exactly(people: Floats) -> Floats:
    """People as movers that are in no doubt."""
    movers = np.zeros((len(people), 6))
    for row in range(len(people)):
        for column in (X, Y, VX, VY):
            movers[row, column] = people[row, column]
        movers[row, RADIUS] = PERSON_M
    return movers
