"""Job-shop files beside plain CP-SAT, and made-up shops beside first come, first served.

Our seconds cover the whole command. CP-SAT, with two workers, gets as many for its search alone.
"""

import csv
import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple, get_args

import numpy as np

from benchmarks.report import DATA, Row
from twin.demo.shop import generated_shop, lab_shop
from twin.production.carrying import carrying_s
from twin.production.schedules.job_check import JobOperation, JobSchedule, violations
from twin.production.schedules.job_files import read_job_file
from twin.production.schedules.plan import Goal
from twin.production.schedules.search import improve
from twin.production.standing import Standing

FOLDER = DATA / "production" / "job-shop"
SECONDS = 10
SHOP_SECONDS = 5
TARGET_GAP = 0.012
MONDAY_S = 1_799_020_800.0
OURS = [sys.executable, "-c", "from app.cli import main; main()", "schedule"]
PEER = [
    *(
        sys.executable,
        "-m",
        "uv",
        "run",
        "--quiet",
        "--isolated",
        "--no-project",
        "--with",
        "ortools==9.15.*",
    ),
    *("python", "-P", str(Path(__file__).with_name("schedule_peer.py"))),
]
GENERATED = ((20, 15, 15, 2), (50, 20, 10, 8), (200, 30, 12, 4))
"""Jobs, machines, steps in a job, and the most machines for a step."""


class Race(NamedTuple):
    ours: JobSchedule
    wall_s: float
    peer: int | None

    def row(self, what: str, target: str = "") -> Row:
        ours = f"{self.ours.makespan} (bound {self.ours.bound}) in {self.wall_s:.1f} s"
        return Row(what, ours, f"CP-SAT {self.peer or 'finds none'}", target)


def run() -> Iterator[Row]:
    with (FOLDER / "best_known.csv").open() as stream:
        known = {row["instance"]: int(row["best_makespan"]) for row in csv.DictReader(stream)}
    _ours(FOLDER / "kacem1.txt")  # compiles the kernels, if that is still to do
    gaps = []
    for name, best in known.items():
        race = _race(FOLDER / f"{name}.txt")
        yield race.row(name, f"best known {best}")
        if name.startswith("mk"):
            gaps.append((race.ours.makespan / best - 1, (race.peer or np.inf) / best - 1))
    ours, peer = map(statistics.fmean, zip(*gaps, strict=True))
    yield Row(
        "mk01-mk10, mean gap", f"{ours:.2%}", f"CP-SAT {peer:.2%}", f"{TARGET_GAP:.1%}", ours <= TARGET_GAP
    )
    with tempfile.TemporaryDirectory() as folder:
        for size in GENERATED:
            path = Path(folder, "generated.txt")
            path.write_text(_generated(*size))
            yield _race(path).row(f"Generated, {size[0] * size[2]:,} operations on {size[1]} machines")
    yield from _shops()


def _ours(path: Path) -> JobSchedule:
    command = [*OURS, str(path), "--seconds", str(SECONDS), "--json"]
    printed = json.loads(subprocess.check_output(command))
    return JobSchedule(**printed | {"operations": [JobOperation(**each) for each in printed["operations"]]})


def _race(path: Path) -> Race:
    file, began = read_job_file(path), time.perf_counter()
    ours = _ours(path)
    wall_s = time.perf_counter() - began
    if faults := violations(file, ours):
        raise AssertionError(f"{path.name}: {faults[0]}")
    peer = subprocess.check_output([*PEER, str(SECONDS)], input=json.dumps(file.jobs), text=True)
    return Race(ours, wall_s, json.loads(peer))


def _generated(jobs: int, machines: int, steps: int, most_ways: int) -> str:
    """A step's time varies by up to a third from machine to machine."""
    random = np.random.default_rng([jobs, machines, steps])
    lines = [f"{jobs} {machines}"]
    for _ in range(jobs):
        numbers = [steps]
        for usual in random.integers(10, 100, steps):
            able = 1 + random.choice(machines, random.integers(most_ways) + 1, replace=False)
            times = np.rint(usual * random.uniform(2 / 3, 4 / 3, len(able))).astype(int)
            numbers += [len(able), *np.column_stack([able, times]).flat]
        lines.append(" ".join(map(str, numbers)))
    return "\n".join(lines)


def _shops() -> Iterator[Row]:
    for name, shop in (("Lab", lab_shop(MONDAY_S)), ("Generated shop", generated_shop(100, MONDAY_S, 16))):
        for goal in get_args(Goal):
            found = list(improve(shop, Standing(now_s=MONDAY_S), carrying_s(shop, None), goal, SHOP_SECONDS))
            unit, size = ("kWh", 1) if goal == "energy" else ("h", 3600)
            yield Row(
                f"{name} (made up, {len(found[0].operations):,} operations), planned {goal}",
                f"{found[-1].value / size:,.1f} {unit} (bound {found[-1].bound / size:,.1f})",
                f"first come {found[0].value / size:,.1f} {unit}",
            )
