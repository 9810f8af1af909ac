"""Where the twin's messages come from, and how each source is doing."""

from twin.loop import Clock
from twin.store.database import Database


class Sources:
    def __init__(self, database: Database, clock: Clock) -> None:
        self.revision = 0
