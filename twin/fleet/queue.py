"""The missions and their states. A change of state is on disk before anyone sees it."""

from collections import deque
from collections.abc import Sequence
from operator import attrgetter

import sqlalchemy as sql

from twin.errors import Busy
from twin.fleet.missions import ENDED, UNFINISHED, Mission, MissionState
from twin.store import schema
from twin.store.database import Database
from twin.store.records import Records

MAX_UNFINISHED = 1_000
ENDED_SHOWN = 5
MOST_KEPT, KEPT_AT_LEAST_S = 10_000, 3600.0
"""One that has just ended may still be asked for, however long ago it was sent."""
DONE_AND_DROPPED = "missions_done_and_dropped"


class MissionQueue:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._records = Records(database, schema.missions, Mission)
        self._unfinished: dict[int, Mission] = {}
        self._in_turn: tuple[Mission, ...] | None = None
        self.ended = deque(self._records.latest(ENDED, ENDED_SHOWN), ENDED_SHOWN)
        self.done = self._records.count(MissionState.DONE) + (database.setting(DONE_AND_DROPPED) or 0)
        self.revision = 0
        paused = {"state": MissionState.PAUSED, "reason": "The twin was restarted"}
        self.save_all([mission.changed(**paused) for mission in self._records.latest(UNFINISHED)])

    def in_turn(self) -> tuple[Mission, ...]:
        """The unfinished missions, in the order in which they are served."""
        if self._in_turn is None:
            self._in_turn = tuple(sorted(self._unfinished.values(), key=attrgetter("turn")))
        return self._in_turn

    def get(self, mission_id: int) -> Mission:
        return self._unfinished.get(mission_id) or self._records.get(mission_id)

    def add(self, mission: Mission) -> Mission:
        if len(self._unfinished) >= MAX_UNFINISHED:
            raise Busy(f"{MAX_UNFINISHED:,} missions are waiting already. Cancel some, or wait.")
        with self._database.write():
            mission = self._records.add(mission)
            if mission.id > MOST_KEPT:
                self._drop_ended(mission.id - MOST_KEPT, mission.created_s - KEPT_AT_LEAST_S)
        return self._show(mission)

    def save(self, mission: Mission) -> Mission:
        self.save_all([mission])
        return mission

    def save_all(self, missions: Sequence[Mission]) -> None:
        with self._database.write():
            for mission in missions:
                self._records.save(mission)
        for mission in missions:
            self._show(mission)
            if mission.state in ENDED:
                self.ended.appendleft(self._unfinished.pop(mission.id))
                self.done += mission.state == MissionState.DONE

    def explain(self, mission: Mission, reason: str, robot: str | None) -> None:
        """What a mission waits for changes often, and is not worth a write."""
        if reason != mission.reason or robot != mission.robot:
            self._show(mission.changed(reason=reason, robot=robot))

    def _drop_ended(self, up_to_id: int, before_s: float) -> None:
        columns = schema.missions.c
        ended_s = sql.func.coalesce(columns.record["ended_s"].as_float(), 0)
        old = schema.missions.delete().where(columns.id <= up_to_id, ended_s < before_s)
        with self._database.write() as connection:
            states = connection.scalars(old.where(columns.state.in_(ENDED)).returning(columns.state)).all()
            if done := states.count(MissionState.DONE):
                earlier = self._database.setting(DONE_AND_DROPPED) or 0
                self._database.set_setting(DONE_AND_DROPPED, earlier + done)

    def _show(self, mission: Mission) -> Mission:
        self._unfinished[mission.id] = mission
        self._in_turn = None
        self.revision += 1
        return mission
