"""Kills a real server at random moments under load, and checks after each restart what it has kept.

It needs Linux, whose /proc tells a process's children.
"""

import random
import signal
import statistics
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import requests

from benchmarks.crowded_site import fill_site
from benchmarks.kills.devices import Events, Probe, Robot, Scans
from benchmarks.kills.load import Client, Failed, Load, Refused
from benchmarks.kills.people import Alarms, Missions, PlanEdits, ShopEdits, Uploads
from benchmarks.report import Row
from benchmarks.running import RunningTwin, wait_until

KILLS, SEED = 100, 8
LOADED_S = (0.0, 2.5)
"""Until the kill. The first also waits for every load to have had something acknowledged."""
UNDER_WAY_S, CHILDREN_END_S, MOST_LOST_S = 90.0, 30.0, 1.0
MOST_S = 510.0
"""No further round begins after this, so that a slow machine makes fewer kills and says so."""


@dataclass
class Findings:
    kills: int = 0
    faults: list[str] = field(default_factory=list)
    acknowledged: Counter[str] = field(default_factory=Counter)
    history_lost_s: list[float] = field(default_factory=list)
    positions_behind_s: list[float] = field(default_factory=list)
    children: int = 0


def run() -> list[Row]:
    with tempfile.TemporaryDirectory() as folder:
        found = kill_and_restart(Path(folder), KILLS)
    faults = found.faults
    return [
        Row("Kills", str(found.kills), target=str(KILLS), met=found.kills == KILLS),
        Row("Faults", str(len(faults)), target="0", met=not faults),
        _loss_row("Position history lost", found.history_lost_s),
        _loss_row("An asset comes back behind by", found.positions_behind_s),
        Row("Children that were running at a kill", str(found.children)),
        *(Row(f"Acknowledged: {what}", f"{count:,}") for what, count in found.acknowledged.items()),
        *(Row("Fault", fault) for fault in faults[:20]),
    ]


def _loss_row(what: str, lost_s: Sequence[float]) -> Row:
    ours = f"{max(lost_s):.2f} s at most, median {statistics.median(lost_s):.2f} s"
    return Row(what, ours, target=f"{MOST_LOST_S:g} s", met=max(lost_s) <= MOST_LOST_S)


def kill_and_restart(folder: Path, kills: int, loaded_s: tuple[float, float] = LOADED_S) -> Findings:
    """Each restarted server is checked, and is then the next to be killed."""
    began_s = time.monotonic()
    rng, site, found = random.Random(SEED), fill_site(folder / "hall.floortwin"), Findings()
    probe, alarms = Probe(), Alarms()
    loads = [
        probe,
        Scans(site),
        Events(),
        Robot(),
        Missions(),
        PlanEdits(),
        ShopEdits(),
        alarms,
        Uploads(site),
    ]
    for start in range(kills + 1):
        is_last = start == kills or (start > 0 and time.monotonic() - began_s > MOST_S)
        with RunningTwin(["serve", site], folder) as twin:
            client = Client(twin)
            faults = [fault for load in loads for fault in _listed(load.faults(client))] if start else []
            if not is_last:
                for load in loads:
                    load.begin(client)
                children = _kill_under_load(twin, loads, probe, rng.uniform(*loaded_s), faults)
                found.kills += 1
                found.children += len(children)
                faults += _left_running(children)
            else:
                faults += [fault for load in loads for fault in _listed(load.last_faults(client))]
                faults += _tracebacks(twin)
        found.faults += (f"Start {start}: {fault}" for fault in faults)
        so_far = f"{time.monotonic() - began_s:.0f} s: {found.kills} kills, {len(found.faults)} faults"
        print(so_far, *faults, sep="\n  ", file=sys.stderr)
        if is_last:
            break
    found.acknowledged.update({load.name: load.acknowledged for load in loads})
    found.acknowledged["alarms, half of them by an operator too"] = len(alarms.seen)
    found.history_lost_s, found.positions_behind_s = probe.lost_s, probe.behind_s
    return found


def _listed(faults: Iterator[str]) -> list[str]:
    try:
        return list(faults)
    except (Failed, TimeoutError) as failure:
        return [str(failure)]


def _kill_under_load(
    twin: RunningTwin, loads: Sequence[Load], probe: Probe, after_s: float, faults: list[str]
) -> list[int]:
    """Adds the requests that failed to `faults`, and returns the processes that the server had started."""
    killed = threading.Event()

    def keep_acting(load: Load) -> None:
        client = Client(twin)
        try:
            while not killed.is_set():
                with suppress(Refused):
                    load.act(client)
                    load.acknowledged += 1
                killed.wait(load.pause_s)
        except (Failed, requests.RequestException) as failure:
            if isinstance(failure, Failed) or not killed.is_set():
                faults.append(str(failure))

    with ThreadPoolExecutor(len(loads)) as pool:
        acting = [pool.submit(keep_acting, load) for load in loads]
        try:
            _await_under_way(loads, acting, faults)
            time.sleep(after_s)
            twin.process.send_signal(signal.SIGSTOP)  # so that it starts no child that would go uncounted
            probe.killed_s, children = time.time(), _descendants(twin.process.pid)
            faults += _tracebacks(twin)
        finally:  # or the pool would wait for its threads for ever
            killed.set()
            twin.process.kill()
            twin.process.wait()
    for each in acting:
        each.result()
    return children


def _await_under_way(loads: Sequence[Load], acting: Sequence[Future[None]], faults: list[str]) -> None:
    """A load that has ended has failed, and is not waited for."""

    def idle() -> list[str]:
        pairs = zip(loads, acting, strict=True)
        return [load.name for load, thread in pairs if not (load.is_under_way or thread.done())]

    with suppress(TimeoutError):
        wait_until(lambda: not idle(), UNDER_WAY_S)
    faults += (f"None of the {name} was acknowledged." for name in idle())


def _tracebacks(twin: RunningTwin) -> list[str]:
    return [f"The log has a traceback{rest[:1000]}" for rest in twin.log().split("Traceback")[1:]]


def _descendants(pid: int) -> list[int]:
    children: list[int] = []
    for listing in Path(f"/proc/{pid}/task").glob("*/children"):
        with suppress(OSError):  # that thread has ended
            children += map(int, listing.read_text().split())
    return [each for child in children for each in (child, *_descendants(child))]


def _left_running(pids: Sequence[int]) -> list[str]:
    with suppress(TimeoutError):
        wait_until(lambda: not any(map(_is_running, pids)), CHILDREN_END_S)
    return [f"Process {pid} outlived the server." for pid in filter(_is_running, pids)]


def _is_running(pid: int) -> bool:
    with suppress(OSError):
        return "(zombie)" not in Path(f"/proc/{pid}/status").read_text()
    return False
