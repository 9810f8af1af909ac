"""The door for machine events, and the live state that they make."""

import math
import threading
import time
from collections import deque
from collections.abc import Sequence

import polars as pl

from twin.errors import InputError
from twin.loop import Clock
from twin.production.events import MOST_SENSORS, Events, MachineEvent, State
from twin.production.live.archive import EventArchive
from twin.production.live.clocks import AHEAD_S, arrivals, check_times
from twin.production.live.memory import Memory, Worked
from twin.production.live.names import Reporting
from twin.production.live.progress import Progress, progress_of, queues, standing_of
from twin.production.live.retries import IDS_KEPT, Retries
from twin.production.live.state import MachineNow, machine_now
from twin.production.live.stock import MOST_ON_HAND, Stock
from twin.production.live.together import Together
from twin.production.rules import name_key
from twin.production.shop import Shop
from twin.production.standing import Standing
from twin.production.tables.shelf import ShopTables
from twin.store.database import Database
from twin.units import DAY_S

STRANGER_DAYS = 7
"""After so long a silence, a machine that is not in the shop is forgotten."""
READINGS_LAST_S = DAY_S
PROMPT_S, CHORE_SHARE = 0.05, 0.05
"""A chore that took longer than the first is put off until it has cost no more than this share of a core."""


