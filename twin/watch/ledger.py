"""Alarms as they are stored, and those that wait for that while the site cannot be written."""

from collections.abc import Sequence

import sqlalchemy as sql

from twin.store import schema
from twin.store.database import Database
from twin.store.records import Records
from twin.watch.alarm import OPEN, Alarm, State

MOST_UNSAVED = 2_000
"""Past this, those that have cleared meanwhile are lost. The open ones always wait."""
LAST_ID = "last alarm"

_TABLE = schema.alarms


class Ledger:
    """One thread at a time may change it."""

    def __init__(self, database: Database) -> None:
        self._database, self._records = database, Records(database, _TABLE, Alarm)
        [[newest_id]] = database.read(sql.select(sql.func.max(_TABLE.c.id)))
        self._last_id: int = max(newest_id or 0, database.setting(LAST_ID) or 0)
        self._unsaved: dict[int, Alarm] = {}

    def open(self) -> list[Alarm]:
        return self._records.latest(OPEN)

    def cleared(self, limit: int) -> list[Alarm]:
        return self._records.latest([State.CLEARED], limit)

    def get(self, alarm_id: int) -> Alarm:
        return self._unsaved.get(alarm_id) or self._records.get(alarm_id)

    def calls_s(self, after_s: float) -> list[float]:
        """When each alarm last called for a person, in order."""
        since_s = _TABLE.c.record["since_s"].as_float()
        return sorted(each for (each,) in self._database.read(sql.select(since_s).where(since_s > after_s)))

    def next_id(self) -> int:
        """It is not the database's to give, as an alarm needs one even while that is lost."""
        self._last_id += 1
        return self._last_id

    def save(self, alarms: Sequence[Alarm]) -> None:
        """With all that wait."""
        if due := self._unsaved | {alarm.id: alarm for alarm in alarms}:
            rows = [
                {"id": each.id, "state": each.state.value, "record": each.model_dump(mode="json")}
                for each in due.values()
            ]
            with self._database.write():
                self._database.upsert(_TABLE, rows)
                self._database.set_setting(LAST_ID, self._last_id)
            self._unsaved = {}

    def hold(self, alarms: Sequence[Alarm]) -> None:
        """Until the next `save` that succeeds."""
        self._unsaved |= {alarm.id: alarm for alarm in alarms}
        cleared = [each.id for each in self._unsaved.values() if each.state == State.CLEARED]
        for alarm_id in cleared[:-MOST_UNSAVED]:
            del self._unsaved[alarm_id]

    def erase(self, asset_id: str) -> None:
        with self._database.write() as connection:
            connection.execute(_TABLE.delete().where(_TABLE.c.record["asset"].as_string() == asset_id))
        self._unsaved = {key: alarm for key, alarm in self._unsaved.items() if alarm.asset != asset_id}

    def prune(self, before_s: float, most: int) -> None:
        is_cleared = _TABLE.c.state == State.CLEARED.value
        kept = sql.select(_TABLE.c.id).where(is_cleared).order_by(_TABLE.c.id.desc()).limit(most)
        is_old = _TABLE.c.record["returned_s"].as_float() < before_s
        with self._database.write() as connection:
            connection.execute(_TABLE.delete().where(is_cleared, is_old | _TABLE.c.id.not_in(kept)))
