"""KPI reports on the site's own events."""

from twin.loop import Clock
from twin.production.live.archive import EventArchive
from twin.production.tables.shelf import ShopTables


class Reports:
    def __init__(self, tables: ShopTables, archive: EventArchive, clock: Clock) -> None:
        self.revision = 0
