"""History: distance against the truth, the cost of recording, and a day of 200 tags in real Chromium."""

import shutil
import statistics
import tempfile
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
from playwright.sync_api import Page

from benchmarks.locating import RADIO, WALKS, Walk
from benchmarks.page import FACTORY, watch
from benchmarks.report import Row
from benchmarks.running import RunningTwin, launch_browser
from benchmarks.walks import Feeder, Walkers, Walks, length_m, recorded
from twin.demo.site import LAB
from twin.history.history import History
from twin.plan.options import PlanOptions
from twin.plan.read import read_plan
from twin.radio.reading import read_survey
from twin.radio.tracking import track
from twin.radio.training import train
from twin.site.floors import add_plan_file
from twin.store.database import Database
from twin.twin import Twin
from twin.units import DAY_S

SEED = 101
"""The odometer was tuned on seeds 1 and 2."""
TAGS, WALKED_S, LOOP_S = 200, 900, 3600
IS_OPEN = """(count) => document.querySelector('#history-player[aria-busy="false"]')
    && document.querySelector('#history-totals .figure-value')?.textContent === String(count)
    && document.querySelector('.js-plotly-plot').layout.meta"""
COUNT_PAINTS = """() => {
    const pen = document.querySelector('.stage > canvas').getContext('2d'), clear = pen.clearRect;
    pen.clearRect = (...box) => { window.updates++; clear.apply(pen, box); };
}"""


def run() -> list[Row]:
    rows: list[Row] = []
    for name, path in ("lab", LAB), ("factory", FACTORY):
        walkers = Walkers(read_plan(path))
        walks = walkers.track(10, WALKED_S, SEED)
        rows += _distance_rows(name, walks, walkers.track(20, WALKED_S, SEED + 1, still=True))
    with tempfile.TemporaryDirectory() as folder:
        site = Path(folder) / "day.floortwin"
        rows += [_real_walks(), _recording(Path(folder) / "crowd.floortwin", walks), fill_day(site, walks)]
        return [*rows, *opening(site)]


def _walked_m(walks: Walks) -> float:
    return float(recorded(walks)["walked_cm"].sum()) / 100


def _distance_rows(name: str, walking: Walks, still: Walks) -> Iterator[Row]:
    true_m = length_m(walking.truly_at)
    error, raw = _walked_m(walking) / true_m - 1, length_m(walking.at) / true_m - 1
    yield Row(f"Distance walked, {name}", f"{error:+.0%}", f"{raw:+.0%} adding up positions")
    hours = still.at.size / 3600
    ours = f"{_walked_m(still) / hours:.1f} m and {len(recorded(still)) / hours:.0f} rows an hour"
    yield Row(f"A still tag, {name}", ours, f"{length_m(still.at) / hours:.0f} m and 3,600")


def _real_walks() -> Row:
    model, lengths_m = train(read_survey(RADIO / "ble-office" / "survey.csv")), np.zeros(3)
    for walk in map(Walk.read, sorted(WALKS.glob("*.csv"))):
        followed = [(row.time_s, row.x, row.y, row.radius_m) for row in track(model, walk.scans)]
        time_s, x, y, radius_m = np.array(followed).T[:, :, None]
        one = Walks(x + 1j * y, radius_m, walk.true_xy(time_s[:, 0]) @ np.array([[1], [1j]]))
        lengths_m += _walked_m(one), length_m(one.at), length_m(one.truly_at)
    error, raw = lengths_m[:2] / lengths_m[2] - 1
    return Row("Distance of nine real BLE walks", f"{error:+.0%}", f"{raw:+.0%} adding up positions")


