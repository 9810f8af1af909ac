"""The kiosk in real Chromium: its memory over many frames and page changes, and its speed on a slow CPU."""

import shutil
import statistics
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from playwright.sync_api import Page

from benchmarks.page import COUNT_PAINTED_FRAMES, watch
from benchmarks.report import Row
from benchmarks.running import TOKEN, RunningTwin, launch_browser, pixel_of

STOPS = ("floor", "production", "radio", "roads")
PAGES = ("/", "/3d", "/production", "/production/kpis", "/fleet", "/roads", "/alarms", "/radio")
PLACES = ((4, 2), (9, 4), (6, 2), (10, 3), (3, 3))
FLAT_MB, FLAT_NODES, FLAT_LISTENERS = 2, 200, 20
"""The demo's lists come and go by this much."""
FRAMES_A_BATCH = 200
SLOWDOWN = 6
RECORD_FRAMES = """
    window.recorded = [];
    window.WebSocket = class extends WebSocket {
        constructor(...options) {
            super(...options);
            window.socket = this;
            this.addEventListener('message', ({data}) => {
                if (data.startsWith('42["frame"') && recorded.length < 50) recorded.push(data);
            });
        }
    };"""
FEED_FRAMES = """async (count) => {  // through the socket's client, and each is painted at once
    const [wait, due] = [requestAnimationFrame, new Set()];
    await new Promise(wait);
    window.requestAnimationFrame = (paint) => due.add(paint);
    for (let frame = 0; frame < count; frame++) {
        socket.onmessage({data: recorded[1 + (frame % 49)]});
        await new Promise((fed) => addEventListener('frame', fed, {once: true}));
        for (const paint of [...due]) due.delete(paint) && paint(performance.now());
    }
    window.requestAnimationFrame = wait;
    due.forEach((paint) => wait(paint));
}"""
FOLLOW_LINK = "(path) => { history.pushState({}, '', path); dispatchEvent(new PopStateEvent('popstate')) }"
TIME_NEXT_TOUCH = """() => { window.touchMs = new Promise((resolve) => {
    addEventListener('pointerup', ({timeStamp}) => requestAnimationFrame(() => {
        const markedMs = performance.now() - timeStamp;
        new MutationObserver((_, observer) => {
            observer.disconnect();
            resolve([markedMs, performance.now() - timeStamp]);
        }).observe(document.getElementById('kiosk-answer'), {childList: true});
    }), {once: true});
    setTimeout(resolve, 10000, [Infinity, Infinity]);
    dash_clientside.set_props('kiosk-answer', {children: null});
}) }"""


class Memory(NamedTuple):
    heap_mb: float
    nodes: int
    listeners: int


def run(frames: int = 100_000, changes: int = 500) -> list[Row]:
    with (
        tempfile.TemporaryDirectory() as folder,
        launch_browser(shutil.which("chromium") or "chromium") as browser,
        RunningTwin(["demo"], Path(folder)) as twin,
    ):
        page = browser.new_page(viewport={"width": 1920, "height": 1080}, has_touch=True)
        page.add_init_script(RECORD_FRAMES)
        page.goto(f"{twin.url}/kiosk?dwell=3600&token={TOKEN}")
        page.locator("[data-at] [data-stop=roads]").wait_for(timeout=120_000)
        rows = [
            growth(f"{changes:,} changes of stop", page, tour, changes),
            growth(f"{frames:,} frames", page, feed, frames),
            *throttled(page),
        ]
        page.goto(twin.url)
        return [*rows, growth(f"{changes // 5:,} changes of ordinary page", page, browse, changes // 5)]


def memory(page: Page) -> Memory:
    devtools = page.context.new_cdp_session(page)
    for _ in range(2):  # the first frees what holds the nodes
        devtools.send("HeapProfiler.collectGarbage")
    heap, dom = devtools.send("Runtime.getHeapUsage"), devtools.send("Memory.getDOMCounters")
    devtools.detach()
    return Memory(heap["usedSize"] / 1e6, dom["nodes"], dom["jsEventListeners"])


def growth(what: str, page: Page, work: Callable[[Page, int], None], count: int) -> Row:
    """After a warm-up of a fifth, in which code is loaded and compiled."""
    work(page, count // 5)
    before = memory(page)
    work(page, count)
    after = memory(page)
    limits = (FLAT_MB, FLAT_NODES, FLAT_LISTENERS)
    return Row(
        f"Memory over {what}",
        f"heap {before.heap_mb:.1f} to {after.heap_mb:.1f} MB, nodes {before.nodes:,} to {after.nodes:,}, "
        f"listeners {before.listeners} to {after.listeners}",
        target=f"+{FLAT_MB} MB at most",
        met=all(end - start <= limit for start, end, limit in zip(before, after, limits, strict=True)),
    )


def go_to(page: Page, stop: str) -> None:
    page.evaluate("(stop) => document.querySelector(`[data-stop=${stop}]`).click()", stop)
    page.wait_for_function("(stop) => document.querySelector('.kiosk').dataset.at === stop", arg=stop)
    event = "redraw" if stop == "roads" else "frame"  # the feed has changed over
    page.evaluate(
        "(event) => new Promise((come) => addEventListener(event, () => come(), {once: true}))", event
    )


def tour(page: Page, changes: int) -> None:
    """In whole laps, so that it ends where it began."""
    for stop in (*STOPS[1:], STOPS[0]) * -(-changes // len(STOPS)):
        go_to(page, stop)


def browse(page: Page, changes: int) -> None:
    for path in (*PAGES[1:], PAGES[0]) * -(-changes // len(PAGES)):
        with page.expect_response(lambda answer: "page.children" in (answer.request.post_data or "")):
            page.evaluate(FOLLOW_LINK, path)
        page.wait_for_function("!dash_stores[0].getState().isLoading")
        page.wait_for_timeout(200)


def feed(page: Page, frames: int) -> None:
    page.evaluate("recorded.length = 0")  # those of the demo's first seconds lack its machines
    page.wait_for_function("recorded.length === 50")
    for _ in range(frames // FRAMES_A_BATCH):
        page.evaluate(FEED_FRAMES, FRAMES_A_BATCH)


def throttled(page: Page) -> list[Row]:
    devtools = page.context.new_cdp_session(page)
    devtools.send("Emulation.setCPUThrottlingRate", {"rate": SLOWDOWN})
    rate, _ = watch(page, COUNT_PAINTED_FRAMES)
    times_ms = []
    for place in PLACES:
        page.wait_for_timeout(700)
        page.evaluate(TIME_NEXT_TOUCH)
        page.touchscreen.tap(*pixel_of(page, *place))
        times_ms.append(page.evaluate("window.touchMs"))
    devtools.send("Emulation.setCPUThrottlingRate", {"rate": 1})
    marked_ms, answered_ms = (statistics.median(each) for each in zip(*times_ms, strict=True))
    slow = f"CPU {SLOWDOWN} times slower"
    return [
        Row(f"{slow}: updates a second", f"{rate:.1f}", "", "5", rate >= 5),
        Row(f"{slow}: touch to its mark", f"{marked_ms:.0f} ms", "", "200 ms", marked_ms <= 200),
        Row(f"{slow}: touch to the twin's answer", f"{answered_ms:.0f} ms", "", "1 s", answered_ms <= 1000),
    ]
