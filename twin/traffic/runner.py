"""Keeps the live pipeline on the scenario or SUMO that is wanted, with its files and its controller."""

import threading
from contextlib import ExitStack
from typing import TYPE_CHECKING, NamedTuple

from twin.loop import Clock
from twin.store.database import Database
from twin.store.files import file_content, file_on_disk
from twin.store.scratch import scratch_folder
from twin.traffic import work
from twin.traffic.results import Controller
from twin.traffic.shelf import ScenarioShelf

if TYPE_CHECKING:
    from twin.traffic.live import LiveTraffic

Address = tuple[str, int]


class Running(NamedTuple):
    source: int | Address | None = None
    """A stored scenario's id, or an attached SUMO."""
    controller: Controller = "fixed"
    policy_id: int | None = None


class Runner:
    """Changed under the jobs' lock."""

    def __init__(self, database: Database, shelf: ScenarioShelf, clock: Clock) -> None:
        self._database, self._shelf, self._clock = database, shelf, clock
        self.loaded: LiveTraffic | None = None
        """`live`, if anything has needed it yet."""
        self._loading = threading.Lock()
        self._running, self._files = Running(), ExitStack()

    @property
    def live(self) -> "LiveTraffic":
        """Made on first use, as loading the pipeline would slow the start of every site."""
        with self._loading:
            if self.loaded is None:
                from twin.traffic.live import LiveTraffic

                self.loaded = LiveTraffic(self._clock)
            return self.loaded

    def follow(self, wanted: Running) -> None:
        if wanted.source != self._running.source:
            self.run(wanted)
        elif wanted.source and wanted != self._running:
            self.live.use(wanted.controller, self.policy(wanted.policy_id))
            self._running = wanted

    def run(self, wanted: Running) -> None:
        """From the start."""
        policy = self.policy(wanted.policy_id)
        with ExitStack() as files:
            if isinstance(wanted.source, int):
                stored, folder = self._shelf.get(wanted.source), files.enter_context(scratch_folder())
                with file_on_disk(self._database, stored.archive_id) as archive:
                    self.live.run(work.unpack(stored.staged, archive, folder), wanted.controller, policy)
            elif wanted.source:
                self.live.attach(*wanted.source, wanted.controller, policy)
            else:
                self.live.stop()
            self._files.close()
            self._running, self._files = wanted, files.pop_all()

    def wake(self) -> None:
        """The pipeline's thread starts with the first traffic, so a site without roads pays nothing."""
        if (live := self.loaded) and live.traffic.status != "none" and not live.thread.running:
            live.thread.start()

    def policy(self, policy_id: int | None) -> bytes | None:
        return file_content(self._database, policy_id) if policy_id else None

    def close(self) -> None:
        if self.loaded:
            self.loaded.close()
        self._files.close()
