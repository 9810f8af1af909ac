"""Runs the simulated shop, and sends what its machines and its goods-in would through the twin's own door."""

import io
import math
from collections import defaultdict
from contextlib import suppress
from random import Random

from pydantic import TypeAdapter

from twin.demo.production.carrying import Carriers
from twin.demo.production.deliveries import Docks, unload
from twin.demo.production.floor import Floor
from twin.demo.production.live_shop import AHEAD_S, LAB_DAY_S, live_shop, local_time_zone, renewed
from twin.demo.production.state import Book, PlantState
from twin.demo.production.wear import sensor_history
from twin.errors import InputError, Unavailable
from twin.plan.places import StationKind
from twin.production.events import Events
from twin.production.forecasts.options import HistoryOptions
from twin.production.forecasts.shelf import FORECASTER_JOB
from twin.production.schedules.plan import Operation
from twin.production.shop import Shop
from twin.store.database import Database
from twin.twin import Twin
from twin.units import DAY_S, HOUR_S

STEP_S = 1.0
SETTING = "demo production"
HISTORY_S = 3 * DAY_S
MISSED_S = 120.0
"""A longer time without a step is made up for as history."""
BEAT_S, HISTORY_BEAT_S = 15.0, 300.0
BY_HAND_S = 60.0
"""How often lots are brought on where no robot is simulated: in history, and with no robots."""
LEFT_FOR_THE_ROBOT_S = 300.0
"""The lots of history's last minutes, so that the first visitor sees some carried."""
FORECASTER_AFTER_S = 10.0
MOST_MACHINES = 50
"""A larger shop is not simulated, as that would slow the server."""

_STORED = TypeAdapter(PlantState)


