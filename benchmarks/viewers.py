"""Many viewers of 2,000 tags that scan once a second, a large upload, and stopping. It reads Linux's /proc.

One viewer is a real page in Chromium, and `light_viewers.py` describes the others.
"""

import itertools
import os
import random
import re
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np
from playwright.sync_api import Page, Request

from app.sockets.audience import MAX_VIEWERS
from benchmarks.crowded_site import Sender, fill_site, walking_scans
from benchmarks.light_viewers import LightViewers, open_socket
from benchmarks.report import Row, median_seconds
from benchmarks.roads_page import zipped_city
from benchmarks.running import FLOORTWIN, TOKEN, RunningTwin, launch_browser, pixel_of, wait_until

TAGS, PROBES = 2000, 20
"""Probes are tags that scan only when they are timed."""
TIMED_S, SETTLING_S, CROWDED_S = 18, 4, 60
UPLOAD_BYTES = 200 * 10**6
# A probe's age falls in the first frame that holds its scan. The task after the canvas is drawn is the paint.
TIME_NEXT_SCAN = """async (id) => {
    const { live } = await import('/assets/feed.js');
    const age = () => live.assets.age[live.roster.ids.indexOf(id)];
    const [before, pen] = [age(), document.querySelector('.stage > canvas').getContext('2d')];
    window.paintedMs = new Promise((resolve) => {
        pen.clearRect = (...box) => {
            CanvasRenderingContext2D.prototype.clearRect.apply(pen, box);
            if (age() < before) setTimeout(() => resolve(Date.now()));
        };
        setTimeout(() => resolve(Date.now()), 10_000);
    });
}"""


def run() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        site = fill_site(folder / "hall.floortwin")
        yield from _viewing(site)
        yield _uploading(site.with_suffix(".csv"))
        with RunningTwin(["demo"], folder) as demo:
            wait_until(lambda: demo.get("traffic")["status"] == "running")
            yield _stopping(demo, "demo", site.with_suffix(".csv"), viewers=20)
    help_s = median_seconds(lambda: subprocess.run([*FLOORTWIN, "--help"], capture_output=True, check=True))
    yield Row("floortwin --help", f"{help_s:.2f} s", "", "0.3 s", help_s <= 0.3)


def _viewing(site: Path) -> Iterator[Row]:
    survey = site.with_suffix(".csv")
    with (
        RunningTwin(["serve", site], site.parent) as twin,
        Sender(site, twin.url, TAGS - PROBES),
        launch_browser(shutil.which("chromium") or "chromium", "--disable-gpu") as browser,
    ):
        made = [twin.call("POST", "tokens", json={"name": f"v{n}", "role": "admin"}) for n in range(199)]
        tokens = [each.json()["token"] for each in made]
        probes = walking_scans(site, PROBES, first_tag=TAGS - PROBES)
        for scan in itertools.islice(probes, PROBES):
            _post(twin, scan)
        page = twin.open(browser, viewport={"width": 1920, "height": 1080})
        pixel_of(page, 0, 0)
        with _imitated(page, LightViewers(twin.url, tokens[:49])) as others:
            yield from _painting("50 viewers (1 Chromium, 49 light)", twin, page, others, probes)
            with _sumo_running(twin, site.parent):
                training = _Training(twin, survey)
                what = "the same, while a model trains and SUMO runs"
                yield from _painting(what, twin, page, others, probes, training.go_on)
                training.cancel()
        with _imitated(page, LightViewers(twin.url, tokens, stalled=40)) as others:
            yield from _crowding(twin, page, others)
            yield _refusing(twin)
        yield _stopping(twin, "serve", survey, viewers=200)


@contextmanager
def _imitated(page: Page, others: LightViewers) -> Iterator[LightViewers]:
    def repeat(request: Request) -> None:
        if body := request.post_data_buffer:
            others.repeat("/" + request.url.split("/", 3)[3], body)

    with others:
        page.on("request", repeat)
        page.wait_for_timeout(SETTLING_S * 1000)
        yield others
        page.remove_listener("request", repeat)


def _painting(
    what: str,
    twin: RunningTwin,
    page: Page,
    others: LightViewers,
    probes: Iterator[bytes],
    meanwhile: Callable[[], None] = lambda: None,
) -> Iterator[Row]:
    times_ms, pauses = [], random.Random(0)
    before, started_s, cpu_s = others.tally(), time.monotonic(), _cpu_s(twin)
    while (took_s := time.monotonic() - started_s) < TIMED_S:
        meanwhile()
        page.evaluate(TIME_NEXT_SCAN, (scan := next(probes)).split(b'"')[3].decode())
        page.wait_for_timeout(pauses.uniform(0, 100))  # or each scan would fall at the same point of the beat
        sent_ms = 1000 * time.time()
        _post(twin, scan)
        times_ms.append(page.evaluate("window.paintedMs") - sent_ms)
    frames, answered, failed = np.subtract(others.tally(), before)
    median_ms, p95_ms = np.percentile(times_ms, [50, 95]).tolist()
    ours = f"p95 {p95_ms:.0f} ms, median {median_ms:.0f} ms, of {len(times_ms)}"
    yield Row(f"Scan to paint, 2,000 tags: {what}", ours, "", "p95 250 ms", p95_ms < 250)
    load = f"{frames.sum() / took_s:.0f} frames and {answered.sum() / took_s:.0f} callbacks a second"
    cores = (_cpu_s(twin) - cpu_s) / took_s
    yield Row("  the server meanwhile", f"{cores:.2f} cores for {load}; {failed.sum()} put off")


