import pytest

from tests.outage import outage
from tests.watch.control_room import INSIDE, OUTSIDE
from twin.access.acting import Actor, Role, acting
from twin.errors import Forbidden, InputError, NotFound, Unavailable
from twin.watch import alarms as alarms_module
from twin.watch.alarm import Priority, Report, Watch

HOT = Watch("hot", "Too hot", Priority.MEDIUM, 5, 10, "/production", "ovens")


def report(room, seconds, found=(), unsure=(), watch=HOT):
    """The same at both ends of so many seconds."""
    for elapsed_s in (0, seconds):
        room.now_s += elapsed_s
        room.alarms.update([Report(watch, dict.fromkeys(found, "Hot"), unsure)])


def test_delays_keep_blips_from_raising_or_clearing(room):
    for _ in range(3):
        report(room, 4, ["Oven"])
        report(room, 1)
    assert room.listed() == []
    report(room, 5, ["Oven"])
    report(room, 9)
    assert room.listed() == [("Oven", "unacknowledged")]
    report(room, 1)
    assert room.listed() == [("Oven", "returned")]


def test_recurrences_share_one_alarm_until_it_is_acknowledged_and_normal(room):
    for _ in range(3):
        report(room, 10)
        report(room, 5, ["Oven"])
    [alarm] = room.alarms.active()
    assert (alarm.times, room.alarms.rate()) == (3, 3)
    with acting(Actor("Night shift", Role.OPERATOR)):
        room.alarms.acknowledge(alarm.id)
    assert room.listed() == [("Oven", "acknowledged")]
    report(room, 600)
    [cleared] = room.alarms.history()
    assert (room.listed(), room.alarms.rate(), cleared.acknowledged_by) == ([], 0, "Night shift")
    with pytest.raises(InputError, match="cleared meanwhile"):
        room.alarms.shelve(alarm.id, 60)
    with pytest.raises(NotFound):
        room.alarms.acknowledge(99)


def test_the_most_urgent_comes_first_and_all_can_be_acknowledged(room):
    report(room, 5, ["Kiln"], watch=HOT._replace(key="fire", priority=Priority.HIGH))
    report(room, 5, ["Oven", "Dryer"])
    report(room, 10, ["Oven"])
    assert [source for source, _ in room.listed()] == ["Kiln", "Oven", "Dryer"]
    with acting(Actor("Wall", Role.VIEWER)), pytest.raises(Forbidden):
        room.alarms.acknowledge_all()
    assert room.alarms.acknowledge_all() == 3
    assert room.listed() == [("Kiln", "acknowledged"), ("Oven", "acknowledged")]


def test_a_shelved_alarm_is_quiet_however_it_recurs_and_returns_only_if_it_stands(room):
    report(room, 5, ["Oven", "Dryer"])
    room.alarms.acknowledge_all()
    for alarm in room.alarms.active():
        room.alarms.shelve(alarm.id, 900)
    report(room, 10)
    room.restart()
    report(room, 700, ["Oven"])
    assert (room.listed(), len(room.alarms.shelved()), room.alarms.rate()) == ([], 2, 0)
    report(room, 200, ["Oven"])
    assert (room.listed(), room.alarms.shelved()) == ([("Oven", "unacknowledged")], [])


def test_a_restart_keeps_every_alarm_while_nothing_is_known(room):
    report(room, 5, ["Oven"])
    before = room.alarms.active()
    room.restart()
    assert room.alarms.rate() == 1
    report(room, 3600, unsure=["Oven"])
    report(room, 5, ["Oven"])
    assert room.alarms.active() == before


def test_what_happens_while_nothing_can_be_stored_shows_at_once_and_is_stored_afterwards(room):
    store = room.add_zone()
    room.add_rule("forbidden", zone_id=store)
    room.keep("Ann", OUTSIDE)
    with outage(room.database):
        room.keep("Ann", INSIDE, 3)
        room.keep("Ann", OUTSIDE, 15)
        assert room.listed() == [("The site", "unacknowledged"), ("Ann", "returned")]
        with pytest.raises(Unavailable):
            room.alarms.acknowledge_all()
    room.run(40)
    room.restart()
    assert sorted(room.listed()) == [("Ann", "returned"), ("The site", "returned")]
    assert room.zones.occupancy()[0].dwell == (1, 3, 3)


def test_a_clock_that_is_set_back_delays_no_alarm(room):
    report(room, 0, ["Oven"])
    room.now_s -= 3600
    report(room, 5, ["Oven"])
    assert room.listed() == [("Oven", "unacknowledged")]


def test_a_slow_flood_gets_ten_rows_and_one_for_the_rest_which_calls_again_when_it_doubles(room):
    ovens = [f"Oven {number}" for number in range(100)]
    for count in range(1, 31):
        report(room, 5, ovens[:count])
    assert len(room.listed()) == 11 and ("Flood of 20", "unacknowledged") in room.listed()
    room.alarms.acknowledge_all()
    report(room, 5, ovens[:40])
    assert ("Flood of 30", "acknowledged") in room.listed()
    report(room, 5, ovens)
    assert room.listed()[0] == ("Flood of 90", "unacknowledged")


def test_history_is_bounded_in_count_and_age_and_keeps_what_stands(room, monkeypatch):
    monkeypatch.setattr(alarms_module, "MOST_IN_HISTORY", 3)
    report(room, 5, ["Kiln", *"abcde"])
    report(room, 10, ["Kiln"])
    report(room, 86_400, ["Kiln"])
    assert len(room.alarms.history()) == 3
    report(room, 90 * 86_400, ["Kiln"])
    assert len(room.alarms.history()) == 3  # the clock may be wrong
    report(room, 86_400, ["Kiln"])
    assert (room.alarms.history(), room.listed()) == ([], [("Kiln", "unacknowledged")])
