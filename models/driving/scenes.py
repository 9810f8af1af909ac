"""Generated trips: a route, a crowd around it, and how well the robot senses. Nothing here is recorded."""

import cmath
import math
from typing import NamedTuple

import numpy as np

from models.driving.clearance import OPEN_FLOOR, Clearance, Floats, Points, points_of, room_at
from models.driving.sites import Site
from models.driving.situation import VX, VY
from models.driving.walkers import (
    COLUMNS,
    GOAL_X,
    GOAL_Y,
    LEADER,
    PAUSE_S,
    PERSON_M,
    YIELDS,
    Manner,
    free_end,
    walker,
)

EXACT, SCANNER, RADIO = range(3)
"""How the robot knows where people are."""
LONGEST_TRIP_M = 14.0
CLEAR_START_M = 1.2
"""Nobody begins nearer to the robot."""
ORCA_PADDING_M = 0.01


class Scene(NamedTuple):
    clearance: Clearance
    way: Points
    heading_rad: float
    walkers: Floats
    manner: Manner
    sensing: int = SCANNER
    holonomic: bool = False
    period_s: float = 0.1
    arrival_m: float = 0.1
    pose_doubt_m: float = 0.0
    speed_limit_m_s: float = 1.0


def circle(random: np.random.Generator, people: int = 5, radius_m: float = 4.0) -> Scene:
    """With the defaults, the circle crossing of Chen et al., Crowd-Robot Interaction (2019)."""
    taken, rows = [-1j * radius_m, 1j * radius_m], list[Floats]()
    while len(rows) < people:
        at = cmath.rect(radius_m, random.uniform(0, math.tau)) + complex(*random.uniform(-0.5, 0.5, 2))
        if min(abs(at - other) for other in taken) >= 2 * PERSON_M + 0.2:
            taken += [at, -at]
            rows.append(walker(at, -at, 1.0, PERSON_M + ORCA_PADDING_M))
    way = np.array(taken[:2])
    return Scene(OPEN_FLOOR, way, math.pi / 2, np.array(rows), Manner(), EXACT, True, 0.25, PERSON_M)


def square(random: np.random.Generator) -> Scene:
    """An open floor, crossed by streams of people or by people going everywhere. Few give way."""
    way = np.array([0, random.uniform(5, 10)], complex)
    stream_rad = random.uniform(0, math.tau)
    hidden_share = random.choice([0.0, 0.4])
    spread_rad = random.choice([0.1, 0.3, 0.6, 3.0])
    width_m, crowd = random.uniform(1.0, 3.5), _Crowd(way[0], random.choice([0.0, 0.0, 0.0, 0.5]), random)
    for _ in range(random.integers(3, 18)):
        through = way[1] / 2 + complex(*random.normal(0, width_m, 2))
        direction = cmath.rect(random.choice([-1, 1]), stream_rad + random.normal(0, spread_rad))
        hidden_m = random.uniform(1.5, 4.0) * (random.random() < hidden_share)
        crowd.add(through - 12 * direction, through + 9 * direction, OPEN_FLOOR, hidden_m)
    return Scene(OPEN_FLOOR, way, _heading(way, random), crowd.rows(), _manner(random))


def indoors(site: Site, random: np.random.Generator, yielding_share: float) -> Scene:
    """A stretch of one of the site's routes, among people who cross it or walk along it."""
    way = _stretch(points_of(site.routes[random.integers(len(site.routes))]), random)
    along_m, crowd = _distances(way), _Crowd(way[0], yielding_share, random)
    for _ in range(random.integers(0, 2 + along_m[-1] / 3)):
        through = complex(np.interp(random.uniform(0, along_m[-1]), along_m, way))
        aside = cmath.rect(1.0, random.uniform(0, math.tau))
        through = free_end(site.clearance, through, aside, random.uniform(0, 2))
        lines = [
            [free_end(site.clearance, through, side * cmath.rect(1.0, angle_rad), 7.0) for side in (-1, 1)]
            for angle_rad in random.uniform(0, math.tau, 3)
        ]
        home, goal = max(lines, key=lambda ends: abs(ends[1] - ends[0]))
        crowd.add(home, goal, site.clearance)
    scene = Scene(site.clearance, way, _heading(way, random), crowd.rows(), _manner(random))
    return scene._replace(pose_doubt_m=random.uniform(0.01, 0.1))


