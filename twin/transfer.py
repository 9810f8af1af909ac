"""A whole site as one file."""

from twin.jobs import Jobs
from twin.store.database import Database


class Transfer:
    def __init__(self, database: Database, jobs: Jobs) -> None:
        self.revision = 0
