"""Routes on the MovingAI maps beside networkx and pyastar2d, and on the real factory.

Every planner gets its graph before the clock starts, and answers each query once through its public call.
"""

import math
import multiprocessing
import resource
import statistics
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from benchmarks.report import DATA, Row
from twin.fleet.routes import Point, RouteMap
from twin.plan.options import PlanOptions
from twin.plan.read import read_plan

Cell = tuple[int, int]
"""Row, column."""

QUERIES_PER_MAP = 300
ROUNDING_M = 1e-6
"""Scenario files round their lengths."""
FACTORY = DATA / "plans" / "factory_furnished.dxf"


@dataclass(frozen=True)
class Scenario:
    start: Cell
    goal: Cell
    height: int
    optimum_m: float

    @property
    def points(self) -> tuple[Point, Point]:
        start, goal = ((column + 0.5, self.height - row - 0.5) for row, column in (self.start, self.goal))
        return start, goal


@dataclass(frozen=True)
class Trial:
    name: str
    build_s: float
    networkx_build_s: float
    query_s: dict[str, float]
    routes: int
    too_long: int


def run() -> list[Row]:
    maps = sorted((DATA / "grids").glob("*.map"))
    RouteMap(
        read_plan(maps[0], PlanOptions())
    )  # compiles the kernels, which happens once for an installation
    trials = [_trial(path) for path in maps]
    too_long, routes = sum(trial.too_long for trial in trials), sum(trial.routes for trial in trials)
    return [
        *map(_map_row, trials),
        Row("Routes longer than the scenario's optimum", f"{too_long} of {routes:,}", "", "0", too_long == 0),
        _speed_row(trials, "networkx A*", 50),
        _speed_row(trials, "pyastar2d", 2),
        *_factory_rows(),
    ]


def read_scenarios(map_path: Path) -> list[Scenario]:
    lines = next(map_path.parent.glob(f"{map_path.stem}[-.]*scen")).read_text().splitlines()[1:]
    return [
        Scenario(
            (int(start_row), int(start_column)), (int(goal_row), int(goal_column)), int(height), float(best)
        )
        for *_, height, start_column, start_row, goal_column, goal_row, best in map(str.split, lines)
    ]


def _trial(path: Path) -> Trial:
    # Imported here so that the process that measures the factory's memory does not carry the peers.
    import networkx
    import pyastar2d

    plan, scenarios = read_plan(path, PlanOptions()), read_scenarios(path)
    free = np.isin([list(row) for row in path.read_text().splitlines()[4:]], list(".GS"))
    weights = np.where(free, 1, np.inf).astype(np.float32)

    started = time.perf_counter()
    route_map = RouteMap(plan)
    built = time.perf_counter()
    graph = networkx.Graph(_moves(free))
    networkx_build_s = time.perf_counter() - built

    timed = scenarios[:: math.ceil(len(scenarios) / QUERIES_PER_MAP)]
    cells = [(scenario.start, scenario.goal) for scenario in timed]
    query_s = {
        "ours": _mean_s(route_map.route, [scenario.points for scenario in timed]),
        "networkx A*": _mean_s(lambda start, goal: networkx.astar_path(graph, start, goal, _octile), cells),
        "pyastar2d": _mean_s(lambda start, goal: pyastar2d.astar_path(weights, start, goal, True), cells),
    }
    too_long = sum(route_map.route(*each.points).length_m > each.optimum_m + ROUNDING_M for each in scenarios)
    return Trial(path.stem, built - started, networkx_build_s, query_s, len(scenarios), too_long)


def _moves(free: NDArray[np.bool_]) -> list[tuple[Cell, Cell, dict[str, float]]]:
    """Eight-connected, without cutting corners, as the scenarios' optima are."""
    cells = {(row, column) for row, column in np.argwhere(free).tolist()}
    return [
        ((row, column), (row + down, column + across), {"weight": math.hypot(down, across)})
        for row, column in sorted(cells)
        for down, across in ((0, 1), (1, -1), (1, 0), (1, 1))
        if {(row + down, column + across), (row + down, column), (row, column + across)} <= cells
    ]


def _octile(cell: Cell, goal: Cell) -> float:
    rows, columns = abs(cell[0] - goal[0]), abs(cell[1] - goal[1])
    return max(rows, columns) + 0.41421356237 * min(rows, columns)


def _mean_s(find: Callable[[Any, Any], object], trips: Sequence[tuple[Any, Any]]) -> float:
    started = time.perf_counter()
    for start, goal in trips:
        find(start, goal)
    return (time.perf_counter() - started) / len(trips)


def _map_row(trial: Trial) -> Row:
    ours_us, networkx_us, pyastar_us = (seconds * 1e6 for seconds in trial.query_s.values())
    return Row(
        f"Route on {trial.name}",
        f"{ours_us:,.0f} µs (built in {trial.build_s * 1e3:,.0f} ms)",
        f"networkx {networkx_us:,.0f} µs (built in {trial.networkx_build_s * 1e3:,.0f} ms), "
        f"pyastar2d {pyastar_us:,.0f} µs",
    )


def _speed_row(trials: Sequence[Trial], peer: str, target: int) -> Row:
    ours_s, peer_s = (
        statistics.geometric_mean(trial.query_s[who] for trial in trials) for who in ("ours", peer)
    )
    return Row(
        f"Route against {peer}, geometric mean",
        f"{ours_s * 1e6:,.0f} µs, {peer_s / ours_s:,.1f}x faster",
        f"{peer_s * 1e6:,.0f} µs",
        f"{target}x",
        peer_s / ours_s >= target,
    )


def _factory_rows() -> list[Row]:
    # A spawned process would inherit this one's peak memory figure; one from the fork server starts afresh.
    with multiprocessing.get_context("forkserver").Pool(1) as fresh_process:
        import_s, peak_mb, routes_s = fresh_process.apply(_measure_factory)
    return [
        Row(
            "Factory: read the drawing and prepare routes",
            f"{import_s:.2f} s, {peak_mb:.0f} MB",
            target="3 s, 500 MB",
            met=import_s < 3 and peak_mb < 500,
        ),
        Row(
            "Factory: route with its checkpoints, without the page",
            f"median {statistics.median(routes_s) * 1e3:.2f} ms, slowest {max(routes_s) * 1e3:.1f} ms",
            target="100 ms",
            met=max(routes_s) < 0.1,
        ),
    ]


def _measure_factory() -> tuple[float, float, list[float]]:
    started = time.perf_counter()
    route_map = RouteMap(read_plan(FACTORY, PlanOptions(unit="cm")))
    import_s = time.perf_counter() - started
    peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)

    trips = route_map.random_points(np.random.default_rng(0), 2 * QUERIES_PER_MAP).reshape(-1, 2, 2).tolist()
    routes_s = [
        _mean_s(lambda start, goal: route_map.route(start, goal).checkpoints, [(a, b)]) for a, b in trips
    ]
    return import_s, peak_mb, routes_s