def _crowding(twin: RunningTwin, page: Page, others: LightViewers) -> Iterator[Row]:
    before, started_s, memory_mb, answers_ms = others.tally(), time.monotonic(), [], []
    while (took_s := time.monotonic() - started_s) < CROWDED_S:
        answers_ms.append(1000 * median_seconds(lambda: twin.call("GET", "missions").raise_for_status(), 1))
        memory_mb.append(_memory_mb(twin, "VmRSS"))
        page.wait_for_timeout(100)
    slowest = float(np.subtract(others.tally().frames, before.frames).min() / took_s)
    what = "200 viewers (1 Chromium, 159 light, 40 stalled): frames a second for the slowest that reads"
    yield Row(what, f"{slowest:.1f}", "", "all served", slowest >= 5)
    p95_ms = float(np.percentile(answers_ms, 95))
    yield Row("  HTTP meanwhile", f"p95 {p95_ms:.0f} ms", "", "answers", p95_ms < 1000)
    first_mb, *_, last_mb = (float(np.median(part)) for part in np.array_split(memory_mb, 4))
    ours = f"{first_mb:.0f} MB, then {last_mb:.0f} MB"
    yield Row(f"  memory over {CROWDED_S} s", ours, "", "flat", last_mb - first_mb < 10)


def _refusing(twin: RunningTwin) -> Row:
    with ExitStack() as stack:
        for _ in range(MAX_VIEWERS + 1):
            socket, answer = open_socket(twin.url, TOKEN)
            stack.callback(socket.shutdown)
            if answer.startswith("44"):
                break
        told = "sockets at most" in answer and "retry_s" in answer
    return Row(
        f"Viewer {MAX_VIEWERS + 1}", "told why, and when to retry" if told else answer, "", "refused", told
    )


def _stopping(twin: RunningTwin, what: str, survey: Path, viewers: int) -> Row:
    with LightViewers(twin.url, [TOKEN] * viewers, stalled=viewers // 4):
        job = _Training(twin, survey).job
        wait_until(lambda: twin.get(job)["state"] != "queued")
        time.sleep(1)  # for the stalled to fill their buffers
        took_s = median_seconds(twin.stop, 1)
    clean = twin.process.returncode == 0 and "Traceback" not in twin.log()
    what = f"SIGTERM to {what}: {viewers} sockets open, a quarter stalled, and a job running"
    return Row(what, f"{took_s:.1f} s" + ("" if clean else ", not cleanly"), "", "3 s", clean and took_s <= 3)


def _uploading(survey: Path) -> Row:
    head, rows = survey.read_bytes().split(b"\n", 1)
    with (large := survey.with_name("large.csv")).open("wb") as file:
        file.writelines([head + b"\n", *[rows] * -(-UPLOAD_BYTES // len(rows))])
    with RunningTwin(["serve", "empty.floortwin"], survey.parent) as twin, large.open("rb") as body:
        Path(f"/proc/{twin.process.pid}/clear_refs").write_text("5")  # the peak starts afresh
        before_mb, started_s = _memory_mb(twin, "VmRSS"), time.monotonic()
        job = f"jobs/{twin.call('PUT', 'surveys/large.csv', data=body).json()['job']}"
        took_s = time.monotonic() - started_s
        wait_until(lambda: twin.get(job)["progress"] > 0 or twin.get(job)["state"] == "failed")
        grown_mb = _memory_mb(twin, "VmHWM") - before_mb
    what = "A 200 MB survey, until a child reads it: the server's peak growth"
    return Row(what, f"{grown_mb:.0f} MB; stored in {took_s:.1f} s", "", "50 MB", grown_mb < 50)


class _Training:
    """One training follows another, and each makes its model the live one."""

    def __init__(self, twin: RunningTwin, survey: Path) -> None:
        self._twin, self._survey = twin, survey.read_bytes()
        self._begin()

    def _begin(self) -> None:
        self.job = f"jobs/{self._twin.call('PUT', 'surveys/hall.csv', data=self._survey).json()['job']}"

    def go_on(self) -> None:
        if self._twin.get(self.job)["state"] not in ("queued", "running"):
            self._begin()

    def cancel(self) -> None:
        self._twin.call("DELETE", self.job)


@contextmanager
def _sumo_running(twin: RunningTwin, folder: Path) -> Iterator[None]:
    """500 vehicles at ten steps a second."""
    twin.call("PUT", "traffic/controller", json={"choice": "fixed"})  # no trial runs beside it
    archive = zipped_city(folder, 7, 5, 500).read_bytes()
    twin.ended(f"jobs/{twin.call('PUT', 'scenarios/city.zip', data=archive).json()['job']}")
    twin.call("PATCH", "traffic", json={"speed": 10}).raise_for_status()
    wait_until(lambda: twin.get("traffic")["status"] == "running")
    yield
    twin.call("DELETE", "traffic").raise_for_status()


def _post(twin: RunningTwin, scan: bytes) -> None:
    twin.call("POST", "scans", data=b'{"scans":[%s]}' % scan).raise_for_status()


def _memory_mb(twin: RunningTwin, field: str) -> float:
    status = Path(f"/proc/{twin.process.pid}/status").read_text()
    return int(re.findall(rf"{field}:\s*(\d+)", status)[0]) * 1024 / 1e6


def _cpu_s(twin: RunningTwin) -> float:
    """Without its children."""
    fields = Path(f"/proc/{twin.process.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")
