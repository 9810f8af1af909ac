"""Edits of the plan and of what stands on it."""

from collections.abc import Callable

from twin.jobs import Jobs
from twin.places import Places
from twin.production.tables.shelf import ShopTables
from twin.radio.retraining import Retraining
from twin.radio.siting import Siting
from twin.snapshot import Snapshot
from twin.store.database import Database


class Editor:
    def __init__(
        self,
        database: Database,
        jobs: Jobs,
        snapshot: Callable[[], Snapshot],
        places: Places,
        siting: Siting,
        tables: ShopTables,
        training: Retraining,
        load_plans: Callable[[], None],
    ) -> None:
        self.revision = 0
