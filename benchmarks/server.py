"""Scans of 10,000 tags through the real server, beside a plain Flask route with kNN and SQLite.

The senders, the broker and the workers share the machine with the server.
"""

import io
import os
import shutil
import socket
import sqlite3
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import NamedTuple

import orjson
from prometheus_client.parser import text_string_to_metric_families

from benchmarks.crowded_site import Door, Sender, fill_site
from benchmarks.report import DATA, Row
from benchmarks.running import FLOORTWIN, TOKEN, RunningTwin, wait_until
from benchmarks.server_peer import running_peer
from twin.radio.reading import read_recording

UJI = DATA / "radio" / "uji"
TAGS, BATCH, SENDERS = 10_000, 200, 2
DOORS: dict[Door, str] = {"http": "HTTP", "socket": "Socket.IO", "mqtt": "MQTT"}
WARMING_S, MEASURED_S, SUSTAINED_S = 1, 3, 15
FLAT_OUT_HERTZ = 1_000
MQTT_HERTZ = {1: 1.0, BATCH: 3.0}
"""A broker gives no answer to wait for, so it is sent a fixed rate, and the twin sheds what is too much."""
KEPT_UP = 0.98
COUNTERS = "floortwin_scans_total", "process_cpu_seconds_total"


class Use(NamedTuple):
    scans_a_second: float
    cores: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.scans_a_second:,.0f}; {self.cores:.2f} cores, {self.megabytes:.0f} MB"


def run() -> list[Row]:
    with tempfile.TemporaryDirectory() as name, _mosquitto(Path(name)) as broker:
        return [*_hall(Path(name, "hall"), broker), *_uji(Path(name, "uji"), broker)]


def _hall(folder: Path, broker: str) -> Iterator[Row]:
    folder.mkdir()
    site = fill_site(folder / "hall.floortwin")
    theirs = _peer_rates(site, site.with_suffix(".csv"))
    with RunningTwin(["serve", site, "--mqtt", broker], folder) as twin:
        _make_known(twin, site)
        stored_ages_s: list[float] = []
        with _sending(site, twin.url, "http", BATCH, hertz=1):
            use = _use(twin, SUSTAINED_S, lambda: stored_ages_s.append(_stored_age_s(site)))
        what, lost_s = "Simulated hall, 50 zones: 10,000 tags at 1 Hz", max(stored_ages_s)
        yield Row(f"{what}, scans a second", str(use), "", "10,000", use.scans_a_second >= KEPT_UP * TAGS)
        yield Row(f"{what}, age of the last stored position", f"{lost_s:.2f} s", "", "1 s", lost_s <= 1)
        yield from _doors("Simulated hall", twin, site, broker, theirs)
        yield from _with_workers(twin, site, broker)


def _uji(folder: Path, broker: str) -> Iterator[Row]:
    folder.mkdir()
    site, survey = folder / "uji.floortwin", UJI / "trainingData.csv.gz"
    scans = read_recording(UJI / "validationData.csv.gz").scans
    site.with_suffix(".walks").write_bytes(b"\n".join(orjson.dumps(scan.rssi_dbm) for scan in scans))
    theirs = _peer_rates(site, survey)
    with RunningTwin(["serve", site, "--mqtt", broker], folder) as twin:
        started_s = time.perf_counter()
        job = twin.call("PUT", "surveys/uji.csv.gz", data=io.BytesIO(survey.read_bytes())).json()["job"]
        twin.ended(f"jobs/{job}")
        yield Row("UJI survey: upload to live model", f"{time.perf_counter() - started_s:.1f} s")
        _make_known(twin, site)
        yield from _doors("UJI", twin, site, broker, theirs)


def _doors(title: str, twin: RunningTwin, site: Path, broker: str, theirs: dict[int, float]) -> Iterator[Row]:
    for batch, peer in theirs.items():
        for door, words in DOORS.items():
            url, hertz = (broker, MQTT_HERTZ[batch]) if door == "mqtt" else (twin.url, FLAT_OUT_HERTZ)
            with _sending(site, url, door, batch, hertz):
                use = _use(twin, MEASURED_S)
            _let_drain(twin)
            what = f"{title}: scans a second over {words}, {batch} a message"
            times = use.scans_a_second / peer
            yield Row(what, str(use), f"{peer:,.0f} ({times:.1f}x)", "10x", times >= 10)