def crowd(walks: Walks, tags: int, seconds: int) -> Walks:
    """Each tag takes one of the walks there and back, from a moment of its own and a little to one side."""
    rng, (length, people) = np.random.default_rng(SEED), walks.at.shape
    second = abs(
        (np.arange(seconds)[:, None] + rng.integers(2 * length, size=tags)) % (2 * length - 2) - length + 1
    )
    aside = (rng.normal(0, 0.2, (tags, 2)) + rng.normal(0, 0.03, (seconds, tags, 2))) @ [1, 1j]
    at, radius_m, truly_at = (each[second, np.arange(tags) % people] for each in walks)
    return Walks(at + aside, radius_m, truly_at)


def _recording(site: Path, walks: Walks, tags: int = 10_000, seconds: int = 120) -> Row:
    many, feeder, now_s = crowd(walks, tags, seconds), Feeder(tags), time.time()
    with Database(site) as database:
        twin = Twin(database)
        snapshot = twin.snapshot
        history = History(database, lambda: snapshot, twin.tags, lambda: now_s)
        started_s = time.process_time()
        for at, radius_m in zip(many.at, many.radius_m, strict=True):
            feeder.hear(now_s, at, radius_m)
            for _ in range(2):
                now_s += 0.5
                snapshot = replace(snapshot, now_s=now_s, assets=feeder.table.snapshot())
                history.step()
        share = (time.process_time() - started_s) / seconds
    return Row(f"Recording {tags:,} walking tags at 1 Hz", f"{share:.1%} of a core", "", "10%", share <= 0.1)


def fill_day(site: Path, walks: Walks) -> Row:
    """Yesterday in UTC: an hour goes through the recorder, and is stored 24 times."""
    since_s = time.time() // DAY_S * DAY_S - DAY_S
    hour = recorded(crowd(walks, TAGS, LOOP_S), since_s + 1)
    with Database(site) as database:
        add_plan_file(database, FACTORY, read_plan(FACTORY), PlanOptions())
        history = Twin(database).history
        for start_s in range(0, DAY_S, LOOP_S):
            for part in hour.with_columns(pl.col("time_ms") + 1000 * start_s).iter_slices(150_000):
                history.add(part)
                history.tidy()
        kept = history.kept()
    return Row(f"A day of {TAGS} walking tags", f"{kept.positions:,} positions in {kept.megabytes:.0f} MB")


def opening(site: Path) -> list[Row]:
    with (
        RunningTwin(["serve", site], site.parent) as twin,
        launch_browser(shutil.which("chromium") or "chromium") as browser,
    ):
        page = twin.open(browser, "/history", viewport={"width": 1920, "height": 1080})
        chosen_s = [_time_choosing(page) for _ in range(5)]
        started_s = time.perf_counter()
        page.goto(f"{twin.url}/history?period=yesterday")
        page.wait_for_function(IS_OPEN, arg=TAGS)
        loaded_s = time.perf_counter() - started_s
        page.click("[data-speed='60']")
        page.click("#history-play")
        rate, cost_ms = watch(page, COUNT_PAINTS)
    ours = f"{chosen_s[0]:.1f} s at first, median {statistics.median(chosen_s):.1f} s"
    return [
        Row("From choosing that day to paths, replay and distances", ours, "", "2 s", max(chosen_s) <= 2),
        Row("The same from a link, with the loading of the page", f"{loaded_s:.1f} s"),
        Row("Its replay at 60x", f"{rate:.0f} frames a second, {cost_ms:.0f} ms each"),
    ]


def _time_choosing(page: Page) -> float:
    page.wait_for_selector("#history-player[aria-busy='false']")
    page.select_option("#history-period", "today")
    page.wait_for_function(IS_OPEN, arg=0)
    page.wait_for_selector("#history-hint .notice")
    started_s = time.perf_counter()
    page.select_option("#history-period", "yesterday")
    page.wait_for_selector("#history-hint .notice", state="detached")
    page.evaluate("new Promise((painted) => requestAnimationFrame(() => requestAnimationFrame(painted)))")
    page.wait_for_function(IS_OPEN, arg=TAGS)
    return time.perf_counter() - started_s
