"""A site's production: its shop, what the machines report, and all that is worked out from the two."""

from collections.abc import Callable

from twin.jobs.jobs import Jobs
from twin.loop import Clock, Repeater
from twin.production.actions import Actions
from twin.production.forecasts.shelf import Forecasts
from twin.production.kpis.logs.shelf import Logs
from twin.production.kpis.reports import Reports
from twin.production.live.archive import EventArchive
from twin.production.live.machines import LiveMachines
from twin.production.schedules.shelf import Schedules
from twin.production.situations import Situations
from twin.production.tables.shelf import ShopTables
from twin.production.what_if.shelf import WhatIfs
from twin.snapshot import Snapshot
from twin.store.database import Database

STEP_S = 1.0


class Production:
    """Every method of every part may be called from any thread."""

    def __init__(
        self, database: Database, jobs: Jobs, clock: Clock, snapshot: Callable[[], Snapshot]
    ) -> None:
        self.clock = clock
        self.tables = ShopTables(database, jobs, clock, snapshot)
        self.archive = EventArchive(database, clock, lambda: self.tables.counted_s.values())
        self.machines = LiveMachines(database, self.tables, self.archive, clock)
        self.reports = Reports(self.tables, self.archive, clock)
        self.logs = Logs(database, jobs, self.tables, self.archive, clock)
        self.forecasts = Forecasts(database, jobs, self.tables, self.archive, self.machines, clock)
        self.situations = Situations(database, jobs, self.machines, snapshot, self.forecasts.failures)
        self.schedules = Schedules(database, jobs, self.situations, self.machines, clock)
        self.what_ifs = WhatIfs(database, jobs, self.situations)
        self.actions = Actions(database, jobs, self.situations, self.tables, self.what_ifs, clock)
        self.thread = Repeater("upkeep of production", self.step, STEP_S)

    @property
    def revision(self) -> int:
        """Rises with each change that a page should show at once."""
        parts = self.tables, self.machines, self.logs, self.schedules, self.what_ifs, self.forecasts
        return sum(part.revision for part in parts) + self.actions.revision

    def step(self) -> None:
        # The archive comes last, as it is the one that a full disk stops.
        for part in (self.machines, self.forecasts, self.schedules, self.archive):
            part.step()
