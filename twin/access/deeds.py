"""The log of who sent, changed or acknowledged what."""

from twin.loop import Clock
from twin.store.database import Database


class Deeds:
    def __init__(self, database: Database, clock: Clock) -> None:
        self.revision = 0
