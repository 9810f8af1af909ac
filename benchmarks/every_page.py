"""Every page of the demo in real Chromium: how soon it is usable, whether it fits, and what axe-core finds.

With FLOORTWIN_SCREENSHOTS set to a folder, each view is also saved there.
"""

import itertools
import os
import shutil
import statistics
import tempfile
from collections.abc import Iterator
from pathlib import Path

from playwright.sync_api import Page

from benchmarks.report import Row
from benchmarks.running import RunningTwin, launch_browser, wait_until
from layouts.navigation import PAGES

AXE = Path(__file__).parents[1] / ".node" / "node_modules" / "axe-core" / "axe.min.js"
"""`.ci/run` installs it."""
SCREENS = {"phone": (390, 844), "laptop": (1366, 768), "wall": (3840, 2160)}
THEMES = ("light", "dark")
SETTLE_MS = 600
GO_TO = """async (path) => {
    const former = document.querySelector('#page > *'), began = performance.now();
    const busy = () => former.isConnected || dash_stores[0].getState().isLoading;
    history.pushState({}, '', path);
    dispatchEvent(new PopStateEvent('popstate'));
    while (busy()) await new Promise(requestAnimationFrame);
    return (performance.now() - began) / 1000;
}"""
FAULTS = """async () => {
    const runOnly = ['wcag2a', 'wcag2aa', 'wcag21a', 'wcag21aa', 'wcag22aa'];
    const { violations } = await axe.run({ runOnly, resultTypes: ['violations'] });
    const tooWide = [document.documentElement, document.querySelector('main')]
        .some((part) => part.scrollWidth > part.clientWidth + 1);
    const faults = violations.map(({ id, nodes }) => `${id} at ${nodes[0].target}`);
    return tooWide ? [...faults, 'too wide'] : faults;
}"""


def run() -> Iterator[Row]:
    with (
        tempfile.TemporaryDirectory() as folder,
        launch_browser(shutil.which("chromium") or "chromium") as browser,
        RunningTwin(["demo"], Path(folder)) as twin,
    ):
        wait_until(lambda: twin.call("GET", "suggestions").ok, 300)  # the last thing that the demo prepares
        page = twin.open(browser, "/no-page")
        page.wait_for_selector("#page > *")
        page.add_script_tag(path=AXE)
        usable_s: dict[str, float] = {}
        faults: dict[str, list[str]] = {}
        for path in PAGES:
            page.set_viewport_size({"width": 1600, "height": 900})
            usable_s[path] = page.evaluate(GO_TO, path)
            faults |= dict(_views(page, path))
        twin.check_log()
    slowest = max(usable_s, key=usable_s.__getitem__)
    times = f"median {statistics.median(usable_s.values()):.2f} s; {slowest} {usable_s[slowest]:.2f} s"
    yield Row(f"First opening of {len(PAGES)} pages, until no callback is under way", times)
    faulty = {view: found for view, found in faults.items() if found}
    yield Row(
        "Views with a WCAG AA fault, or too wide", f"{len(faulty)} of {len(faults)}", "", "0", not faulty
    )
    yield from (Row(view, "; ".join(found)) for view, found in faulty.items())


def _views(page: Page, path: str) -> Iterator[tuple[str, list[str]]]:
    for (screen, (width, height)), theme in itertools.product(SCREENS.items(), THEMES):
        page.set_viewport_size({"width": width, "height": height})
        if page.evaluate("document.documentElement.dataset.bsTheme") != theme:
            page.dispatch_event("#theme", "click")
        page.wait_for_timeout(SETTLE_MS)
        view = f"{path.strip('/').replace('/', '-') or 'floor'} {screen} {theme}"
        if folder := os.environ.get("FLOORTWIN_SCREENSHOTS"):
            page.screenshot(path=Path(folder) / f"{view}.png")
        yield view, page.evaluate(FAULTS)
