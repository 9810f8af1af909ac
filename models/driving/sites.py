"""Floors to train on: a site's own, or generated ones with rooms, corridors, doors and clutter."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from models.driving.body import RADIUS_M
from models.driving.clearance import Clearance, Floats, Points, clearance_of, keeps_clear, pairs_of, points_of

HELD_OUT_EVERY = 4
CELL_M = 0.1
CELLS = 160
ROUTES = 24
SHORTEST_ROUTE_M, LONGEST_ROUTE_M = 2.0, 12.0


@dataclass(frozen=True)
class Site:
    clearance: Clearance
    routes: list[Floats]
    """Each (N, x y). Every fourth is kept from training, for the exam."""

    def __post_init__(self) -> None:
        if not self.routes or any(len(route) < 2 or not np.isfinite(route).all() for route in self.routes):
            raise ValueError("a site needs at least one route, and each route at least two finite points")

    def for_training(self) -> Self:
        """With a single route, only the crowds differ from the exam's."""
        routes = [route for index, route in enumerate(self.routes) if index % HELD_OUT_EVERY]
        return type(self)(self.clearance, routes or self.routes)

    def held_out(self) -> Self:
        return type(self)(self.clearance, self.routes[::HELD_OUT_EVERY])


def generated_site(random: np.random.Generator) -> Site:
    while True:
        blocked = np.ones((CELLS, CELLS), bool)
        if random.random() < 0.25:
            _dig_corridors(blocked, random)
        else:
            blocked[1:-1, 1:-1] = False
            _divide(blocked[1:-1, 1:-1], int(random.integers(0, 5)), random)
            _clutter(blocked, random)
        clearance = clearance_of(blocked, 0.0, 0.0, CELL_M)
        if len(routes := _routes(clearance, random)) == ROUTES:
            return Site(clearance, routes)


def _dig_corridors(blocked: NDArray[np.bool_], random: np.random.Generator) -> None:
    for grid in (blocked, blocked.T) * 2:
        width, first = random.integers(9, 32), random.integers(1, CELLS - 33)
        grid[first : first + width, random.integers(1, 50) : -random.integers(1, 50)] = False


def _divide(room: NDArray[np.bool_], depth: int, random: np.random.Generator) -> None:
    """Split the room across its longer side by a wall with doors, and then each part likewise."""
    room = room if room.shape[0] > room.shape[1] else room.T
    if depth == 0 or room.shape[0] < 50 or room.shape[1] < 30:
        return
    first, thickness = random.integers(15, room.shape[0] - 20), random.integers(1, 5)
    room[first : first + thickness] = True
    for _ in range(2):
        width = random.choice([8, 9, 10, 12, 16, 24])
        door = random.integers(0, room.shape[1] - width)
        room[first : first + thickness, door : door + width] = False
    _divide(room[:first], depth - 1, random)
    _divide(room[first + thickness :], depth - 1, random)


def _clutter(blocked: NDArray[np.bool_], random: np.random.Generator) -> None:
    rows, columns = np.indices(blocked.shape)
    for _ in range(random.integers(0, 16)):
        turn = np.exp(1j * random.uniform(0, np.pi)) if random.random() < 0.3 else 1
        local = (columns + 1j * rows - complex(*random.uniform(0, CELLS, 2))) * turn
        blocked |= (np.abs(local.real) < random.uniform(2, 14)) & (np.abs(local.imag) < random.uniform(2, 10))


def _routes(clearance: Clearance, random: np.random.Generator) -> list[Floats]:
    """Shortest ways that hug corners at the robot's radius, as the twin's do."""
    is_open = (clearance.distance_m >= RADIUS_M).ravel()
    cells = np.flatnonzero(is_open)
    steps = np.array([1, CELLS, CELLS + 1, CELLS - 1])
    which, step = np.nonzero(is_open[cells[:, None] + steps])
    lengths_m = np.where(step < 2, CELL_M, CELL_M * np.sqrt(2))
    graph = csr_array((lengths_m, (cells[which], cells[which] + steps[step])), (CELLS**2, CELLS**2))
    routes = []
    for end in random.choice(cells, 4):
        distances_m, onward = dijkstra(graph, False, end, return_predecessors=True, limit=LONGEST_ROUTE_M)
        starts = np.flatnonzero(np.isfinite(distances_m) & (distances_m > SHORTEST_ROUTE_M))
        for start in random.permutation(starts)[: ROUTES // 4]:
            path = [start]
            while path[-1] != end:
                path.append(onward[path[-1]])
            rows, columns = np.divmod(path, CELLS)
            route = _pull_taut(points_of((np.column_stack([columns, rows]) + 0.5) * CELL_M), clearance)
            routes.append(pairs_of(route if random.random() < 0.5 else route[::-1]))
    return routes


def _pull_taut(points: Points, clearance: Clearance) -> Points:
    kept = [0]
    for index in range(2, len(points)):
        if not keeps_clear(clearance, points[kept[-1]], points[index], RADIUS_M):
            kept.append(index - 1)
    return points[[*kept, -1]]