def _with_workers(twin: RunningTwin, site: Path, broker: str) -> Iterator[Row]:
    command = [*FLOORTWIN, "locator", "--url", twin.url, "--mqtt", broker]
    with (
        _started(command, site.with_name("doomed.log"), ready=": connected") as doomed,
        _started(command, site.with_name("survivor.log"), ready=": connected"),
        _sending(site, broker, "mqtt", BATCH, hertz=1),
    ):
        time.sleep(2 * WARMING_S)  # they load their kernels
        both = _use(twin, MEASURED_S)
        doomed.kill()
        one = _use(twin, MEASURED_S)
    for words, use in ("two locator workers", both), ("one of the two killed", one):
        met = use.scans_a_second >= KEPT_UP * TAGS
        yield Row(f"Simulated hall: 10,000 tags at 1 Hz over MQTT, {words}", str(use), "", "10,000", met)


def _peer_rates(site: Path, survey: Path) -> dict[int, float]:
    rates = {}
    with running_peer(survey, site.parent) as url:
        for batch in (1, BATCH):
            with _sending(site, url, "http", batch, FLAT_OUT_HERTZ) as senders:
                before, started_s = sum(each.sent.taken for each in senders), time.perf_counter()
                time.sleep(2 * MEASURED_S)  # its batches are few
                taken = sum(each.sent.taken for each in senders) - before
                rates[batch] = taken / (time.perf_counter() - started_s)
    return rates


@contextmanager
def _mosquitto(folder: Path) -> Iterator[str]:
    """With a port and no settings, it listens on loopback only."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [shutil.which("mosquitto") or "/usr/sbin/mosquitto", "-p", str(port)]
    with _started(command, folder / "mosquitto.log", ready=" running"):
        yield f"mqtt://127.0.0.1:{port}"


@contextmanager
def _started(command: list[str], log: Path, ready: str) -> Iterator[subprocess.Popen[bytes]]:
    environment = os.environ | {"FLOORTWIN_TOKEN": TOKEN}
    with log.open("w") as output, subprocess.Popen(command, env=environment, stderr=output) as process:
        try:
            wait_until(lambda: ready in log.read_text())
            yield process
        finally:
            process.kill()


@contextmanager
def _sending(site: Path, url: str, door: Door, batch: int, hertz: float) -> Iterator[list[Sender]]:
    tags = TAGS // SENDERS
    with ExitStack() as started:
        senders = [Sender(site, url, tags, door, batch, hertz, number * tags) for number in range(SENDERS)]
        for sender in senders:
            started.enter_context(sender)
        time.sleep(WARMING_S)
        yield senders


def _make_known(twin: RunningTwin, site: Path) -> None:
    with Sender(site, twin.url, TAGS) as sender:
        wait_until(lambda: sender.sent.taken >= 2 * TAGS)


def _let_drain(twin: RunningTwin) -> None:
    taken = -1.0
    while taken != (taken := _metrics(twin)["floortwin_scans_total"]):
        time.sleep(0.3)


def _use(twin: RunningTwin, seconds: float, meanwhile: Callable[[], None] = lambda: None) -> Use:
    """By the twin's own count of the scans that it has located and tracked."""
    before, started_s = _metrics(twin), time.perf_counter()
    while time.perf_counter() - started_s < seconds:
        meanwhile()
        time.sleep(0.05)
    after, elapsed_s = _metrics(twin), time.perf_counter() - started_s
    scans, cores = ((after[name] - before[name]) / elapsed_s for name in COUNTERS)
    return Use(scans, cores, after["process_resident_memory_bytes"] / 1e6)


def _metrics(twin: RunningTwin) -> dict[str, float]:
    families = text_string_to_metric_families(twin.session.get(f"{twin.url}/metrics", timeout=60).text)
    return {sample.name: sample.value for family in families for sample in family.samples}


def _stored_age_s(site: Path) -> float:
    """What a crash would lose now."""
    with closing(sqlite3.connect(f"{site.as_uri()}?mode=ro", uri=True)) as reader:
        return float(time.time() - reader.execute("SELECT max(heard_s) FROM assets").fetchone()[0])
