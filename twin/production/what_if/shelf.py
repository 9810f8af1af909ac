"""The site's what-ifs."""

from twin.jobs import Jobs
from twin.loop import Clock
from twin.production.situation import Situations
from twin.store.database import Database


class WhatIfs:
    def __init__(self, database: Database, jobs: Jobs, situations: Situations, clock: Clock) -> None:
        self.revision = 0
