"""The one list of alarms."""

from twin.loop import Clock
from twin.store.database import Database
from twin.tags import Tags


class Alarms:
    def __init__(self, database: Database, tags: Tags, clock: Clock) -> None:
        self.revision = 0

    def erase(self, asset_id: str) -> None:
        raise NotImplementedError

    def close(self) -> None:
        pass
