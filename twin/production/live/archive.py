"""Every machine event that the site has been given.

Each day that is over also has a digest: its events thinned to what other days need to know of it.
The digest outlives the events, or the parts of that day would go back into stock and their orders reopen.
"""

import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator

import polars as pl

from twin.loop import Clock
from twin.production import events as event
from twin.production.events import SCHEMA, Events
from twin.production.kpis.counts import COUNTERS
from twin.production.kpis.logs.overlap import covered_by, outside
from twin.production.kpis.sequence import in_order
from twin.production.live.blocks import DIGEST, LIVE, READINGS, Block, Blocks, packed
from twin.production.live.thinning import steadied, thinned
from twin.store.ageing import Ageing
from twin.store.blocks import unpacked
from twin.store.database import Database
from twin.units import DAY_S, HOUR_S

EVENT_DAYS, MOST_EVENTS = 400, 50_000_000
READING_DAYS, MOST_READINGS = 30, 20_000_000
"""What is kept of all that came live. Past either limit the oldest goes."""
DIGEST_DAYS, MOST_DIGESTED = 5 * 366, 2_000_000
"""The same for the digests of days whose events have gone."""
FULL_BLOCK, MOST_SMALL_BLOCKS = 50_000, 16
UPKEEP_EVERY_S, DIGESTING_S = HOUR_S, 0.2


