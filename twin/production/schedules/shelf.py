"""The site's schedules."""

from twin.jobs import Job, Jobs
from twin.loop import Clock
from twin.production.live.machines import LiveMachines
from twin.production.schedules.plan import Goal, Operation, Schedule
from twin.production.situation import Situations
from twin.store.database import Database


class Schedules:
    def __init__(
        self, database: Database, jobs: Jobs, situations: Situations, machines: LiveMachines, clock: Clock
    ) -> None:
        self.revision = 0
        self.adopted: Schedule | None = None

    def search(self, goal: Goal, seconds: float) -> Job:
        raise NotImplementedError

    def queue_of(self, machine: str) -> list[Operation]:
        """What the adopted schedule still has for it, in order, beginning with what it works on."""
        return []

    def step(self) -> None:
        pass
