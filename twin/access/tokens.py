"""Named tokens."""

from twin.loop import Clock
from twin.store.database import Database


class Tokens:
    def __init__(self, database: Database, clock: Clock) -> None:
        self.revision = 0
