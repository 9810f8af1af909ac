"""The names, kinds and groups of tags."""

from twin.loop import Clock
from twin.store.database import Database


class Tags:
    def __init__(self, database: Database, clock: Clock) -> None:
        self.revision = 0

    def label(self, asset_id: str) -> str:
        return asset_id
