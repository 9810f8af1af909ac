"""The door for machine events, and the live state that they make."""

from collections.abc import Sequence

from twin.loop import Clock
from twin.production.events import MachineEvent
from twin.production.live.archive import EventArchive
from twin.production.live.state import MachineNow
from twin.production.shop import Shop
from twin.production.standing import Standing
from twin.production.tables.shelf import ShopTables
from twin.store.database import Database


class LiveMachines:
    def __init__(self, database: Database, tables: ShopTables, archive: EventArchive, clock: Clock) -> None:
        self._tables, self._clock = tables, clock
        self.revision = 0

    def receive(self, events: Sequence[MachineEvent]) -> None:
        """On disk when it returns."""
        raise NotImplementedError

    def receive_delivery(self, material: str, amount: float, time_s: float | None = None) -> None:
        raise NotImplementedError

    def now(self) -> dict[str, MachineNow]:
        """The shop's machines in its order, then those that report and are not in it."""
        return {}

    def present(self) -> tuple[Shop, Standing]:
        """The shop with the stock that is on hand, and how far its orders have come."""
        return self._tables.shop, Standing(now_s=self._clock())

    def step(self) -> None:
        pass
