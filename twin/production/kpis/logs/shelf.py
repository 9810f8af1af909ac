"""The machine logs that were uploaded to the site."""

from twin.jobs import Jobs
from twin.loop import Clock
from twin.production.live.archive import EventArchive
from twin.production.tables.shelf import ShopTables
from twin.store.database import Database


class Logs:
    def __init__(
        self, database: Database, jobs: Jobs, tables: ShopTables, archive: EventArchive, clock: Clock
    ) -> None:
        self.revision = 0