class EventArchive:
    def __init__(self, database: Database, clock: Clock, counted_s: Callable[[], Iterable[float]]) -> None:
        """`counted_s` gives the moments at which stock was last counted."""
        self._database, self._clock, self._blocks = database, clock, Blocks(database)
        self._tidying, self._ageing, self._counted_s = threading.Lock(), Ageing(database, clock), counted_s
        self._tidy_at: tuple[int, float] | None = None
        self.revision = 0
        self.past_revision = 0
        """Rises only as logs come and go, and as old events are dropped."""

    def add(self, events: Events, log_id: int | None = None) -> None:
        """On disk when it returns. A log's sensor readings are not kept."""
        blocks = list(packed(events.rows, log_id))
        if not blocks:
            return
        readings = list(packed(events.readings, READINGS)) if log_id is LIVE else []
        with self._database.write():
            outdated = self._blocks.digests_of({block["first_s"] // DAY_S * DAY_S for block in blocks})
            self._blocks.replace(outdated, blocks + readings)
        self.note_change(in_past=log_id is not LIVE)

    def remove_log(self, log_id: int) -> None:
        with self._database.write():
            if own := [block for block in self._blocks.listed() if block.log_id == log_id]:
                self._blocks.replace(own + self._blocks.digests_of({block.day_s for block in own}), [])
        self.note_change(in_past=bool(own))

    def span_s(self) -> tuple[float, float] | None:
        return self._blocks.span_s()

    def for_period(self, since_s: float, until_s: float) -> Events:
        """All that `kpi_report` needs to be right about the period, which is more than lies within it."""
        digests, whole = self.split(lambda day_s: since_s - DAY_S < day_s <= until_s)
        counters = whole.filter(pl.any_horizontal(pl.col(COUNTERS).is_not_null()))
        if len(digests) and len(counters) and not steadied(read := in_order(counters)).equals(read):
            # Whether a counter's small fall is a reset depends on its usual step, which digests do not keep.
            digests, whole = self.split(lambda _: True)
        return Events(pl.concat([digests, whole]))

    def split(
        self, is_wanted: Callable[[float], bool], with_expired: bool = False
    ) -> tuple[pl.DataFrame, pl.DataFrame]:
        """The digests of the days whose start is not wanted, and all events of the other days.

        `with_expired` adds the digests of the days whose events have gone.
        """

        def choose(blocks: list[Block]) -> list[Block]:
            told_s = {each.day_s for each in blocks if each.holds_events}
            digests = {
                each.day_s: each
                for each in blocks
                if each.log_id == DIGEST
                and (not is_wanted(each.day_s) if each.day_s in told_s else with_expired)
            }
            return [
                *digests.values(),
                *(each for each in blocks if each.holds_events and each.day_s not in digests),
            ]

        found = self._blocks.read(choose)
        return (
            unpacked([content for block, content in found if not block.holds_events], SCHEMA),
            _told_once([(block, content) for block, content in found if block.holds_events]),
        )

    def live(self, since_s: float, until_s: float) -> pl.DataFrame:
        """The events that came live on the days of that period."""
        return self._rows(
            SCHEMA, lambda each: each.log_id is LIVE and since_s - DAY_S < each.day_s <= until_s
        )

    def is_logged(self, span_s: tuple[float, float]) -> bool:
        return self._blocks.has_log_within(*span_s)

    def readings(self, since_s: float) -> pl.DataFrame:
        """Columns machine, time, sensor and value, by time."""
        rows = self._rows(
            event.READINGS, lambda each: each.log_id == READINGS and each.day_s + DAY_S > since_s
        )
        once = rows.filter(pl.col("time") >= since_s).unique(["machine", "time", "sensor"], keep="last")
        return once.sort("time", "machine", "sensor")

    def step(self) -> None:
        with self._tidying:
            now_s = self._clock()
            if (due := (self.revision, now_s // UPKEEP_EVERY_S)) == self._tidy_at:
                return
            blocks = self._blocks.listed()
            if expired := _expired(blocks, self._ageing.now_s()):
                self._expire(expired, _undigested(blocks, now_s))
                return
            for small in _to_merge(blocks, now_s):
                self._merge(small)
            # Requests go on while a long log is digested, and the other parts get their steps.
            until_s = time.monotonic() + DIGESTING_S
            for day_s in _undigested(blocks, now_s):
                if time.monotonic() > until_s:
                    return
                self._digest(day_s)
            self._tidy_at = due

    def _rows(self, schema: pl.Schema, is_wanted: Callable[[Block], bool]) -> pl.DataFrame:
        found = self._blocks.read(lambda blocks: list(filter(is_wanted, blocks)))
        return unpacked([content for _, content in found], schema)

    def _merge(self, small: list[Block]) -> None:
        log_id = small[0].log_id
        rows = self._rows(event.READINGS if log_id == READINGS else SCHEMA, set(small).__contains__)
        self._blocks.replace(small, list(packed(rows, log_id)))

    def _digest(self, day_s: float, cuts_s: Iterable[float] = ()) -> None:
        def of_day(blocks: list[Block]) -> list[Block]:
            return [block for block in blocks if block.holds_events and block.day_s == day_s]

        found = dict(self._blocks.read(of_day))
        rows = steadied(in_order(_told_once(list(found.items()))))
        digest = list(packed(thinned(rows, [*cuts_s, day_s + DAY_S]), DIGEST))
        with self._database.write():
            if of_day(self._blocks.listed()) == list(found):
                self._blocks.replace(self._blocks.digests_of({day_s}), digest)

    def _expire(self, expired: list[Block], undigested_s: list[float]) -> None:
        """A digest must then tell which parts came before a count of stock on its day, and which after."""
        for day_s in {block.day_s for block in expired if block.log_id is LIVE}:
            cuts_s = [each for each in self._counted_s() if day_s <= each < day_s + DAY_S]
            if day_s in undigested_s or (cuts_s and self._blocks.digests_of({day_s})):
                self._digest(day_s, cuts_s)
        self._blocks.replace(expired, [])
        self.note_change(in_past=any(block.log_id != READINGS for block in expired))

    def note_change(self, in_past: bool) -> None:
        self.revision += 1
        self.past_revision += in_past


def _told_once(found: list[tuple[Block, bytes]]) -> pl.DataFrame:
    """Live events hold over a log, also those that came after it was imported."""

    def rows(is_wanted: Callable[[Block], bool]) -> pl.DataFrame:
        return unpacked([content for block, content in found if is_wanted(block)], SCHEMA)

    def shared(day_s: float) -> Iterator[pl.DataFrame]:
        yield (live := rows(lambda block: block.day_s == day_s and block.log_id is LIVE))
        logged = rows(lambda block: block.day_s == day_s and block.log_id is not LIVE)
        yield outside(Events(logged), [covered_by(live, across_silences=False)]).rows

    shared_s = {block.day_s for block, _ in found if block.log_id is LIVE}
    shared_s &= {block.day_s for block, _ in found if block.log_id is not LIVE}
    apart = rows(lambda block: block.day_s not in shared_s)
    return pl.concat([apart, *(part for day_s in shared_s for part in shared(day_s))])


def _expired(blocks: list[Block], now_s: float) -> list[Block]:
    told_s = {block.day_s for block in blocks if block.holds_events}
    limits = {
        LIVE: (EVENT_DAYS, MOST_EVENTS),
        READINGS: (READING_DAYS, MOST_READINGS),
        DIGEST: (DIGEST_DAYS, MOST_DIGESTED),
    }
    expired = []
    for log_id, (days, room) in limits.items():
        own = [each for each in blocks if each.log_id == log_id]
        for block in reversed([each for each in own if log_id != DIGEST or each.day_s not in told_s]):
            room -= block.size
            if room < 0 or block.day_s + DAY_S < now_s - days * DAY_S:
                expired.append(block)
    # A day that is over goes whole, or its digest could be made anew from a part of it.
    over_s = {each.day_s for each in expired if each.log_id is LIVE and each.day_s + DAY_S <= now_s}
    return list({*expired, *(each for each in blocks if each.log_id is LIVE and each.day_s in over_s)})


def _to_merge(blocks: list[Block], now_s: float) -> Iterator[list[Block]]:
    small = defaultdict[tuple[int | None, float], list[Block]](list)
    for block in blocks:
        if block.log_id in (LIVE, READINGS) and block.size < FULL_BLOCK:
            small[block.log_id, block.day_s].append(block)
    for (_, day_s), own in small.items():
        if len(own) > (1 if day_s + DAY_S <= now_s else MOST_SMALL_BLOCKS):
            yield own


def _undigested(blocks: list[Block], now_s: float) -> list[float]:
    over = {block.day_s for block in blocks if block.holds_events and block.day_s + DAY_S <= now_s}
    return sorted(over - {block.day_s for block in blocks if block.log_id == DIGEST})
