"""The site's forecasters, and what they say of each machine now."""

from twin.jobs import Jobs
from twin.loop import Clock
from twin.production.live.archive import EventArchive
from twin.production.live.machines import LiveMachines
from twin.store.database import Database


class Forecasts:
    def __init__(
        self, database: Database, jobs: Jobs, archive: EventArchive, machines: LiveMachines, clock: Clock
    ) -> None:
        self.revision = 0

    def step(self) -> None:
        pass
