"""How soon each page is usable in real Chromium, on a site with a month of simulated history."""

import shutil
import statistics
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from playwright.sync_api import Page

from benchmarks.month_site import TAGS, fill_month
from benchmarks.page import FACTORY, moving
from benchmarks.report import Row
from benchmarks.roads_page import zipped_city
from benchmarks.running import RunningTwin, launch_browser
from layouts.navigation import PAGES
from twin.fleet.routes import RouteMap
from twin.plan.read import read_plan

TARGET_S = 1.0
WHOLE_MONTH = {"KPIs": "/production/kpis?period=30-days", "history": "/history?period=everything"}
USABLE = """async (link) => {
    const former = link && document.querySelector('#page > *'), beganMs = link ? performance.now() : 0;
    const every = (selector, test) => [...document.querySelectorAll(selector)].every(test);
    const isFitted = ({ layout: { meta }, fittedTo }) => !meta?.bounds || fittedTo?.startsWith('[');
    const isUsable = () => document.querySelector('#page > *') && !former?.isConnected
        && !dash_stores[0].getState().isLoading
        && every('.dash-graph', (graph) => graph.querySelector('.js-plotly-plot .main-svg'))
        && every('.stage .plan .js-plotly-plot', isFitted)
        && every('.solid', (view) => view.hasAttribute('data-drawn'))
        && every('#history-player', (player) => player.ariaBusy === 'false')
        && every('#asset-list', (list) => list.children.length);
    if (link) document.querySelector(`nav a[href=".${link}"]`).click();
    for (let frames = 0; frames < 2; frames = isUsable() ? frames + 1 : 0) {
        if (performance.now() - beganMs > 60_000) throw new Error(`${location.pathname} is never usable.`);
        await new Promise(requestAnimationFrame);
    }
    return (performance.now() - beganMs) / 1000;
}"""
"""No callback is under way, and every chart, plan and list is drawn. Counted from the click or link."""


def run() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        site = Path(folder) / "month.floortwin"
        yield Row("The site, all simulated", fill_month(site))
        with _opened(site) as (twin, page):
            first_s = _follow_link(page, twin.url)
            _follow_link(page, f"{twin.url}/no-page")
            clicked_s = {path: page.evaluate(USABLE, path) for path in PAGES}
            linked_s = {path: _follow_link(page, twin.url + path) for path in PAGES}
            whole_s = {what: _follow_link(page, twin.url + link) for what, link in WHOLE_MONTH.items()}
            twin.check_log()
    yield Row("The very first visit, with an empty cache", f"{first_s:.2f} s")
    for way, times_s in ("by a first click", clicked_s), ("from a link, with a warm cache", linked_s):
        median_s, slowest = statistics.median(times_s.values()), max(times_s, key=times_s.__getitem__)
        ours = f"median {median_s:.2f} s; {PAGES[slowest].name} {times_s[slowest]:.2f} s"
        yield Row(f"{len(PAGES)} pages {way}", ours, "", "1 s", times_s[slowest] <= TARGET_S)
    for what, took_s in whole_s.items():
        yield Row(f"A link to the whole month's {what}", f"{took_s:.2f} s", "", "1 s", took_s <= TARGET_S)
    for path, each in PAGES.items():
        ours = f"click {clicked_s[path]:.2f} s, link {linked_s[path]:.2f} s"
        yield Row(each.name, ours, "", "1 s", max(clicked_s[path], linked_s[path]) <= TARGET_S)


@contextmanager
def _opened(site: Path) -> Iterator[tuple[RunningTwin, Page]]:
    """With the tags still moving, and a browser that has seen no page yet."""
    xy = RouteMap(read_plan(FACTORY)).random_points(np.random.default_rng(0), TAGS)
    with (
        launch_browser(shutil.which("chromium") or "chromium") as browser,
        RunningTwin(["serve", site], site.parent) as twin,
        moving(twin, xy, every_s=1),
    ):
        _make_results(twin, site.parent)
        yield twin, twin.signed_in(browser)


def _make_results(twin: RunningTwin, folder: Path) -> None:
    """Or the pages that show them would be timed empty."""
    twin.call("PUT", "traffic/controller", json={"choice": "fixed"})  # no trial runs beside the timing
    asked: list[tuple[str, str, dict[str, Any]]] = [
        ("POST", "schedules", {"json": {"seconds": 3}}),
        ("POST", "what-ifs", {"json": {"changes": [{"kind": "add-robots"}], "trial": {"runs": 10}}}),
        ("POST", "comparison", {"json": {"models": ["default", "mknn"]}}),
        ("PUT", "scenarios/city.zip", {"data": zipped_city(folder, 7, 5, 500).read_bytes()}),
    ]
    for method, route, body in asked:
        if (job := twin.ended(f"jobs/{twin.call(method, route, **body).json()['job']}"))["state"] != "done":
            raise RuntimeError(f"{route}: {job['message']}")


def _follow_link(page: Page, url: str) -> float:
    page.goto(url, wait_until="commit")
    return float(page.evaluate(USABLE))