def practice(sites: list[Site], indoor_share: float, random: np.random.Generator) -> Scene:
    """Any of the above, with any body and senses. Decisions are further apart than in use, to save time."""
    if random.random() < indoor_share:
        is_radio = random.random() < 0.25
        scene = indoors(sites[random.integers(len(sites))], random, 1.0 if is_radio else 0.7)
        if is_radio:
            scene = scene._replace(sensing=RADIO, pose_doubt_m=random.uniform(0.05, 0.5))
        return scene._replace(period_s=0.2, speed_limit_m_s=min(random.uniform(0.3, 4.0), 1.0))
    if random.random() < 0.75:
        scene = square(random)._replace(period_s=0.2, pose_doubt_m=random.uniform(0, 0.05))
        return scene._replace(sensing=EXACT) if random.random() < 0.1 else scene
    scene = circle(random, int(random.integers(4, 8)), random.uniform(3.5, 4.5))
    return scene if random.random() < 0.95 else scene._replace(sensing=SCANNER, holonomic=False)


class _Crowd:
    def __init__(self, robot_at: complex, yielding_share: float, random: np.random.Generator) -> None:
        self._robot_at, self._yielding_share, self._random = robot_at, yielding_share, random
        self._radius_m, self._pace_m_s = random.uniform(0.2, 0.32), random.uniform(0.7, 1.5)
        self._standing_share = random.uniform(0, 0.3)
        self._rows: list[Floats] = []

    def add(self, home: complex, goal: complex, clearance: Clearance, hidden_m: float = 0.0) -> None:
        """Someone on the way between two places, perhaps with friends."""
        random, leader = self._random, len(self._rows)
        stands = random.random() < self._standing_share
        at = home + (goal - home) * (random.uniform(0.3, 0.7) if stands else random.uniform(0, 0.7))
        pace_m_s = min(max(random.normal(self._pace_m_s, 0.3), 0.3), 2.0)
        velocity = cmath.rect(0.0 if stands else pace_m_s, cmath.phase(goal - home))
        yields = random.random() < self._yielding_share
        for friend in range(random.choice([1, 1, 2, 2, 2, 3, 4])):
            beside = cmath.rect(
                random.uniform(0.6, 0.9) * (0, 1, -1, 2)[friend], cmath.phase(1j * (goal - home))
            )
            soon = at + beside + velocity * 0.7
            is_near = min(abs(at + beside - self._robot_at), abs(soon - self._robot_at)) < 1.5 * CLEAR_START_M
            if is_near or room_at(clearance, at + beside) < 0.25:
                return
            row = walker(at + beside, goal, pace_m_s + 0.2 * bool(friend), self._radius_m, hidden_m)
            row[[VX, VY, YIELDS, PAUSE_S]] = (
                velocity.real,
                velocity.imag,
                yields,
                stands * random.uniform(1, 12),
            )
            if friend:
                row[[LEADER, GOAL_X, GOAL_Y]] = leader, beside.real, beside.imag
            self._rows.append(row)

    def rows(self) -> Floats:
        return np.array(self._rows).reshape(-1, COLUMNS)


def _manner(random: np.random.Generator) -> Manner:
    horizon_s, inertia_s, sway = random.uniform((1.0, 0.1, 0.03), (2.5, 0.5, 0.22)).tolist()
    return Manner(horizon_s, inertia_s, sway, 0.1 * random.random() ** 3 + 0.005, roams=True)


def _heading(way: Points, random: np.random.Generator) -> float:
    return cmath.phase(way[1] - way[0]) + float(random.normal(0, random.choice([0.1, 2.0])))


def _distances(way: Points) -> Floats:
    return np.concatenate([[0.0], np.abs(np.diff(way)).cumsum()])


def _stretch(route: Points, random: np.random.Generator) -> Points:
    along_m = _distances(route)
    if along_m[-1] <= LONGEST_TRIP_M:
        return route
    first_m = random.uniform(0, along_m[-1] - LONGEST_TRIP_M)
    last_m = first_m + LONGEST_TRIP_M
    kept_m = [first_m, *along_m[(along_m > first_m) & (along_m < last_m)], last_m]
    return np.asarray(np.interp(kept_m, along_m, route), np.complex128)
