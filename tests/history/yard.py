"""A twin whose clock is wound by hand, and whose history is recorded after each report."""

import polars as pl

from twin.history import views
from twin.history.rows import FINEST_S
from twin.history.selection import Query
from twin.messages import PositionMessage
from twin.twin import Twin

START_S = 1_800_000_000.0


class Yard:
    def __init__(self, database, now_s=START_S):
        self.now_s = now_s
        self.twin = Twin(database, lambda: self.now_s)
        self.history = self.twin.history
        self.history.step()

    def report(self, places, after_s=1.0, **more):
        """`places` has each id's x and y."""
        self.now_s += after_s
        self.twin.receive_positions(
            [PositionMessage(id=id, x=x, y=y, **more) for id, (x, y) in places.items()]
        )
        self.history.step()

    def select(self, **query):
        return self.history.select(Query(**query))

    def rows(self, step_s=FINEST_S, **query):
        return pl.concat(views.positions(self.history, self.select(**query), step_s))

    def story(self):
        """Each row's second, x and the seconds since the one before."""
        rows = self.rows().select("time_ms", "x_cm", "spent_ms").iter_rows()
        return [(ms / 1000 - START_S, cm / 100, spent_ms / 1000) for ms, cm, spent_ms in rows]
