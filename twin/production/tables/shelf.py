"""The site's shop: the one that holds now, and the ways to change it."""

import threading
from collections.abc import Callable

from twin.jobs import Jobs
from twin.loop import Clock
from twin.production.shop import Shop
from twin.snapshot import Snapshot
from twin.store import schema
from twin.store.database import Database
from twin.store.records import Record, Records


class StoredShop(Record):
    """Its content is the shop as JSON."""

    file_ids: tuple[int, ...] = ()
    saved_s: float


class ShopTables:
    def __init__(
        self, database: Database, jobs: Jobs, clock: Clock, snapshot: Callable[[], Snapshot]
    ) -> None:
        self._clock, self._changing = clock, threading.RLock()
        self._records = Records(database, schema.shops, StoredShop)
        stored = self._records.latest(limit=1)
        self.shop = Shop.model_validate_json(self._records.content(stored[0].id)) if stored else Shop()
        """Replaced whole, so reading needs no lock."""
        self.revision = 0

    def change(self, changed: Callable[[Shop], Shop]) -> Shop:
        with self._changing:
            shop = changed(self.shop)
            self._records.add(StoredShop(saved_s=self._clock()), shop.model_dump_json().encode())
            self.shop = shop
            self.revision += 1
            return shop
