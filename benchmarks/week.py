"""The demo left alone: for a simulated week, for hours with the pilot, and as a real process on Linux."""

import os
import statistics
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple
from unittest.mock import patch

import sqlalchemy as sql

from app.memory import TRIM_S, hand_back_freed_memory
from benchmarks.report import Row
from benchmarks.running import RunningTwin, wait_until
from benchmarks.stepped_demo import TRUE_PACE, Lulls, Pace, SteppedDemo, stepped_demo
from twin.history.history import Retention
from twin.production.live.archive import EVENT_DAYS
from twin.units import DAY_S, HOUR_S

SEED = 201
COARSE = Pace(step_s=3.0, chores_s=90.0)
SHORT_RETENTIONS = {
    "twin.fleet.queue.MOST_KEPT": 1_000,
    "twin.production.live.archive.READING_DAYS": 1,
    "twin.watch.alarms.HISTORY_DAYS": 1,
    "twin.watch.visits.VISIT_DAYS": 1,
}
"""Machine events keep theirs, as the shop's stock and progress are counted from them."""
SITE_BYTES = {
    "sqlite": "SELECT page_count * page_size FROM pragma_page_count(), pragma_page_size()",
    "postgresql": "SELECT pg_database_size(current_database())",
}
PILOTED_HOURS = 3
SETTLED_DAY, FLAT_MB = 3, 25.0
SAMPLES = 20
"""Of the memory, in a stint. Each includes much of what Polars has freed in the last 1.5 s."""
REST_S = TRIM_S + 1
"""After which both allocators have handed back what was freed."""
STUCK = Lulls(stood_s=300.0, fruitless_s=HOUR_S)
SETTLES_WITHIN_S, IDLE_S, FAST_ROADS_S = 900.0, 60.0, 120.0


class Stint(NamedTuple):
    busy_mb: float
    rested_mb: float
    site_mb: float
    missions: int
    parts: float
    lulls: Lulls
    failed: int
    """The missions and jobs that the site has on record as failed."""

    def row(self, what: str) -> Row:
        stood_s, fruitless_s = self.lulls
        figures = (
            f"memory {self.busy_mb:.0f} MB at work and {self.rested_mb:.0f} MB after a rest, "
            f"site {self.site_mb:.1f} MB, {self.parts:,.0f} parts finished, "
            f"{self.missions:,} missions at most {fruitless_s / 60:.0f} min apart, "
            f"robot stood {stood_s:.0f} s at most, {self.failed} failed missions or jobs"
        )
        target = f"parts; under {STUCK.fruitless_s / 60:.0f} min and {STUCK.stood_s:.0f} s; none failed"
        is_stuck = stood_s >= STUCK.stood_s or fruitless_s >= STUCK.fruitless_s
        return Row(what, figures, "", target, self.parts > 0 and not (is_stuck or self.failed))


class Usage(NamedTuple):
    cpu_s: float
    memory_mb: float


def run() -> Iterator[Row]:
    """The real process comes last, when the rest has filled Numba's cache."""
    hand_back_freed_memory()  # as the server does
    for row in chain(week(), piloted_hours(), idle()):
        print(f"{row.what}: {row.ours}{' (MISSED)' * (row.met is False)}", file=sys.stderr)
        yield row


def stint(demo: SteppedDemo, seconds: float, rest_s: float = REST_S) -> Stint:
    twin = demo.twin
    began_s, missions_before = twin.clock(), twin.snapshot.fleet.missions_done
    lulls, memory_mb = [], []
    for _ in range(SAMPLES):
        lulls.append(demo.run(seconds / SAMPLES))
        memory_mb.append(_usage(os.getpid()).memory_mb)
    report = twin.production.reports.of((began_s, twin.clock())).report
    with demo.database.one_moment() as connection:
        site_bytes = connection.execute(sql.text(SITE_BYTES[connection.dialect.name])).scalar_one()
    states = demo.database.read(sql.text("SELECT state FROM missions UNION ALL SELECT state FROM jobs"))
    time.sleep(rest_s)
    return Stint(
        busy_mb=statistics.median(memory_mb),
        rested_mb=_usage(os.getpid()).memory_mb,
        site_mb=site_bytes / 1e6,
        missions=twin.snapshot.fleet.missions_done - missions_before,
        parts=(report and report.whole.orders.finished_parts) or 0,
        lulls=Lulls(*map(max, *lulls)),
        failed=sum(state == "failed" for (state,) in states),
    )


