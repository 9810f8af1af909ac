"""The learned driver among people, beside ORCA and a route follower, and with parts of it taken out.

Every driver makes the same trips. A trip ends at its first contact, or when the robot's body covers the goal.
"""

import multiprocessing
import statistics
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.crowd_tracks import Recording, read_thor, read_tracks
from benchmarks.driver_peers import Orca, RouteFollower
from benchmarks.report import DATA, Row
from models.driving.body import Body
from models.driving.clearance import pairs_of
from models.driving.driver import Driver
from models.driving.exam import Score
from models.driving.lookout import Lookout
from models.driving.policy import shipped_policy
from models.driving.scanner import RANGE_NOISE_M, echo_points, scan_ranges
from models.driving.scenes import circle, indoors
from models.driving.sites import generated_site
from models.driving.situation import Drives, Situation
from models.driving.trips import Simulated, discs_of, drive

SEED = 20_260
"""Neither trained nor tuned on."""
CIRCLE_S, RECORDED_S = 25.0, 50.0
WORKERS = 2
OURS = "Floortwin"
DRIVERS: dict[str, Callable[[], Drives]] = {
    OURS: lambda: Driver(shipped_policy()),
    "ORCA": Orca,
    "Route follower": RouteFollower,
    "Look-ahead without learning": lambda: Driver(None),
    "Policy alone": lambda: Driver(shipped_policy(), plain_weight=0.0),
}
PEERS, ABLATIONS = list(DRIVERS)[1:3], list(DRIVERS)[3:]


def run(trips: int = 1000) -> Iterator[Row]:
    folder = DATA / "pedestrians"
    crowds = {
        "CrowdNav circle, exact, holonomic": None,
        "zara01, scanner, wheeled": read_tracks(folder / "zara01.txt"),
        "zara02, scanner, wheeled": read_tracks(folder / "zara02.txt"),
        "THÖR-MAGNI, scanner, wheeled": read_thor(folder / "thor_magni_s5.csv.gz"),
        "THÖR-MAGNI, its four runs at once": read_thor(folder / "thor_magni_s5.csv.gz", at_once=True),
    }
    yield _decision_time()
    with ProcessPoolExecutor(WORKERS, multiprocessing.get_context("spawn")) as pool:
        for name, recording in crowds.items():
            work = partial(score, recording=recording, trips=trips, seed=SEED)
            scores = dict(zip(DRIVERS, pool.map(work, DRIVERS), strict=True))
            ours, peers = scores[OURS], "\n".join(f"{peer}: {_summary(scores[peer])}" for peer in PEERS)
            if recording is None:
                target, met = (
                    "99.8% in 10.0 s",
                    ours.arrived >= 0.998 * trips and (ours.mean_time_s or 0) <= 10,
                )
            else:
                target, met = "97%, none caused", ours.arrived >= 0.97 * trips and ours.robot_caused == 0
            yield Row(f"{name}: {trips:,} trips", _summary(ours), peers, target, met)
            for part in ABLATIONS:
                yield Row(f"  {part}", _summary(scores[part]))


def recorded(tracks: Path, trips: int, seed: int) -> dict[str, float | None]:
    """`contact_free` counts only trips that also arrived, and `mean_time_s` is theirs."""
    ours = score(OURS, read_tracks(tracks), trips, seed)
    return {
        "trips": ours.trips,
        "contact_free": ours.arrived,
        "robot_caused": ours.robot_caused,
        "mean_time_s": ours.mean_time_s,
    }


def score(driver: str, recording: Recording | None, trips: int, seed: int) -> Score:
    """Without a recording, on CrowdNav's circle."""
    outcomes = []
    for trip in range(trips):
        random = np.random.default_rng([seed, trip])
        if recording is None:
            scene = circle(random)
            outcomes.append(drive(DRIVERS[driver](), scene, Simulated(scene, random), CIRCLE_S, random))
        else:
            outcomes.append(drive(DRIVERS[driver](), *recording.trip(random), RECORDED_S, random))
    return Score(tuple(outcomes))


def _summary(result: Score) -> str:
    mean = "none arrive" if result.mean_time_s is None else f"{result.mean_time_s:.2f} s"
    return f"{result.arrived / result.trips:.1%} contact-free, {result.robot_caused} robot-caused, {mean}"


def _decision_time() -> Row:
    """From a scan to a command, at the start of trips through generated rooms with people in them."""
    random, times_ms = np.random.default_rng(SEED), []
    for _ in range(20):
        scene, lookout, driver = indoors(generated_site(random), random, 1.0), Lookout(), DRIVERS[OURS]()
        people, body = Simulated(scene, random), Body(scene.way[0].real, scene.way[0].imag, scene.heading_rad)
        for step in range(50):
            ranges_m = scan_ranges(scene.clearance, *body[:3], discs_of(people.walk_on(body), 0.0))
            ranges_m += random.normal(0, RANGE_NOISE_M, len(ranges_m))
            started = time.thread_time()
            movers = lookout.update(step * scene.period_s, *body[:3], ranges_m, scene.clearance)
            echoes = echo_points(*body[:3], ranges_m)
            driver.decide(Situation(*body, pairs_of(scene.way), movers, scene.clearance, echoes))
            times_ms.append(1000 * (time.thread_time() - started))
    slow_ms = float(np.percentile(times_ms, 99))
    ours = f"{statistics.median(times_ms):.2f} ms; 99 in 100 under {slow_ms:.2f} ms"
    return Row("CPU time of one decision, with the lookout", ours, target="under 1 ms", met=slow_ms < 1)
