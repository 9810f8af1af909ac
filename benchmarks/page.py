"""The page in real Chromium: starting, click to route, and drawing thousands of assets."""

import shutil
import statistics
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import orjson
from numpy.typing import NDArray
from playwright.sync_api import Browser, Page
from werkzeug.serving import make_server

from benchmarks.interval_peer import interval_app
from benchmarks.report import DATA, Row
from benchmarks.running import RunningTwin, launch_browser, pixel_of
from layouts.navigation import PAGES
from twin.demo.site import LAB
from twin.fleet.routes import RouteMap
from twin.loop import Repeater
from twin.plan.read import read_plan

FACTORY = DATA / "plans" / "factory_furnished.dxf"
WATCHED_S = 10
VIEW = "JSON.stringify(document.querySelector('.js-plotly-plot')._fullLayout.xaxis.range)"
JSON = {"Content-Type": "application/json"}
LIVE_CANVAS = ".solid-live, .stage:not(.solid) > canvas"
COUNT_PAINTED_FRAMES = """() => {
    let fresh = false;
    addEventListener('frame', () => (fresh = true));
    const pen = document.querySelector('LIVE_CANVAS').getContext('2d'), clear = pen.clearRect;
    pen.clearRect = (...box) => { window.updates += fresh; fresh = false; clear.apply(pen, box); };
}""".replace("LIVE_CANVAS", LIVE_CANVAS)
COUNT_PLOTS = """() => {
    document.querySelector('.js-plotly-plot').on('plotly_afterplot', () => window.updates++);
}"""
TIME_NEXT_CLICK = """() => { window.clickToRouteMs = new Promise((resolve) => {
    let clickedMs;
    addEventListener('pointerup', (event) => (clickedMs = event.timeStamp), {once: true});
    const drawn = () => resolve(performance.now() - clickedMs);
    addEventListener('route-preview', () => requestAnimationFrame(drawn), {once: true});
}) }"""


def run() -> list[Row]:
    with (
        tempfile.TemporaryDirectory() as name,
        launch_browser(shutil.which("chromium") or "chromium") as browser,
    ):
        folder = Path(name)
        rows = [*_starting(browser, folder), _clicking(browser, folder), *_drawing(browser, folder)]
        return [*rows, *_crowding(browser, folder)]


def _starting(browser: Browser, folder: Path) -> list[Row]:
    rows = []
    for when, target_s in (("the first time", 20), ("later", 5)):
        started_s = time.perf_counter()
        with RunningTwin(["demo"], folder, environment={"NUMBA_CACHE_DIR": str(folder / "numba")}) as twin:
            page = twin.open(browser)
            page.wait_for_selector(".asset")
            pixel_of(page, 0, 0)
            took_s = time.perf_counter() - started_s
            page.close()
        rows.append(
            Row(
                f"Start to first live frame, {when}",
                f"{took_s:.1f} s",
                "",
                f"{target_s} s",
                took_s <= target_s,
            )
        )
    return rows


def _clicking(browser: Browser, folder: Path) -> Row:
    times_ms = []
    with RunningTwin(["demo", "--no-production", "--plan", FACTORY], folder) as twin:
        page = twin.open(browser)
        for x, y in RouteMap(read_plan(FACTORY)).random_points(np.random.default_rng(0), 30).tolist():
            pixel = pixel_of(page, x, y)
            page.wait_for_timeout(400)
            page.evaluate(TIME_NEXT_CLICK)
            page.mouse.click(*pixel)
            times_ms.append(page.evaluate("window.clickToRouteMs"))
        page.close()
    median_ms = statistics.median(times_ms)
    ours = f"median {median_ms:.0f} ms, 9 in 10 under {np.percentile(times_ms, 90):.0f} ms"
    return Row("Click to drawn route on the factory", ours, "", "100 ms", median_ms < 100)


@contextmanager
def moving(twin: RunningTwin, xy: NDArray[np.float64], every_s: float = 0.1) -> Iterator[None]:
    """A tag jitters about each point."""
    rng = np.random.default_rng(0)

    def move_all() -> None:
        moved = (xy + rng.normal(0, 0.05, xy.shape)).round(3).tolist()
        tags = [{"id": f"tag{number}", "x": x, "y": y} for number, (x, y) in enumerate(moved)]
        twin.call("POST", "positions", data=orjson.dumps({"assets": tags}), headers=JSON).raise_for_status()

    move_all()
    mover = Repeater("sender", move_all, every_s)
    mover.start()
    try:
        yield
    finally:
        mover.stop()


