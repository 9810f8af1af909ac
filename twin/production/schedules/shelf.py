"""The site's schedules."""

from twin.jobs import Jobs
from twin.loop import Clock
from twin.production.live.machines import LiveMachines
from twin.production.situation import Situations
from twin.store.database import Database


class Schedules:
    def __init__(
        self, database: Database, jobs: Jobs, situations: Situations, machines: LiveMachines, clock: Clock
    ) -> None:
        self.revision = 0

    def step(self) -> None:
        pass