class LiveMachines:
    """Receiving only stores. What came is worked in when someone asks, and at each step."""

    def __init__(self, database: Database, tables: ShopTables, archive: EventArchive, clock: Clock) -> None:
        self._tables, self._archive, self._clock = tables, archive, clock
        self._reporting, self._stock = Reporting(database), Stock(database)
        retries = Retries(self._recent_ids)
        self._together = Together[MachineEvent](
            lambda events: retries.store_new(events, lambda new: self._store(Events.of(new)))
        )
        self._arrived = deque[Events]()
        self._lock = threading.RLock()
        self._memory: Memory | None = None
        self._past_revision = archive.past_revision
        self._misses_events, self._displaces_log = False, threading.Event()
        self._sensors: dict[str, dict[str, tuple[float, float]]] = {}
        self._worked: list[Worked] = []
        self._progress: list[Progress] = []
        self._recall_due_s = self._count_due_s = 0.0
        self._holds_from_s, self._holds_until_s = -math.inf, math.inf
        """Outside these the clock has been set back, or has caught up with events that lay ahead."""
        self.states: dict[str, State] = {}
        """As of the last step, for those who cannot wait."""
        self.revision = 0

    def receive(self, events: Sequence[MachineEvent]) -> None:
        """On disk when it returns. If one is refused, so are all."""
        if events:
            longest_s = max(each.holds_s or 0.0 for each in events)
            check_times(min(each.time for each in events), longest_s, self._clock())
            self._reporting.admit(dict.fromkeys(each.machine for each in events), self._tables.shop)
            self._together.add(events)

    def receive_table(self, events: Events) -> None:
        """The same for many, whose values have been checked."""
        if len(rows := events.rows):
            earliest_s, longest_s = rows.select(pl.col("time").min(), pl.col("holds_s").max()).row(0)
            check_times(earliest_s, longest_s or 0.0, self._clock())
            self._reporting.admit(rows["machine"].unique(maintain_order=True), self._tables.shop)
            self._store(events)

    def receive_delivery(
        self, material: str, amount: float, time_s: float | None = None, delivery_id: str | None = None
    ) -> None:
        """One from before the material was last counted is in that count already.

        A repeat is known by its id, or else by its time and amount.
        """
        counted_s = self._counted_s(self._tables.shop)
        name = next((name for name in counted_s if name_key(name) == name_key(material)), None)
        if name is None:
            raise InputError(f"The shop has no material {material!r}. Add it on the Tables page.")
        if not 0 < amount <= MOST_ON_HAND:
            raise InputError(f"A delivery's amount must be over 0, and at most {MOST_ON_HAND:.0e}.")
        if time_s is None or time_s >= counted_s[name]:
            mark = delivery_id or (None if time_s is None else f"{amount:f} at {time_s:f}")
            self._stock.deliver(name, amount, counted_s, mark)
            self.revision += 1

    def now(self) -> dict[str, MachineNow]:
        """The shop's machines in its order, then those that report and are not in it."""
        with self._lock:
            return self._machines(self._caught_up())

    def progress(self) -> list[Progress]:
        """Of each of the shop's orders."""
        with self._lock:
            self._caught_up()
            return self._progress

    def stock(self) -> dict[str, float]:
        with self._lock:
            memory = self._caught_up()
            return self._stock.on_hand(memory.shop, memory.counted_s, self._worked)

    def present(self, may_lag: bool = False) -> tuple[Shop, Standing]:
        """The shop with the stock that is on hand, and how far its orders have come.

        Those who ask over and over give `may_lag`, which lets a costly count wait for its turn.
        """
        with self._lock:
            if not may_lag:
                self._recall_due_s = self._count_due_s = 0.0
            memory = self._caught_up()
            shop, on_hand = memory.shop, self._stock.on_hand(memory.shop, memory.counted_s, self._worked)
            standing = standing_of(shop, self._progress, self._worked, self._machines(memory), self._clock())
        if any(each.on_hand != on_hand[each.name] for each in shop.materials):
            materials = tuple(
                each.model_copy(update={"on_hand": on_hand[each.name]}) for each in shop.materials
            )
            shop = shop.model_copy(update={"materials": materials})
        return shop, standing

    def step(self) -> None:
        machines, shop = self.now(), self._tables.shop
        states = {name: each.state for name, each in machines.items()}
        if states != self.states:
            self.states = states
            self.revision += 1
        long_ago_s = self._clock() - STRANGER_DAYS * DAY_S
        strangers = (each for each in machines.values() if each.name not in shop.machine_named)
        silent = (each for each in strangers if each.state == "unknown" and each.heard_s is not None)
        self._reporting.forget([each.name for each in silent if (each.heard_s or 0) < long_ago_s], shop)

    def _store(self, events: Events) -> None:
        spelling = self._reporting.spelling(self._tables.shop)
        tables = [spelling.applied(each) for each in (events.rows, events.readings)]
        if stamps_s := arrivals(events.rows, self._clock()):
            tables = [each.with_columns(pl.col("time").replace(stamps_s)) for each in tables]
        events = Events(*tables)
        is_logged = self._archive.is_logged(events.span_s)  # first, as nothing may fail once they are stored
        self._archive.add(events)
        self._arrived.append(events)
        if is_logged:
            self._displaces_log.set()

    def _recent_ids(self) -> list[tuple[str, str]]:
        rows = self._archive.live(self._clock() - DAY_S, math.inf).drop_nulls("event_id")
        return rows.sort("time").tail(IDS_KEPT).select("machine", "event_id").rows()

    def _counted_s(self, shop: Shop) -> dict[str, float]:
        return {each.name: self._tables.counted_s.get(each.name, 0.0) for each in shop.materials}

    def _caught_up(self) -> Memory:
        shop, memory, now_s = self._tables.shop, self._memory, self._clock()
        if (
            memory is None
            or memory.shop is not shop
            or memory.counted_s != self._counted_s(shop)
            or self._past_revision != self._archive.past_revision
            or not self._holds_from_s <= now_s <= self._holds_until_s
        ):
            memory = self._recall(shop)
        self._holds_from_s = now_s - AHEAD_S
        if arrived := [self._arrived.popleft() for _ in range(len(self._arrived))]:
            spelling = self._reporting.spelling(shop)
            rows = spelling.applied(pl.concat(each.rows for each in arrived))
            self._misses_events |= not memory.add(rows, self._clock())
            self._note_sensors(spelling.applied(pl.concat(each.readings for each in arrived)))
        if (self._misses_events or self._displaces_log.is_set()) and time.monotonic() >= self._recall_due_s:
            memory = self._recall(shop)
        if memory.has_new_counts and time.monotonic() >= self._count_due_s:
            began_s = time.thread_time()
            self._count(memory)
            self._count_due_s = _next_due_s(began_s)
        return memory

    def _recall(self, shop: Shop) -> Memory:
        """From the archive, with the days in full on which stock was counted."""
        began_s, now_s, counted_s = time.thread_time(), self._clock(), self._counted_s(shop)
        self._misses_events = True  # until this has succeeded
        self._displaces_log.clear()
        past_revision, stored = self._archive.past_revision, len(self._arrived)
        days_s = {moment_s // DAY_S * DAY_S for moment_s in counted_s.values()}
        spelling = self._reporting.spelling(shop)
        digests, whole = map(spelling.applied, self._archive.split(days_s.__contains__, with_expired=True))
        # What was stamped before the clock was set back would hide all that machines say now.
        is_ahead = pl.col("time") > now_s + 2 * AHEAD_S
        ahead_s = [rows.filter(is_ahead).select(pl.col("time").max()).item() for rows in (digests, whole)]
        self._holds_until_s = max(filter(None, ahead_s), default=math.inf)
        memory = Memory(shop, counted_s, digests.filter(~is_ahead), whole.filter(~is_ahead), now_s)
        self._sensors = {}
        self._note_sensors(spelling.applied(self._archive.readings(now_s - READINGS_LAST_S)))
        self._count(memory)
        for _ in range(stored):
            self._arrived.popleft()
        self._memory, self._past_revision, self._misses_events = memory, past_revision, False
        self._recall_due_s = _next_due_s(began_s)
        return memory

    def _count(self, memory: Memory) -> None:
        self._worked = memory.worked()
        self._progress = progress_of(memory.shop, self._worked)

    def _note_sensors(self, readings: pl.DataFrame) -> None:
        """A machine keeps the sensors that it told of last."""
        latest = readings.sort("time").unique(["machine", "sensor"], keep="last", maintain_order=True)
        for machine, time_s, sensor, value in latest.rows():
            own = self._sensors.setdefault(machine, {})
            if time_s >= own.get(sensor, (-math.inf,))[0]:
                own[sensor] = time_s, value
            if len(own) > MOST_SENSORS:
                del own[min(own, key=own.__getitem__)]

    def _machines(self, memory: Memory) -> dict[str, MachineNow]:
        shop, now_s = memory.shop, self._clock()
        spelling = self._reporting.spelling(shop)
        reporting = dict.fromkeys(spelling.of("machine", name) for name in self._reporting.names)
        machines = {}
        for name in dict.fromkeys([*shop.machine_named, *reporting]):
            readings = sorted(self._sensors.get(name, {}).items())
            sensors = {
                sensor: value for sensor, (time_s, value) in readings if time_s > now_s - READINGS_LAST_S
            }
            machines[name] = machine_now(
                name, memory.told.get(name) if name in reporting else None, sensors, now_s
            )
        if any(each.order for each in self._worked):
            waiting = queues(shop, self._progress, machines)
            for name in shop.machine_named:
                if machines[name].queue is None:
                    machines[name] = machines[name]._replace(queue=waiting[name])
        return machines


def _next_due_s(began_s: float) -> float:
    took_s = time.thread_time() - began_s
    return time.monotonic() + took_s / CHORE_SHARE if took_s > PROMPT_S else 0.0
