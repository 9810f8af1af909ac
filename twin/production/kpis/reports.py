"""KPI reports on the site's own events. All who watch a period share one computation."""

import itertools
import math
import threading
import time
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

import polars as pl

from twin.loop import Clock
from twin.production.calendar import Span
from twin.production.events import END_S, Events
from twin.production.kpis.periods import Asked, PeriodName, span_of
from twin.production.kpis.report import MOST_STRETCHES, kpi_report
from twin.production.kpis.results import Report
from twin.production.live.archive import EventArchive
from twin.production.live.names import Spelling
from twin.production.shop import Shop
from twin.production.tables.shelf import ShopTables
from twin.units import DAY_S

PERIODS_KEPT = 12
REFRESH_S = 10.0
WATCHING_SHARE = 0.02
"""Of one core: the most that keeping a period up to date may cost."""
STRETCHES_IN_ALL, FEWEST_STRETCHES = 6_000, 100
"""What a browser draws at ease, and what each machine's timeline gets however many there are."""
_QUARTER_S, _MONTH_S = 92 * DAY_S, 30 * DAY_S


class Edition(NamedTuple):
    number: int
    """The same for as long as the span and the report are."""
    span_s: Span | None
    report: Report | None
    """None if the period has no span, or no event bears on it."""


@dataclass
class _Kept:
    lock: threading.Lock = field(default_factory=threading.Lock)
    edition: Edition | None = None
    shop: Shop | None = None
    archive_revision: int = 0
    past_revision: int = 0
    stale_s: float = 0.0


class Reports:
    def __init__(self, tables: ShopTables, archive: EventArchive, clock: Clock) -> None:
        self._tables, self._archive, self._clock = tables, archive, clock
        self._kept = lru_cache(PERIODS_KEPT)(lambda asked: _Kept())
        self._numbers = itertools.count(time.time_ns() // 1000)  # a page may outlive the server

    def current(self) -> Report | None:
        """Of the running shift, perhaps some seconds old. None between shifts, or with no events."""
        return self.of("this-shift", may_lag=True).report

    def of(self, asked: Asked, may_lag: bool = False) -> Edition:
        """With `may_lag`, new events wait until the last report is stale. Tables and logs never do."""
        kept = self._kept(asked)
        with kept.lock:
            shop, now_s, revision = self._tables.shop, self._clock(), self._archive.revision
            past_revision = self._archive.past_revision
            last = kept.edition if kept.shop is shop and kept.past_revision == past_revision else None
            if last and may_lag and now_s < kept.stale_s:
                return last
            span_s = span_of(asked, shop, now_s, self._archive.span_s()) if isinstance(asked, str) else asked
            if last and (span_s, revision) == (last.span_s, kept.archive_revision):
                return last
            began_s = time.perf_counter()
            report = self._report(shop, *span_s) if span_s else None
            is_same = last and (span_s, report) == (last.span_s, last.report)
            kept.edition = last if last and is_same else Edition(next(self._numbers), span_s, report)
            kept.shop, kept.archive_revision, kept.past_revision = shop, revision, past_revision
            kept.stale_s = now_s + max(REFRESH_S, (time.perf_counter() - began_s) / WATCHING_SHARE)
            return kept.edition

    def opening(self) -> Asked:
        """The period to show first: the latest that has events."""
        heard_s = self._archive.span_s()
        if not heard_s:
            return "this-shift"
        shifts: tuple[PeriodName, ...] = ("this-shift", "last-shift")
        for name in shifts:
            span_s = span_of(name, self._tables.shop, self._clock(), heard_s)
            if span_s and heard_s[0] <= span_s[1] and heard_s[1] > span_s[0]:
                return name
        return "everything" if heard_s[1] - heard_s[0] <= _QUARTER_S else (heard_s[1] - _MONTH_S, heard_s[1])

    def _report(self, shop: Shop, since_s: float, until_s: float) -> Report | None:
        rows = Spelling(shop).applied(self._archive.for_period(since_s, until_s).rows)
        if rows.is_empty() or until_s <= since_s:
            return None
        heard_until_s = _heard_until_s(rows)
        # A machine that only an old log names must not stand in every later report.
        if gone := {name for name, each in heard_until_s.items() if each < since_s} - {*shop.machine_named}:
            rows = rows.filter(~pl.col("machine").is_in(gone))
        if max(heard_until_s.values()) < since_s:
            return None
        events, machines = Events(rows), len((heard_until_s.keys() - gone) | {*shop.machine_named})
        return kpi_report(
            events,
            shop,
            # Parts that the very first event reports belong to no earlier period.
            None if since_s == events.span_s[0] else since_s,
            until_s,
            min(max(STRETCHES_IN_ALL // machines, FEWEST_STRETCHES), MOST_STRETCHES),
            min(max(heard_until_s.values()), self._clock()),
        )


def _heard_until_s(rows: pl.DataFrame) -> dict[str, float]:
    """For each machine, until when its last event holds."""
    time_s = pl.col("time")
    silent_s = (time_s + pl.col("silence_s")).fill_null(math.inf).get(time_s.arg_max())
    by_machine = rows.select("machine", "time", "silence_s", "holds_s").group_by("machine")
    return dict(by_machine.agg(until_s=pl.max_horizontal(silent_s, END_S.max())).iter_rows())
