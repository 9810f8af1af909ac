"""Each stay of an asset in a zone, as it is stored."""

from collections import deque
from collections.abc import Collection, Mapping
from typing import NamedTuple

import sqlalchemy as sql

from twin.store.database import Database
from twin.store.schema import visits
from twin.store.whole import Row
from twin.units import DAY_S
from twin.watch.membership import Stay

VISIT_DAYS, MOST_VISITS = 30, 500_000
"""Of those that have ended."""
MOST_UNSAVED = 20_000
"""Of those that begin and end while the site cannot be written. Past this the oldest are lost."""


class Dwell(NamedTuple):
    """Of the visits that ended in a period."""

    visits: int = 0
    mean_s: float | None = None
    longest_s: float | None = None


class Visits:
    """For one thread. What is noted waits in memory until `save` succeeds."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._row_of: dict[Stay, int] = {}
        self._entered_s: dict[Stay, float] = {}
        self._left_s: dict[int, float] = {}
        """By row."""
        self._whole = deque[Row](maxlen=MOST_UNSAVED)

    def under_way(self) -> dict[Stay, float]:
        """When each began."""
        rows = self._database.read(sql.select(visits).where(visits.c.left_s.is_(None)))
        self._row_of = {Stay(row.asset_id, row.zone_id): row.id for row in rows}
        return {Stay(row.asset_id, row.zone_id): row.entered_s for row in rows}

    def note(self, begun: Collection[Stay], now_s: float, ended_s: Mapping[Stay, float]) -> None:
        for stay, left_s in ended_s.items():
            if stay in self._row_of:
                self._left_s[self._row_of.pop(stay)] = left_s
            else:
                self._whole.append(
                    stay._asdict() | {"entered_s": self._entered_s.pop(stay), "left_s": left_s}
                )
        self._entered_s |= dict.fromkeys(begun, now_s)

    def save(self) -> None:
        if not (self._entered_s or self._left_s or self._whole):
            return
        with self._database.write() as connection:
            if ends := [{"row": row, "left_s": left_s} for row, left_s in self._left_s.items()]:
                connection.execute(visits.update().where(visits.c.id == sql.bindparam("row")), ends)
            if self._whole:
                connection.execute(visits.insert(), list(self._whole))
            new = [stay._asdict() | {"entered_s": entered_s} for stay, entered_s in self._entered_s.items()]
            insert = visits.insert().returning(visits.c.id, visits.c.asset_id, visits.c.zone_id)
            added = connection.execute(insert, new).all() if new else ()
        self._row_of.update((Stay(asset_id, zone_id), row) for row, asset_id, zone_id in added)
        for unsaved in (self._entered_s, self._left_s, self._whole):
            unsaved.clear()

    def dwell(self, since_s: float) -> dict[int, Dwell]:
        """By zone."""
        stayed_s = visits.c.left_s - visits.c.entered_s
        zone = visits.c.zone_id + sql.literal_column("0")  # or SQLite goes by this index, which is far slower
        query = sql.select(zone, sql.func.count(), sql.func.avg(stayed_s), sql.func.max(stayed_s))
        rows = self._database.read(query.where(visits.c.left_s >= since_s).group_by(zone))
        return {zone_id: Dwell(*figures) for zone_id, *figures in rows}

    def prune(self, now_s: float) -> None:
        newest = sql.select(sql.func.max(visits.c.id)).scalar_subquery()
        with self._database.write() as connection:
            connection.execute(visits.delete().where(visits.c.left_s < now_s - VISIT_DAYS * DAY_S))
            connection.execute(
                visits.delete().where(visits.c.id <= newest - MOST_VISITS, visits.c.left_s.is_not(None))
            )

    def erase(self, asset_id: str) -> None:
        self.save()
        with self._database.write() as connection:
            connection.execute(visits.delete().where(visits.c.asset_id == asset_id))
        self._row_of = {stay: row for stay, row in self._row_of.items() if stay.asset_id != asset_id}
