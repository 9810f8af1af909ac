"""The traffic's figures over time, kept in the site."""

import math
from typing import NamedTuple

import sqlalchemy as sql

from twin.loop import Clock
from twin.store import schema
from twin.store.ageing import Ageing
from twin.store.database import Database
from twin.traffic.state import Figures, Traffic
from twin.units import WEEK_S

EVERY_S = 10.0
KEPT_S = WEEK_S


class StoredFigures(NamedTuple):
    time_s: float
    """Epoch seconds."""
    figures: Figures
    source: str
    """The scenario's name, an attached SUMO's address, or "outside"."""
    road_time_s: float
    """The simulation's clock."""


class History:
    def __init__(self, database: Database, clock: Clock) -> None:
        self._database, self._clock, self._ageing = database, clock, Ageing(database, clock)
        self._written_s = -math.inf
        self._last_moment: tuple[str | None, float] | None = None

    def note(self, traffic: Traffic, source: str | None) -> None:
        """Writes a row if one is due and the traffic has moved on, so a pause or a fault adds none."""
        moment, now_s, oldest_s = (source, traffic.time_s), self._clock(), self._ageing.now_s() - KEPT_S
        moved = traffic.status == "outside" or (traffic.status == "running" and moment != self._last_moment)
        if not moved or 0 <= now_s - self._written_s < EVERY_S:
            return
        table, figures, source = schema.traffic_figures, traffic.figures._asdict(), source or "outside"
        row = {"time_s": now_s, "source": source, "road_time_s": traffic.time_s, "figures": figures}
        with self._database.write() as connection:
            self._database.upsert(table, [row])
            connection.execute(table.delete().where(table.c.time_s < oldest_s))
        self._written_s, self._last_moment = now_s, moment

    def between(self, since_s: float, until_s: float) -> list[StoredFigures]:
        """Oldest first."""
        time_s = schema.traffic_figures.c.time_s
        query = sql.select(schema.traffic_figures).where(time_s.between(since_s, until_s)).order_by(time_s)
        return [
            StoredFigures(row.time_s, Figures(**row.figures), row.source, row.road_time_s)
            for row in self._database.read(query)
        ]
