import pytest
import sqlalchemy as sql

from twin.errors import Busy
from twin.fleet import queue
from twin.fleet.missions import Mission
from twin.store import schema


def test_old_missions_go_once_they_have_ended_and_those_done_still_count(database, monkeypatch):
    monkeypatch.setattr(queue, "MOST_KEPT", 2)
    missions = queue.MissionQueue(database)
    for day, state in enumerate(("paused", "done", "failed", "done", "done", "done")):
        sent = missions.add(Mission(stops=(), floor=0, robot=None, created_s=day * 86_400))
        missions.save(sent.changed(state=queue.MissionState(state), ended_s=sent.created_s))
    assert sorted(row.id for row in database.read(sql.select(schema.missions))) == [1, 5, 6]
    assert missions.done == queue.MissionQueue(database).done == 4


def test_a_full_queue_is_busy(database, monkeypatch):
    monkeypatch.setattr(queue, "MAX_UNFINISHED", 1)
    missions, mission = queue.MissionQueue(database), Mission(stops=(), floor=0, robot=None, created_s=0)
    missions.add(mission)
    with pytest.raises(Busy, match="waiting already"):
        missions.add(mission)
