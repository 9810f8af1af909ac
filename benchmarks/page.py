"""The page in real Chromium: starting, click to route, and drawing thousands of assets."""

import shutil
import statistics
import tempfile
import threading
import time
from pathlib import Path

import numpy as np
from playwright.sync_api import Browser, Page
from werkzeug.serving import make_server

from benchmarks.interval_peer import interval_app
from benchmarks.report import DATA, Row
from benchmarks.running import RunningTwin, launch_browser, pixel_of
from layouts.figures import plan_traces
from twin.demo.site import LAB
from twin.fleet.routes import RouteMap
from twin.loop import Repeater
from twin.plan.read import read_plan

FACTORY = DATA / "plans" / "factory_furnished.dxf"
WATCHED_S = 10
VIEW = "JSON.stringify(document.querySelector('.js-plotly-plot')._fullLayout.xaxis.range)"
COUNT_PAINTED_FRAMES = """() => {
    let fresh = false;
    addEventListener('frame', () => (fresh = true));
    const pen = document.querySelector('.stage canvas').getContext('2d'), clear = pen.clearRect;
    pen.clearRect = (...box) => { window.updates += fresh; fresh = false; clear.apply(pen, box); };
}"""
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
        return [*_starting(browser, folder), _clicking(browser, folder), *_drawing(browser, folder)]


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


def _drawing(browser: Browser, folder: Path) -> list[Row]:
    plan, rng = read_plan(LAB), np.random.default_rng(0)
    xy = rng.uniform(plan.bounds[:2], plan.bounds[2:], (2000, 2))

    with RunningTwin(["demo", "--no-production"], folder) as twin, twin.socket() as client:
        client.call("subscribe", [])

        def move_all() -> None:
            moved = (xy + rng.normal(0, 0.05, xy.shape)).tolist()
            client.call(
                "positions", {"assets": [{"id": f"tag{i}", "x": x, "y": y} for i, (x, y) in enumerate(moved)]}
            )

        mover = Repeater("sender", move_all, 0.1)
        mover.start()
        page = twin.open(browser)
        page.mouse.move(*pixel_of(page, 7, 4))
        rate, cost_ms = watch(page, COUNT_PAINTED_FRAMES)
        kept = keeps_pan_and_zoom(page)
        mover.stop()
        page.close()

    peer = make_server("127.0.0.1", 0, interval_app(plan_traces(plan), xy).server, threaded=True)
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
