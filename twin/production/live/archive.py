"""Every machine event that the site has been given."""

import polars as pl

from twin.loop import Clock
from twin.production.events import Events
from twin.store.database import Database


class EventArchive:
    def __init__(self, database: Database, clock: Clock) -> None:
        self.revision = 0

    def add(self, events: Events, log_id: int | None = None) -> None:
        raise NotImplementedError

    def remove_log(self, log_id: int) -> None:
        raise NotImplementedError

    def span_s(self) -> tuple[float, float] | None:
        raise NotImplementedError

    def for_period(self, since_s: float, until_s: float) -> Events:
        """All that `kpi_report` needs to be right about the period, which is more than lies within it."""
        raise NotImplementedError

    def readings(self, since_s: float) -> pl.DataFrame:
        """Columns machine, time, sensor and value, by time."""
        raise NotImplementedError

    def step(self) -> None:
        pass
