"""Simulated robots under the real dispatcher, with stored missions, and a referee of true positions."""

import gc
import math
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import shapely
from numpy.typing import NDArray
from scipy.spatial import KDTree

from models.driving.body import TOP_SPEED_M_S
from twin.demo.follower import Follower
from twin.fleet.dispatch import Dispatcher
from twin.fleet.missions import Mission, MissionState, Stop
from twin.fleet.right_of_way import Blockage, RightOfWay, Rulings, Traveller
from twin.fleet.routes import Point, RouteMap
from twin.plan.model import Plan
from twin.plan.options import PlanOptions
from twin.site.floors import FloorPlan, Floors, StoredPlan
from twin.store.assets import AssetTable
from twin.store.database import Database

STEP_S = 0.5
FLOOR = 0
QUEUED_SHARE = 0.1
"""Missions that wait beside those being driven, for each robot."""
GIVE_UP_S = 600.0
"""A run ends when no mission has finished for this long."""
LONGEST_HALT_S = 60.0
IN_SIGHT_M = 3.0


class Referee:
    """Knows nothing of ways. Between two looks it takes each robot to have driven straight."""

    def __init__(self, routes: RouteMap) -> None:
        plan = routes.plan
        self._walls = shapely.GeometryCollection([plan.obstacles, plan.footprint.boundary])
        shapely.prepare(self._walls)
        self._radius_m = routes.radius_m
        self._last: NDArray[np.float64] | None = None
        self.closest_m = math.inf
        """Between the centres of two robots."""
        self.collisions = self.wall_contacts = 0

    def watch(self, positions: Sequence[Point]) -> None:
        now = np.array(positions)
        before = self._last if self._last is not None and len(self._last) == len(now) else now
        self._last = now
        a, b = KDTree(now).query_pairs(IN_SIGHT_M, output_type="ndarray").T
        apart = before[a] - before[b]
        change = now[a] - now[b] - apart
        share = np.clip(-(apart * change).sum(axis=1) / np.maximum((change**2).sum(axis=1), 1e-12), 0, 1)
        distances_m = np.hypot(*(apart + share[:, None] * change).T)
        self.closest_m = distances_m.min(initial=self.closest_m)
        self.collisions += int(np.count_nonzero(distances_m < 2 * self._radius_m))
        self.wall_contacts += shapely.dwithin(self._walls, shapely.multipoints(now), self._radius_m - 1e-4)


@dataclass
class Stopwatch:
    clock_s: list[float] = field(default_factory=list)
    processor_s: list[float] = field(default_factory=list)

    @contextmanager
    def lap(self) -> Iterator[None]:
        clock_s, processor_s = time.perf_counter(), time.thread_time()
        yield
        self.clock_s.append(time.perf_counter() - clock_s)
        self.processor_s.append(time.thread_time() - processor_s)


@dataclass
class Shift:
    referee: Referee
    sent: int = 0
    done_s: list[float] = field(default_factory=list)
    """When each mission was finished."""
    longest_s: float = 0.0
    """Of any mission, from being sent to being finished."""
    planning: Stopwatch = field(default_factory=Stopwatch)
    dispatching: Stopwatch = field(default_factory=Stopwatch)
    """The dispatcher's whole step, planning and writes to disk included."""


def scattered(routes: RouteMap, rng: np.random.Generator, robots: int, apart_m: float = 1.0) -> list[Point]:
    points: list[Point] = []
    for x, y in routes.random_points(rng, 100 * robots).tolist():
        if len(points) < robots and all(math.dist((x, y), other) >= apart_m for other in points):
            points.append((x, y))
    return points


def work_a_shift(
    plan: Plan,
    robots: int,
    missions: int,
    *,
    rules: type[RightOfWay] = RightOfWay,
    until_s: float = math.inf,
    halt_every_s: float = math.inf,
    seed: int = 0,
) -> Shift:
    """Each mission goes from one random point to another. A halt is unannounced, as for a person."""
    floors = Floors({None: FloorPlan(StoredPlan(file_ids=(0,), options=PlanOptions()), plan)})
    routes, rng = floors.routes_on(FLOOR), np.random.default_rng(seed)
    followers = [Follower(f"R{index}", at) for index, at in enumerate(scattered(routes, rng, robots))]
    trips = routes.random_points(rng, 2 * missions).reshape(-1, 2, 2).tolist()
    shift, nobody, halted_until_s, now_s = (
        Shift(Referee(routes)),
        AssetTable().snapshot(),
        np.zeros(robots),
        0.0,
    )

    with tempfile.TemporaryDirectory() as folder, Database(Path(folder) / "site.floortwin") as database:
        dispatcher = Dispatcher(
            database, now_s, lambda routes, ids: _Timed(rules(routes, ids), shift.planning)
        )
        dispatcher.use(floors)
        for follower in followers:
            dispatcher.hear(follower.report(), now_s)
        dispatcher.step(nobody, now_s)  # prepares the floor, which the twin does off its loop
        gc.freeze()  # as the server does
        unfinished: set[int] = set()
        while len(shift.done_s) < missions and now_s < min(
            until_s, max(shift.done_s[-1:], default=0) + GIVE_UP_S
        ):
            now_s += STEP_S
            while shift.sent < missions and len(unfinished) < robots * (1 + QUEUED_SHARE):
                unfinished.add(dispatcher.add(_mission(routes, trips[shift.sent], now_s)).id)
                shift.sent += 1
            with shift.dispatching.lap():
                dispatcher.step(nobody, now_s)
                fleet = dispatcher.snapshot()
            for mission in map(dispatcher.get, unfinished - {mission.id for mission in fleet.missions}):
                unfinished.remove(mission.id)
                if mission.state == MissionState.DONE:
                    shift.done_s.append(now_s)
                    shift.longest_s = max(shift.longest_s, now_s - mission.created_s)
            halts = rng.random(robots) < STEP_S / halt_every_s
            halted_until_s[halts] = now_s + rng.uniform(0, LONGEST_HALT_S, halts.sum())
            for follower, is_halted in zip(followers, (halted_until_s > now_s).tolist(), strict=True):
                follower.step(0 if is_halted else STEP_S, fleet.orders.get(follower.name))
                dispatcher.hear(follower.report(), now_s)
            shift.referee.watch([follower.position for follower in followers])
    return shift


def _mission(routes: RouteMap, ends: list[list[float]], now_s: float) -> Mission:
    start, goal = ((x, y) for x, y in ends)
    driving_s = routes.route(start, goal).length_m / TOP_SPEED_M_S
    stops = Stop(position=start), Stop(position=goal, driving_s=driving_s)
    return Mission(stops=stops, floor=FLOOR, robot=None, any_robot=True, created_s=now_s)


class _Timed(RightOfWay):
    def __init__(self, timed: RightOfWay, stopwatch: Stopwatch) -> None:
        self._timed, self._stopwatch = timed, stopwatch

    def prepare(self) -> None:
        self._timed.prepare()

    def step(self, travellers: Sequence[Traveller], blockages: Sequence[Blockage], now_s: float) -> Rulings:
        with self._stopwatch.lap():
            return self._timed.step(travellers, blockages, now_s)
