"""Who is in which zone, and the rules about that."""

from collections.abc import Callable

from twin.loop import Clock
from twin.snapshot import Snapshot
from twin.store.database import Database
from twin.tags import Tags
from twin.watch.alarms import Alarms


class ZoneWatch:
    def __init__(
        self, database: Database, snapshot: Callable[[], Snapshot], tags: Tags, alarms: Alarms, clock: Clock
    ) -> None:
        self.revision = 0

    def step(self) -> None:
        pass

    def erase(self, asset_id: str) -> None:
        raise NotImplementedError