def week(days: int = 7) -> Iterator[Row]:
    yield Row(
        "The week",
        "The twin and shop, without server, roads or suggested actions. "
        "A robot without a pilot follows its routes exactly, in steps of "
        f"{COARSE.step_s:g} s; phones scan and all else runs every {COARSE.chores_s:g} s. Positions, visits, "
        "alarms and sensor readings are kept for a day, and the last 1,000 missions",
    )
    stints = []
    with ExitStack() as stack:
        for name, value in SHORT_RETENTIONS.items():
            stack.enter_context(patch(name, value))
        demo = stack.enter_context(stepped_demo(COARSE, SEED))
        demo.twin.history.retain(Retention(days=1))
        for day in range(1, days + 1):
            stints.append(stint(demo, DAY_S))
            yield stints[-1].row(f"Day {day}")
    settled, last, span = stints[SETTLED_DAY - 1], stints[-1], f"from day {SETTLED_DAY} to day {days}"
    grown = {"at work": last.busy_mb - settled.busy_mb, "after a rest": last.rested_mb - settled.rested_mb}
    for when, grown_mb in grown.items():
        target = f"under {FLAT_MB:.0f} MB"
        yield Row(f"Memory {when}, {span}", f"{grown_mb:+.0f} MB", "", target, grown_mb < FLAT_MB)
    daily_mb = (last.site_mb - settled.site_mb) / (days - SETTLED_DAY)
    yield Row(
        f"The site, {span}",
        f"{daily_mb:+.2f} MB a day, which would be {daily_mb * EVENT_DAYS:.0f} MB "
        f"in the {EVENT_DAYS} days for which machine events are kept",
    )


def piloted_hours(hours: int = PILOTED_HOURS) -> Iterator[Row]:
    with stepped_demo(TRUE_PACE, SEED) as demo:
        for hour in range(1, hours + 1):
            yield stint(demo, HOUR_S).row(f"Hour {hour} of a new site, with the pilot, at the true rates")
        daily_mb, days = demo.twin.history.kept().megabytes * 24 / hours, Retention().days
    yield Row(
        "Positions at that rate",
        f"{daily_mb:.1f} MB a day, which would be {daily_mb * days:.0f} MB in their {days} days",
    )


def idle() -> Iterator[Row]:
    with TemporaryDirectory() as folder, RunningTwin(["demo"], Path(folder)) as twin:
        pid = twin.process.pid
        # Its last job at the start is the trial of the signals' controllers.
        wait_until(lambda: _shares(pid, 5)[1] < 0.1 and twin.get("traffic")["verdict"], SETTLES_WITHIN_S)
        cores, children_cores = _shares(pid, IDLE_S)
        memory_mb = _usage(pid).memory_mb
        is_met = cores < 0.25 and memory_mb < 500
        what = "The idle demo's server, with its robot, production and roads, and no viewer"
        yield Row(what, f"{cores:.2f} core, {memory_mb:.0f} MB", "", "0.25 core, 500 MB", is_met)
        yield Row("Its children", f"{children_cores:.2f} core, {_of_children(pid).memory_mb:.0f} MB")

        twin.call("PATCH", "traffic", json={"speed": 100}).raise_for_status()
        road_s, last_s = 0.0, twin.get("traffic")["time_s"]
        for _ in range(round(FAST_ROADS_S)):
            time.sleep(1)
            earlier_s, last_s = last_s, twin.get("traffic")["time_s"]
            road_s += max(last_s - earlier_s, 0)  # each hour starts from 0
        yield Row(
            f"After {road_s / HOUR_S:.1f} h of its roads at full speed",
            f"server {_usage(pid).memory_mb:.0f} MB, children {_of_children(pid).memory_mb:.0f} MB",
        )
        errors = [line for line in twin.log().splitlines() if " ERROR " in line or "Traceback" in line]
        yield Row("Errors in its log", "; ".join(errors[:3]) or "none", "", "none", not errors)


def _shares(pid: int, seconds: float) -> tuple[float, float]:
    """Of a core: the process's, and its children's."""
    own_s, children_s = _usage(pid).cpu_s, _of_children(pid).cpu_s
    time.sleep(seconds)
    return (_usage(pid).cpu_s - own_s) / seconds, (_of_children(pid).cpu_s - children_s) / seconds


def _usage(pid: int) -> Usage:
    stat = _stat(pid)
    return Usage(
        (stat[11] + stat[12]) / os.sysconf("SC_CLK_TCK"), stat[21] * os.sysconf("SC_PAGE_SIZE") / 1e6
    )


def _of_children(pid: int) -> Usage:
    """And of theirs, with the CPU time of those that have ended."""
    stat = _stat(pid)
    usages = [Usage((stat[13] + stat[14]) / os.sysconf("SC_CLK_TCK"), 0.0)]
    for thread in Path(f"/proc/{pid}/task").iterdir():
        with suppress(OSError):  # it has just ended
            for child in map(int, (thread / "children").read_text().split()):
                usages += _usage(child), _of_children(child)
    return Usage(*map(sum, zip(*usages, strict=True)))


def _stat(pid: int) -> list[int]:
    """The fields of proc_pid_stat(5), from the third. That is a letter, and reads 0."""
    return [0, *map(int, Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[1:])]
