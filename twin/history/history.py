"""Where assets have been. This records and keeps it, and `views.py` reads it."""

import math
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import polars as pl
from pydantic import ConfigDict, Field

from twin.access.acting import Role, did, require
from twin.history.backlog import Backlog
from twin.history.blocks import FULL_BLOCK, Blocks
from twin.history.recorder import Recorder, ends_lost_in_crash
from twin.history.rows import FINEST_S, GAP_S, STEPS_S, STILL_S
from twin.history.selection import Query, Selection, selection_of
from twin.loop import Clock
from twin.messages import Message
from twin.production.shop import Shop
from twin.snapshot import Snapshot
from twin.store.ageing import Ageing
from twin.store.assets import Assets
from twin.store.database import Database
from twin.tracking.tags import Tags
from twin.units import DAY_S, HOUR_S, WEEK_S

RETENTION = "history_retention"
TIDY_EVERY_S = 30.0
MEGABYTE = 10**6


class Retention(Message):
    """Past either limit the oldest goes."""

    model_config = ConfigDict(extra="forbid")

    days: int = Field(default=30, ge=1, le=400)
    megabytes: int = Field(default=2_000, ge=10, le=100_000)


@dataclass(frozen=True)
class Kept:
    since_s: float | None
    until_s: float | None
    positions: int
    megabytes: float

    def days_within(self, megabytes: float) -> float:
        """At the rate so far, which less than an hour does not tell."""
        span_s = (self.until_s or 0) - (self.since_s or 0)
        return span_s / DAY_S * megabytes / self.megabytes if span_s >= HOUR_S else math.inf


class History:
    """Every method may be called from any thread."""

    def __init__(
        self,
        database: Database,
        snapshot: Callable[[], Snapshot],
        tags: Tags,
        clock: Clock,
        shop: Callable[[], Shop] = Shop,
    ) -> None:
        self._database, self._snapshot, self.tags, self._clock = database, snapshot, tags, clock
        self._shop, self._ageing = shop, Ageing(database, clock)
        self._started_s, self._is_mended = clock(), False
        self._blocks, self._recorder, self._backlog = Blocks(database), Recorder(self._started_s), Backlog()
        self._recording, self._tidying = threading.Lock(), threading.Lock()
        self._loose_rows, self._tidied_s = 0, clock()
        self._floors, self._floors_listed_s = set[str](), 0.0
        self.retention = Retention(**database.setting(RETENTION) or {})

    def step(self) -> None:
        """By hand. A running twin gives each half a thread, so that tidying holds up no recording."""
        self.record()
        self.tidy_when_due()

    def record(self) -> None:
        with self._recording:
            now = self._snapshot()  # under the lock, or it might hold someone who has just been erased
            if not self._is_mended:
                self._mend(now.assets)
                self._is_mended = True
            if now.assets.ids:
                self._backlog.add(self._recorder.observe(now.assets, now.now_s))
            self._backlog.write(self.add)

    def add(self, rows: pl.DataFrame) -> None:
        self._blocks.add(rows)
        self._loose_rows += len(rows)

    def tidy_when_due(self) -> None:
        if not self._floors_listed_s:
            self.floors()  # only the first time is slow, and no page should wait for that
        if self._loose_rows >= FULL_BLOCK or abs(self._clock() - self._tidied_s) >= TIDY_EVERY_S:
            self.tidy()

    def tidy(self) -> None:
        with self._tidying:
            self._loose_rows, now_s, limits = 0, self._clock(), self.retention
            # First, so that a full disk gets room.
            self._blocks.drop(self._ageing.now_s() - limits.days * DAY_S, limits.megabytes * MEGABYTE)
            self._blocks.seal()
            self._blocks.merge(now_s)
            self._tidied_s = now_s

    def close(self) -> None:
        self.record()
        with self._recording:
            self.add(self._recorder.close())

    def erase(self, asset_id: str) -> None:
        with self._recording:
            self._recorder.forget(asset_id)
            self._backlog.forget(asset_id)
        with self._tidying:
            self._blocks.erase(asset_id)

    def retain(self, retention: Retention) -> None:
        """What is past the new limits is gone when it returns."""
        require(Role.ADMIN)
        self._database.set_setting(RETENTION, retention.model_dump())
        self.retention = retention
        did(f"set history to be kept for {retention.days} days and up to {retention.megabytes:,} MB")
        self.tidy()

    def kept(self) -> Kept:
        since_s, until_s, positions, size_bytes = self._blocks.totals()
        return Kept(since_s, until_s, positions or 0, (size_bytes or 0) / MEGABYTE)

    def floors(self) -> list[str]:
        """Those seen since a week before the start. Some may have neither a plan nor an asset now."""
        now_s, listed_s = self._clock(), self._floors_listed_s
        news = Selection(max(now_s - WEEK_S, min(listed_s, now_s) - STEPS_S[-1]), now_s)
        found = [piece.select("floor").unique().collect() for piece in self.pieces(news, STEPS_S[-1])]
        self._floors.update(pl.concat(found)["floor"].to_list())
        self._floors_listed_s = now_s
        return sorted(self._floors)

    def select(self, query: Query) -> Selection:
        now_s = self._clock()
        first_s = now_s if query.since else self.kept().since_s or now_s
        return selection_of(query, self.tags, self._shop(), now_s, (first_s - 1, now_s))

    def size(self, selection: Selection) -> float:
        """About how many positions all assets have in the period."""
        return self._blocks.sizes(selection)[FINEST_S]

    def finest_step_s(self, selection: Selection, most_rows: float) -> float:
        sizes = self._blocks.sizes(selection)
        return next((step_s for step_s in STEPS_S if sizes[step_s] <= most_rows), STEPS_S[-1])

    def pieces(self, selection: Selection, step_s: float) -> Iterator[pl.LazyFrame]:
        """The stored rows in order of time, and last those that are yet to be written."""
        yield from self._blocks.pieces(selection, step_s)
        with self._recording:
            unwritten = pl.concat([*self._backlog.parts, self._recorder.unwritten()])
        yield unwritten.lazy().filter(selection.holds)

    def _mend(self, assets: Assets) -> None:
        heard_s = {each.id: each.heard for each in assets.each() if each.heard < self._started_s}
        if heard_s:
            last_s = max(heard_s.values())
            recent = Selection(last_s - GAP_S - 2 * STILL_S, last_s + STILL_S)
            self.add(
                ends_lost_in_crash(pl.concat(self._blocks.pieces(recent, STEPS_S[1])).collect(), heard_s)
            )