def _crowding(browser: Browser, folder: Path, tags: int = 10_000) -> Iterator[Row]:
    """They report as radio tags do, once a second. Every frame holds and paints them all the same."""
    bounds = read_plan(LAB).bounds
    xy = np.random.default_rng(0).uniform(bounds[:2], bounds[2:], (tags, 2))
    with RunningTwin(["demo", "--no-production"], folder) as twin, moving(twin, xy, every_s=1):
        for path in ("/", "/3d", "/zones", "/kiosk"):
            page = twin.open(browser, path)
            page.wait_for_selector(LIVE_CANVAS)
            rate, cost_ms = watch(page, COUNT_PAINTED_FRAMES)
            ours = f"{rate:.1f}, of {cost_ms:.0f} ms each"
            yield Row(
                f"{tags:,} assets on {PAGES[path].name}: updates a second", ours, "", "10", round(rate) >= 10
            )
            page.close()
        for path, search, found in (
            ("/", "#asset-search", "#asset-list"),
            ("/tags", "#tags-search", "#tags-listed"),
        ):
            page = twin.open(browser, path)
            page.wait_for_selector(f"{found} >> text=tag1")
            started_s = time.perf_counter()
            page.fill(search, f"tag{tags - 1}")
            page.wait_for_selector(f"{found} >> text=tag{tags - 1}")
            took_s = time.perf_counter() - started_s
            yield Row(f"Finding one of them on {PAGES[path].name}", f"{took_s:.2f} s", "", "1 s", took_s <= 1)
            page.close()


def _drawing(browser: Browser, folder: Path) -> list[Row]:
    plan = read_plan(LAB)
    xy = np.random.default_rng(0).uniform(plan.bounds[:2], plan.bounds[2:], (2000, 2))
    with RunningTwin(["demo", "--no-production"], folder) as twin, moving(twin, xy):
        page = twin.open(browser)
        page.mouse.move(*pixel_of(page, 7, 4))
        rate, cost_ms = watch(page, COUNT_PAINTED_FRAMES)
        kept = keeps_pan_and_zoom(page)
        page.close()

    peer = make_server("127.0.0.1", 0, interval_app(plan, xy).server, threaded=True)
    threading.Thread(target=peer.serve_forever, daemon=True).start()
    page = browser.new_page(viewport={"width": 1600, "height": 900})
    page.goto(f"http://127.0.0.1:{peer.port}")
    page.wait_for_selector(".gl-canvas")
    peer_rate, peer_cost_ms = watch(page, COUNT_PLOTS)
    page.close()
    peer.shutdown()

    times = peer_cost_ms / cost_ms
    return [
        Row(
            "2,000 assets: updates a second",
            f"{rate:.1f}",
            f"dcc.Interval {peer_rate:.1f}",
            "10",
            round(rate) >= 10,
        ),
        Row(
            "Browser time an update",
            f"{cost_ms:.1f} ms ({times:.0f}x)",
            f"{peer_cost_ms:.0f} ms",
            "10x",
            times >= 10,
        ),
        Row("Pan and zoom while they move", "kept" if kept else "lost", "", "kept", kept),
    ]


def watch(page: Page, count_updates: str) -> tuple[float, float]:
    """Updates painted a second, and all the main thread's milliseconds divided among them."""
    devtools = page.context.new_cdp_session(page)
    devtools.send("Performance.enable")

    def busy_s() -> float:
        metrics = devtools.send("Performance.getMetrics")["metrics"]
        return float(next(metric["value"] for metric in metrics if metric["name"] == "TaskDuration"))

    page.evaluate("window.updates = 0")
    page.evaluate(count_updates)
    page.wait_for_timeout(2000)
    before_s, started_ms = busy_s(), page.evaluate("window.updates = 0, performance.now()")
    page.wait_for_timeout(WATCHED_S * 1000)
    updates, ended_ms = page.evaluate("[window.updates, performance.now()]")
    return 1000 * updates / (ended_ms - started_ms), 1000 * (busy_s() - before_s) / max(updates, 1)


def keeps_pan_and_zoom(page: Page) -> bool:
    fitted = page.evaluate(VIEW)
    page.mouse.wheel(0, -300)
    page.wait_for_timeout(500)
    page.mouse.down()
    page.mouse.move(300, 300, steps=10)
    page.mouse.up()
    page.wait_for_timeout(500)
    chosen = page.evaluate(VIEW)
    page.wait_for_timeout(3000)
    return bool(fitted != chosen == page.evaluate(VIEW))