class Plant:
    """Made cheaply. Its work begins with the first step after `delay_s`."""

    def __init__(
        self,
        twin: Twin,
        database: Database,
        robots: int,
        delay_s: float = 0.0,
        history_s: float = HISTORY_S,
        seed: int | None = None,
    ) -> None:
        self._twin, self._production, self._database = twin, twin.production, database
        self._robots, self._delay_s, self._history_s = robots, delay_s, history_s
        self._random, self._docks = Random(seed), Docks(twin.roads)
        self._opens_s, self._is_open = math.inf, False
        self._queues: dict[str, list[Operation]] | None = None
        """The adopted schedule's, as they were after the last events."""
        self._saved: object = None

    def step(self) -> None:
        now_s = self._twin.clock()
        self._opens_s = min(self._opens_s, now_s + self._delay_s)
        if now_s < self._opens_s or len(self._production.tables.shop.machines) > MOST_MACHINES:
            return
        if not self._is_open:
            self._open(now_s)
        state, floor, machines = self._state, self._floor, self._production.machines
        self._send()  # while events cannot be stored, the machines make no more of them
        if now_s - state.now_s > MISSED_S:
            self._catch_up(now_s)
        self._follow_tables(now_s, lapsed_s=now_s - DAY_S)
        if self._docks.can_unload():
            for name, amount in unload(floor.shop, state.delivery_due_s, machines.stock(), now_s).items():
                machines.receive_delivery(name, amount)
        floor.take_stock(machines.stock())
        if self._robots:
            self._carriers.step(now_s)
        else:
            self._carry_by_hand(now_s - BY_HAND_S)
        floor.advance(now_s)
        self._send()
        if now_s >= self._opens_s + FORECASTER_AFTER_S:
            with suppress(InputError):  # the operator was there first, or has emptied the tables
                self._learn_and_suggest()
        self._save()

    def _open(self, now_s: float) -> None:
        tables = self._production.tables
        if stored := self._database.setting(SETTING):
            self._state = _STORED.validate_python(stored)
        else:
            since_s = now_s - self._history_s
            self._state = PlantState(since_s, Book(since_s // HOUR_S * HOUR_S, since_s))
            stations = self._twin.snapshot.floors.stations_on(0, StationKind.STOP)
            lab = live_shop(stations, self._robots, local_time_zone(now_s))
            tables.change(lambda shop: shop if shop.machines else lab)
        self._floor = Floor(tables.shop, self._state, self._random)
        self._floor.queue_of = self._queue_of
        self._carriers = Carriers(self._twin, self._floor, self._state)
        self._is_open = True

    def _send(self) -> None:
        voices = self._floor.voices
        if voices.unsent:
            events, voices.unsent, self._queues = voices.unsent, [], None
            try:
                self._production.machines.receive(events)
            except Unavailable:
                voices.unsent = events
                raise

    def _queue_of(self, machine: str) -> list[Operation]:
        self._send()  # or the schedule would still list a lot that has just been finished
        if self._queues is None:
            self._queues = self._production.schedules.queues()
        return self._queues.get(machine, [])

    def _follow_tables(self, now_s: float, lapsed_s: float) -> None:
        state, tables = self._state, self._production.tables
        if now_s + AHEAD_S >= state.book.until_s + LAB_DAY_S:
            books = []

            def renew(shop: Shop) -> Shop:
                shop, book = renewed(shop, state.book, now_s, lapsed_s, state.started)
                books.append(book)
                return shop

            tables.change(renew)
            [state.book] = books
            listed = {order.name for order in tables.shop.orders}
            state.started = {name: parts for name, parts in state.started.items() if name in listed}
        if tables.shop is not self._floor.shop:
            self._floor.follow(tables.shop)

    def _catch_up(self, now_s: float) -> None:
        """The same machines, stepped fast, first come, first served. What is older stays unknown."""
        state, floor, machines = self._state, self._floor, self._production.machines
        is_skipping = state.now_s < now_s - self._history_s
        state.now_s = max(state.now_s, now_s - self._history_s)
        self._follow_tables(now_s, lapsed_s=state.now_s - (0 if is_skipping else DAY_S))
        floor.take_stock(machines.stock())
        floor.voices.beat_s, floor.queue_of = HISTORY_BEAT_S, lambda _: ()
        deliveries = defaultdict[str, float](float)
        while state.now_s < now_s:
            for name, amount in unload(floor.shop, state.delivery_due_s, floor.stock, state.now_s).items():
                floor.stock[name] = floor.stock.get(name, 0) + amount
                deliveries[name] += amount
                unloaded_s = state.now_s
            if not self._twin.snapshot.fleet.held:
                self._carry_by_hand(min(state.now_s - BY_HAND_S / 2, now_s - LEFT_FOR_THE_ROBOT_S))
            floor.advance(min(state.now_s + BY_HAND_S, now_s))
        floor.voices.beat_s, floor.queue_of = BEAT_S, self._queue_of
        machines.receive_table(Events.of(floor.voices.unsent))
        floor.voices.unsent = []
        for name, amount in deliveries.items():
            machines.receive_delivery(name, amount, unloaded_s)
        self._save()

    def _carry_by_hand(self, ready_by_s: float) -> None:
        for lot in self._state.to_carry:
            if lot.ready_s <= ready_by_s:
                self._floor.deliver(lot)

    def _learn_and_suggest(self) -> None:
        """A forecaster once for the site. Suggestions once it has spoken, and again when orders have come."""
        state, forecasts = self._state, self._production.forecasts
        if not state.has_learnt:
            state.has_learnt = True
            history = io.BytesIO(sensor_history(self._floor.shop, state.book.origin_s, self._random))
            forecasts.upload("simulated-sensor-history.csv", history, HistoryOptions())
        is_learning = self._twin.jobs.busy(FORECASTER_JOB) or (
            forecasts.stored and not forecasts.by_machine()
        )
        if state.advised_until_s < state.book.until_s and not is_learning:
            state.advised_until_s = state.book.until_s
            self._production.actions.suggest()

    def _save(self) -> None:
        """When a lot has moved, and at each beat. A crash loses only some seconds of work on a lot."""
        state = self._state
        lots = [(lot.stage, lot.step, lot.mission_id) for lot in state.lots + state.finished]
        mark = lots, state.now_s // BEAT_S, state.book, state.has_learnt, dict(state.delivery_due_s)
        if mark != self._saved:
            self._database.set_setting(SETTING, _STORED.dump_python(state, mode="json"))
            self._saved = mark
