"""Where assets have been."""

from collections.abc import Callable

from twin.loop import Clock
from twin.snapshot import Snapshot
from twin.store.database import Database
from twin.tags import Tags


class History:
    def __init__(
        self, database: Database, snapshot: Callable[[], Snapshot], tags: Tags, clock: Clock
    ) -> None:
        self.revision = 0

    def step(self) -> None:
        pass

    def erase(self, asset_id: str) -> None:
        raise NotImplementedError

    def close(self) -> None:
        pass
