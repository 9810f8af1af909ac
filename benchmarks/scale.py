"""Each feature but ingest, by its command and by its route, on a usual input and on one ten times as large.

CPU time and memory are those of a process with all its children, sampled from Linux's /proc.
"""

import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.report import Row
from benchmarks.running import FLOORTWIN, RunningTwin, wait_until
from benchmarks.scale_inputs import far_room, write_inputs

SIZES = 1, 10
ASSETS, MISSIONS = 1_000, 20
"""At size 1."""
SEARCH_S, RUNS = 3, 10
SAMPLE_EVERY_S = 0.1
LINEAR = 12
"""The most growth that ten times the input may bring, with room for noise."""
LEAST_JUDGED_S = 0.25
WITHIN_S = {"GET kpis?period=30-days": 1.0}

COMMANDS = (
    "plan plan.dxf",
    "route plan.dxf --from 3,3 --to {far}",
    "train survey.csv --out hall.model",
    "locate hall.model survey.csv",
    "track hall.model walks.csv",
    "compare survey.csv --model default --model mknn --split none --folds 2",
    "shop shop.xlsx",
    "kpis log.csv --shop shop.xlsx",
    f"schedule shop.xlsx --plan plan.dxf --seconds {SEARCH_S}",
    f"what-if shop.xlsx --plan plan.dxf --add-robots 1 --runs {RUNS}",
    "forecast train pumps.csv --out pumps.forecaster",
    "forecast run pumps.forecaster pumps.csv",
    "traffic run roads.zip --controller max-pressure",
    "export site.floortwin site.zip",
    "import site.zip copy.floortwin",
)
PLANNING = """
from pathlib import Path
from twin.plan.options import PlanOptions
from twin.plan.read import read_plan
from twin.radio.workbench.planning import Planner
planner = Planner(read_plan(Path("plan.dxf"), PlanOptions()))
planner.predict(planner.propose([], 8))
"""
"""It has only a page, which calls these."""
LISTS = (
    *("kpis?period=30-days", "kpis.csv?period=7-days", "assets", "tags", "missions", "machines", "shop/rows"),
    *("shop/files/shop.xlsx", "schedules/1", "drawings", "editor/things", "plan.geojson", "log", "site.zip"),
)


class Cost(NamedTuple):
    seconds: float
    cpu_s: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s ({self.cpu_s:.1f} CPU), {self.megabytes:.0f} MB"


def run() -> Iterator[Row]:
    usual, large = (dict(costs(size)) for size in SIZES)
    for what, cost in large.items():
        growth = cost.seconds / usual[what].seconds
        figures = f"{usual[what]}; ten times: {cost}; {growth:.1f} times as long"
        if limit_s := WITHIN_S.get(what):
            yield Row(what, figures, target=f"{limit_s:g} s", met=cost.seconds <= limit_s)
        else:
            yield Row(what, figures, target="linear", met=growth <= LINEAR or cost.seconds < LEAST_JUDGED_S)


def costs(size: int) -> Iterator[tuple[str, Cost]]:
    with tempfile.TemporaryDirectory() as scratch:
        folder, far = Path(scratch), "{},{}".format(*far_room(size))
        write_inputs(folder, size, time.time())
        with RunningTwin(["serve", "site.floortwin"], folder) as twin:
            for what, ask in requests(twin, folder, size):
                yield what, _cost(twin.process.pid, ask)
        for command in COMMANDS:
            name = " ".join(word for word in command.split()[:2] if "." not in word)
            yield f"floortwin {name}", command_cost([*FLOORTWIN, *command.format(far=far).split()], folder)
        yield "Radio planning, 8 proposals", command_cost([sys.executable, "-c", PLANNING], folder)


def requests(twin: RunningTwin, folder: Path, size: int) -> Iterator[tuple[str, Callable[[], object]]]:
    """Together they fill an empty site. Each lasts until its job has ended."""

    def ask(method: str, route: str, **options: Any) -> None:
        answer = twin.call(method, route, **options)
        if not answer.ok:
            raise RuntimeError(f"{route}: {answer.text}")
        job_id = method != "GET" and answer.json().get("job")
        if job_id and (job := twin.ended(f"jobs/{job_id}"))["state"] != "done":
            raise RuntimeError(f"{route}: {job['message']}")

    def put(route: str) -> tuple[str, Callable[[], object]]:
        return f"PUT {route}", partial(ask, "PUT", route, data=(folder / Path(route).name).read_bytes())

    def post(route: str, **body: object) -> tuple[str, Callable[[], object]]:
        return f"POST {route}", partial(ask, "POST", route, json=body)

    def import_site() -> None:
        ask("POST", "site/import")
        wait_until(lambda: twin.get("site/import").get("imported_s"), 300)

    yield from map(put, ("plans/plan.dxf", "surveys/survey.csv", "shops/shop.xlsx", "logs/log.csv"))
    yield put("forecasters/pumps.csv")
    yield post("comparison", models=["default", "mknn"], splits=[], folds=2)
    yield post("schedules", seconds=SEARCH_S)
    yield post("what-ifs", changes=[{"kind": "add-robots"}], trial={"runs": RUNS})
    ask("PUT", "traffic/controller", json={"choice": "fixed"})
    yield put("scenarios/roads.zip")
    yield post("traffic/comparison", controllers=["fixed", "max-pressure"], runs=2)
    ask("DELETE", "traffic")
    tags = [{"id": f"pallet {at}", "x": 3, "y": 3} for at in range(ASSETS * size)]
    ask("POST", "positions", json={"assets": tags})
    for _ in range(MISSIONS * size):
        ask("POST", "missions", json={"start": (3, 3), "goal": (8, 3)})
    yield post("missions", start=(3, 3), goal=far_room(size))
    yield from ((f"GET {route}", partial(ask, "GET", route)) for route in LISTS)
    (folder / "site.zip").write_bytes(twin.call("GET", "site.zip").content)
    yield put("sites/site.zip")
    yield "POST site/import", import_site


def command_cost(command: Sequence[str], folder: Path) -> Cost:
    with tempfile.TemporaryFile("w+") as errors:
        process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=errors)
        # It is left unreaped for the last sample.
        cost = _cost(process.pid, lambda: os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT))
        if process.wait():
            errors.seek(0)
            raise RuntimeError(errors.read())
    return cost


def _cost(pid: int, work: Callable[[], object]) -> Cost:
    samples, done = [_usage(pid)], threading.Event()

    def keep_sampling() -> None:
        while not done.wait(SAMPLE_EVERY_S):
            samples.append(_usage(pid))

    threading.Thread(target=keep_sampling, daemon=True).start()
    began_s = time.perf_counter()
    try:
        work()
    finally:
        done.set()
    seconds = time.perf_counter() - began_s
    cpu_s, megabytes = zip(*samples, _usage(pid), strict=True)
    return Cost(seconds, max(cpu_s) - cpu_s[0], max(megabytes))


def _usage(pid: int) -> tuple[float, float]:
    """CPU seconds so far, and resident megabytes now."""
    family, ticks, pages = [Path(f"/proc/{pid}")], 0, 0
    for member in family:
        with suppress(OSError):  # it has just ended
            stat = (member / "stat").read_bytes().rpartition(b")")[2].split()
            ticks, pages = ticks + sum(map(int, stat[11:15])), pages + int(stat[21])
            for listing in member.glob("task/*/children"):
                family += [Path("/proc", child) for child in listing.read_text().split()]
    return ticks / os.sysconf("SC_CLK_TCK"), pages * os.sysconf("SC_PAGE_SIZE") / 2**20
