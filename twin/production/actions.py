"""Suggested actions."""

from twin.jobs import Jobs
from twin.loop import Clock
from twin.production.forecasts.shelf import Forecasts
from twin.production.schedules.shelf import Schedules
from twin.production.situation import Situations
from twin.production.tables.shelf import ShopTables
from twin.production.what_if.shelf import WhatIfs
from twin.store.database import Database


class Actions:
    def __init__(
        self,
        database: Database,
        jobs: Jobs,
        situations: Situations,
        tables: ShopTables,
        schedules: Schedules,
        forecasts: Forecasts,
        what_ifs: WhatIfs,
        clock: Clock,
    ) -> None:
        self.revision = 0
