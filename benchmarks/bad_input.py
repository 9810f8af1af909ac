"""Every reader of files, given damaged files, files past its limits, and ten times the usual size."""

import re
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.files import samples
from benchmarks.files.damage import cases
from benchmarks.files.oversized import OVERSIZED
from benchmarks.files.readers import READERS
from benchmarks.files.trial import MAX_CPU_S, MAX_MEMORY_BYTES, outcomes
from benchmarks.report import Row
from twin.fleet.pilot.floor_map import clearance_of_plan
from twin.fleet.right_of_way.roadmap import Roadmap, Scale
from twin.fleet.routes import RouteMap
from twin.jobs import capped
from twin.plan.read import read_plan
from twin.plan.units import LONGEST_MAP_M
from twin.radio.open_floor import open_floor
from twin.radio.workbench.path_loss import AccessPoint
from twin.radio.workbench.predicted import predicted_survey

USUAL: dict[str, tuple[Callable[[int], bytes | str], int]] = {
    "wide survey": (lambda rows: samples.wide_survey(round(rows**0.5)), 20_000),
    "long survey": (samples.long_survey, 15_000),
    "survey workbook": (lambda rows: samples.workbook(samples.wide_survey(round(rows**0.5))), 5_000),
    "raw scans": (lambda files: samples.zipped({f"{x}_0.txt": samples.IWLIST for x in range(files)}), 1_000),
    "event log": (samples.event_log, 20_000),
    "sensor history": (samples.sensor_history, 20_000),
    "DXF": (samples.drawing, 100),
    "PNG": (lambda pixels: samples.picture("PNG", round(pixels**0.5)), 2_000_000),
    "SUMO scenario": (samples.scenario, 20_000),
}
"""For the main readers, a file of any size, and the usual size."""
QUICK_RUNS = 30
MOST_GROWTH = 15
LEAST_GROWN_MB = 20
"""Less may fit in what the process has freed before, and cannot be measured."""


def run() -> list[Row]:
    return [*_damaged(), *_oversized(), _widest_map(), *_growth()]


def _damaged() -> Iterator[Row]:
    files = [
        (name, case)
        for name, reader in READERS.items()
        for case in cases(name, reader, QUICK_RUNS * reader.cases)
    ]
    verdicts: dict[str, list[str]] = {name: [] for name in READERS}
    for (name, _), outcome in zip(files, outcomes(files), strict=True):
        verdicts[name].append(outcome.verdict)
    for name, found in verdicts.items():
        faults = [f"case {number}, {each}" for number, each in enumerate(found) if each.startswith("fault")]
        read = found.count("read")
        counts = f"{read} read, {len(found) - read - len(faults)} refused, {len(faults)} faults"
        yield Row(f"Damaged: {name}", "; ".join([counts, *faults[:3]]), target="no fault", met=not faults)


def _oversized() -> Iterator[Row]:
    files = ((case.reader, case.content()) for case in OVERSIZED.values())
    target = f"refused within {MAX_CPU_S} s and {MAX_MEMORY_BYTES / 1e9:g} GB"
    for (name, case), outcome in zip(OVERSIZED.items(), outcomes(files), strict=True):
        met = bool(re.match(f"refused: .*{case.refusal}", outcome.verdict))
        cost = f"{outcome.cpu_s:.1f} s, {outcome.grown_mb:.0f} MB"
        yield Row(f"Too much: {name}", cost if met else f"{cost}, {outcome.verdict}", target=target, met=met)


def _widest_map() -> Row:
    cpu_s = capped.capped(_prepare_widest_map)
    return Row(
        f"Routes and grids for a map {LONGEST_MAP_M:,} m wide",
        "stopped" if cpu_s is None else f"{cpu_s:.1f} s",
        target=f"within {capped.MAX_TIME_S} s and {capped.MAX_MEMORY_BYTES / 1e9:g} GB",
        met=cpu_s is not None,
    )


def _prepare_widest_map() -> float:
    started_s = time.process_time()
    with TemporaryDirectory() as folder:
        (path := Path(folder, "map.zip")).write_bytes(samples.ros_map(LONGEST_MAP_M / samples.MAP_PIXELS))
        plan = read_plan(path)
    routes = RouteMap(plan)
    Roadmap(routes, Scale(routes))
    clearance_of_plan(plan)
    places = routes.random_points(np.random.default_rng(0), 3)
    open_floor(plan, places)
    points = [AccessPoint(name=f"ap{at}", x=x, y=y, floor=0) for at, (x, y) in enumerate(places.tolist())]
    predicted_survey(plan, points, None)
    return time.process_time() - started_s


def _growth() -> Iterator[Row]:
    for name, (make, size) in USUAL.items():
        _, usual, large = outcomes(
            (name, each) for each in (READERS[name].sample(), make(size), make(10 * size))
        )
        growth = max(large.cpu_s / usual.cpu_s, large.grown_mb / max(usual.grown_mb, LEAST_GROWN_MB))
        costs = (f"{each.cpu_s:.2f} s and {each.grown_mb:.0f} MB" for each in (usual, large))
        yield Row(
            f"Usual size and ten times it: {name}",
            "; ".join(costs) if large.verdict == "read" else large.verdict,
            target=f"at most {MOST_GROWTH} times",
            met=large.verdict == "read" and growth <= MOST_GROWTH,
        )
