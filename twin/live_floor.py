"""What the twin's loop owns: the assets, the robots, and the plans and the model that they go by."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace

from twin.access.acting import changing
from twin.fleet.dispatch import Dispatcher, at_once
from twin.loop import Clock, Loop
from twin.radio.model import RadioModel
from twin.radio.review import off_the_plan
from twin.radio.shelf import ModelShelf
from twin.radio.survey import Scan
from twin.radio.tracking import Tracker
from twin.site.floors import Floors, load_floors
from twin.snapshot import Snapshot
from twin.store.ageing import Ageing
from twin.store.database import Database
from twin.store.saved_assets import load_assets, save_assets
from twin.tracking.presence import Presence
from twin.tracking.tags import Tags

STEP_S = 0.1
STUCK_S = 1.0


class LiveFloor:
    """Every method may be called from any thread. `presence` and `dispatcher` change only within `loop`."""

    _published: Snapshot

    def __init__(self, database: Database, models: ModelShelf, tags: Tags, clock: Clock) -> None:
        self._database, self._models, self._tags, self.clock = database, models, tags, clock
        self.presence = Presence(load_assets(database))
        self._saved = self.presence.assets.snapshot()
        self._saved_ids = frozenset(self._saved.ids)
        tags.notice_people([each.id for each in self._saved.each() if each.kind == "person"])
        self.loading, self._saving = threading.Lock(), threading.Lock()
        self._background = ThreadPoolExecutor(1, "preparation")
        self.dispatcher = Dispatcher(database, clock(), in_background=self._in_background)
        self._floors = load_floors(database)
        self._model: RadioModel | None = None
        self._misfit: str | None = None
        self._site_revision, self._ageing = 0, Ageing(database, clock)
        self._holding = set[int]()
        """The threads that are about to hold all robots."""
        self.loop = Loop(self.step, self._publish, STEP_S)
        self.load_model()

    @property
    def snapshot(self) -> Snapshot:
        is_holding, now = bool(self._holding), self._published
        if not is_holding:
            return now
        orders = {name: replace(order, may_move=False) for name, order in now.fleet.orders.items()}
        return replace(now, fleet=replace(now.fleet, held=True, orders=orders))

    def hold_robots(self) -> None:
        """The snapshot shows it at once, even while the loop waits for the database."""
        with changing():
            self._holding.add(threading.get_ident())
            try:
                self.loop.call(lambda: self.dispatcher.hold(True))
            finally:
                self.republish()  # a hold that could not be stored stands too
                self._holding.remove(threading.get_ident())

    def hear_robots(self, command: Callable[[], None]) -> None:
        """Whoever brings their reports must also tell them to stop, so a hold goes before a stuck report."""
        with suppress(CancelledError):
            self.loop.call(command, unless=lambda: bool(self._holding) and self.loop.lag_s > STUCK_S)

    def step(self) -> None:
        """Within the loop."""
        self.presence.step(self._ageing.now_s())
        self.dispatcher.step(self.snapshot.assets, self.clock())

    def republish(self) -> None:
        self.loop.call(lambda: None)  # each command publishes

    def save_positions(self) -> None:
        with self._saving:
            assets = self.snapshot.assets
            save_assets(self._database, assets, self._saved)
            if assets.ids is not self._saved.ids:
                self._saved_ids = frozenset(assets.ids)
            self._saved = assets

    def save_if_new(self, ids: Sequence[str]) -> None:
        unsaved = set(ids) - self._saved_ids
        if len(self.presence.assets.unknown(unsaved)) < len(unsaved):  # a tag without a fix is no asset
            self.save_positions()

    def erase(self, asset_id: str) -> None:
        self.loop.call(lambda: self.presence.remove(asset_id))
        self.save_positions()

    def load_model(self) -> None:
        with self.loading:
            self._adopt(self._models.live(), self._floors)

    def load_plans(self) -> None:
        with self.loading:
            floors = load_floors(self._database)
            floors.prepare_routes()
            self._adopt(self._model, floors)

    def _adopt(self, model: RadioModel | None, floors: Floors) -> None:
        """Do what is slow on the caller's thread, and then swap without a pause."""
        misfit = off_the_plan(model, floors) if model else None
        plan_of = Floors({}).plan_of if misfit else floors.plan_of  # the wrong walls are worse than none
        if model:
            rehearsal = Tracker(model)
            rehearsal.use_plans(plan_of)
            rehearsal.update([Scan("", 0.0, {model.transmitters[0]: -60.0})])

        def swap() -> None:
            self._model, self._misfit = model, misfit
            self._use_floors(floors)
            if model:
                self.presence.use(model, plan_of)

        self.loop.call(swap)

    def show_places(self, floors: Floors) -> None:
        self.loop.call(lambda: self._use_floors(floors))

    def _use_floors(self, floors: Floors) -> None:
        self._floors = floors
        self.dispatcher.use(floors)
        self._site_revision += 1

    def _in_background(self, work: Callable[[], None]) -> Future[None]:
        """A twin that is stepped by hand waits, so that it does the same in every run."""
        return self._background.submit(work) if self.loop.thread.running else at_once(work)

    def _publish(self) -> None:
        self._published = Snapshot(
            now_s=self.clock(),
            assets=self.presence.assets.snapshot(self._tags.naming),
            paths=self.presence.paths,
            fleet=self.dispatcher.snapshot(),
            floors=self._floors,
            model=self._model,
            misfit=self._misfit,
            measured_error_m=self.presence.live_error.mean_m,
            site_revision=self._site_revision,
        )
