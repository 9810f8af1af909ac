"""Piloted robots in simulated scenes, beside ORCA and a plain route follower with the same pilot and pose.

`python -m benchmarks.driving --trips 100` is a shorter run.
"""

import math
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from itertools import pairwise
from multiprocessing import get_context
from typing import Annotated, NamedTuple

import numpy as np
import typer

from benchmarks import driving_scenes
from benchmarks.driver_peers import Orca, RouteFollower
from benchmarks.driving_scenes import Scene
from benchmarks.driving_shift import Shift, Trip
from benchmarks.report import Row
from models.driving.driver import Driver
from models.driving.policy import shipped_policy
from models.driving.situation import Drives
from twin.demo.world import STEP_S

TRIPS, SEED, CORES = 1_000, 7_000_000, 2
DRIVERS: dict[str, Callable[[], Drives]] = {
    "ours": lambda: Driver(shipped_policy()),
    "ORCA": Orca,
    "follower": RouteFollower,
}


class Trial(NamedTuple):
    scene: Callable[[], Scene]
    trips_a_shift: int
    """Each shift has a new robot and new people, and begins with the robot knowing nothing."""
    targets: dict[str, tuple[str, Callable[[float], bool]]]


ARRIVED, CLEANLY, WALLS = "arrived", "arrived without wall contact", "trips with wall contact"
CONTACTS, CAUSED, POSE = "trips with contact with a person", "of those, robot-caused", "mean pose error"
FIRSTS, TIME, STEP = "first trips of a shift without wall contact", "mean trip that arrived", "CPU a step"
PROMPT_S = 120.0
PROMPTLY = f"arrived without wall contact, within {PROMPT_S:g} s"
FORMATS = {
    PROMPTLY: "{:.1%}",
    ARRIVED: "{:.1%}",
    CLEANLY: "{:.1%}",
    FIRSTS: "{:.0%}",
    POSE: "{:.3f} m",
    TIME: "{:.1f} s",
    STEP: "{:.2f} ms",
}
ALL, NEARLY_ALL, NONE = (
    ("100%", lambda share: share == 1),
    ("99%", lambda share: share >= 0.99),
    ("0", lambda count: count == 0),
)

TRIALS = {
    "Lab, 5 people, scanner": Trial(
        partial(driving_scenes.lab, "scanner"),
        20,
        {ARRIVED: ALL, WALLS: NONE, CAUSED: NONE, POSE: ("0.3 m", lambda error_m: error_m <= 0.3)},
    ),
    "Lab, 5 people, radio only": Trial(
        partial(driving_scenes.lab, "radio"), 100, {ARRIVED: NEARLY_ALL, WALLS: NONE}
    ),
    "Corridor, radio only": Trial(driving_scenes.corridor, 100, {CLEANLY: NEARLY_ALL}),
    "Factory, 30 people, scanner": Trial(driving_scenes.factory, 20, {ARRIVED: NEARLY_ALL}),
}


def run(trips: int = TRIPS, seed: int = SEED, only: str = "") -> Iterable[Row]:
    with ProcessPoolExecutor(CORES, get_context("spawn")) as pool:
        shifts = {
            (name, driver): [
                pool.submit(_shift, name, driver, seed + done, min(trial.trips_a_shift, trips - done))
                for done in range(0, trips, trial.trips_a_shift)
            ]
            for name, trial in TRIALS.items()
            if only.casefold() in name.casefold()
            for driver in DRIVERS
        }
        for name in dict.fromkeys(name for name, _ in shifts):
            figures = {
                driver: _figures([shift.result() for shift in shifts[name, driver]]) for driver in DRIVERS
            }
            yield from _rows(name, trips, figures)


@cache
def _scene(name: str) -> Scene:
    return TRIALS[name].scene()


def _shift(name: str, driver: str, seed: int, trips: int) -> list[Trip]:
    scene = _scene(name)
    start, *goals = scene.stops(np.random.default_rng(seed), trips)
    shift, routes = Shift(scene.site, DRIVERS[driver](), start, seed), scene.site.floors.routes_on(0)
    limits_s = [
        scene.limit_s + scene.limit_s_m * routes.route(*leg).length_m for leg in pairwise([start, *goals])
    ]
    return list(shift.trips(zip(goals, limits_s, strict=True), scene.tolerance_m))


def _figures(shifts: list[list[Trip]]) -> dict[str, float]:
    trips = [trip for shift in shifts for trip in shift]
    steps, arrivals = sum(trip.steps for trip in trips), [trip.steps for trip in trips if trip.arrived]
    return {
        ARRIVED: len(arrivals) / len(trips),
        CLEANLY: sum(trip.arrived and not trip.wall_contact for trip in trips) / len(trips),
        PROMPTLY: sum(
            trip.arrived and not trip.wall_contact and trip.steps * STEP_S <= PROMPT_S for trip in trips
        )
        / len(trips),
        WALLS: sum(trip.wall_contact for trip in trips),
        FIRSTS: sum(not shift[0].wall_contact for shift in shifts) / len(shifts),
        CONTACTS: sum(trip.contact for trip in trips),
        CAUSED: sum(trip.robot_caused for trip in trips),
        POSE: sum(trip.total_pose_error_m for trip in trips) / steps,
        TIME: STEP_S * sum(arrivals) / len(arrivals) if arrivals else math.nan,
        STEP: 1000 * sum(trip.cpu_s for trip in trips) / steps,
    }


def _rows(name: str, trips: int, figures: dict[str, dict[str, float]]) -> Iterable[Row]:
    trial, scene = TRIALS[name], _scene(name)
    rules = f"within {scene.tolerance_m:g} m, in {scene.limit_s:g} s + {scene.limit_s_m:g} s/m"
    yield Row(f"{name} (simulated)", f"{trips:,} trips, {trial.trips_a_shift} a shift", rules)
    for what, ours in figures["ours"].items():
        if (what in (CONTACTS, CAUSED) and not scene.site.people) or (
            what in (FIRSTS, PROMPTLY) and scene.site.sensing == "scanner"
        ):
            continue
        shown = FORMATS.get(what, "{:,}").format
        peers = ", ".join(f"{peer} {shown(figures[peer][what])}" for peer in DRIVERS if peer != "ours")
        target, is_met = trial.targets.get(what, ("", None))
        yield Row(f"  {what}", shown(ours), peers, target, is_met(ours) if is_met else None)


def main(
    trips: Annotated[int, typer.Option(min=1)] = TRIPS,
    seed: Annotated[int, typer.Option(min=0)] = SEED,
    only: Annotated[str, typer.Option(help="Only the scenes with this in their name.")] = "",
) -> None:
    for row in run(trips, seed, only):
        verdict = "" if row.met is None else f"target {row.target}: {'met' if row.met else 'MISSED'}"
        print(f"{row.what:<48}{row.ours:<26}{row.peer:<38}{verdict}", flush=True)


if __name__ == "__main__":
    typer.run(main)
