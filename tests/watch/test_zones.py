import numpy as np
import pytest
import sqlalchemy as sql

from tests.watch.control_room import INSIDE, OUTSIDE
from twin.errors import InputError
from twin.store import schema
from twin.tracking.tags import TagChange
from twin.watch import visits


def test_visits_are_counted_and_outlast_a_restart(room):
    store = room.add_zone()
    room.keep(["Ann", "Bob"], INSIDE, 10)
    room.keep("Ann", OUTSIDE, 10)
    room.restart(after_s=9)
    room.run(1)
    assert room.inside(store) == ["Bob"]
    room.keep("Bob", OUTSIDE)
    [(_, inside, _, dwell)] = room.zones.occupancy(3600)
    assert (inside, dwell) == (0, (2, 20, 30))
    assert room.zones.occupancy(5)[0].dwell.visits == 1


def test_a_still_tag_on_the_edge_does_not_hop_but_its_true_exit_is_seen(room):
    store, rng, states = room.add_zone(), np.random.default_rng(0), []
    room.keep("Ann", INSIDE, radius_m=2)
    for x in rng.normal(4, 0.45, 200):
        room.keep("Ann", (x, 2), radius_m=2)
        states += room.inside(store)
    assert len(states) == 200
    room.keep("Ann", (6, 2), 2, radius_m=2)
    assert room.inside(store) == []


def test_a_repeated_fix_adds_no_confidence_but_what_stays_just_inside_is_counted(room):
    store = room.add_zone()
    room.keep("Box", OUTSIDE, radius_m=2, time=room.now_s)
    room.keep("Box", (3.5, 2), 90, radius_m=2, time=room.now_s)
    assert room.inside(store) == []
    room.keep("Box", (3.5, 2), 60, radius_m=2)
    assert room.inside(store) == ["Box"]


def test_a_new_zone_counts_who_was_there_on_its_floor_and_a_silent_person_leaves(room):
    room.keep("Ann", INSIDE)
    room.keep("Box", INSIDE, kind="tag")
    room.keep("Upstairs", INSIDE, floor=1)
    store = room.add_zone()
    room.run(1)
    assert sorted(room.inside(store)) == ["Ann", "Box"]
    room.run(400, step_s=100)
    assert room.inside(store) == ["Box"]
    room.run(86_400, step_s=86_400)
    assert room.inside(store) == []


def test_rules_hold_for_their_kind_or_group(room):
    store = room.add_zone()
    room.twin.tags.change(["Bob"], TagChange(group="Visitors"))
    room.add_rule("forbidden", zone_id=store, group="Visitors")
    room.add_rule("too-many", zone_id=store, asset_kind="person", limit=2)
    room.add_rule("too-long", zone_id=store, asset_kind="tag", limit=60)
    room.keep("Box", INSIDE, kind="tag")
    room.keep(["Ann", "Bob"], INSIDE, 20)
    assert room.listed() == [("Bob", "unacknowledged")]
    room.keep("Cy", INSIDE, 45)
    assert [(alarm.source, alarm.words) for alarm in room.alarms.active()] == [
        ("Bob", "Not allowed in Store"),
        ("Store", "More than 2 in Store"),
        ("Box", "Longer than 1 min in Store"),
    ]
    room.twin.places.remove_zone(store)
    room.run(40, step_s=5)
    assert {state for _, state in room.listed()} == {"returned"}
    for rule_id in room.zones.rules:
        room.zones.remove_rule(rule_id)
    assert room.listed() == []


def test_a_person_near_a_robot_on_the_same_floor(room):
    room.add_rule("near-robot", limit=1.5)
    room.place("Cart", (1, 1), "robot")
    room.place("Box", (1, 2), "tag")
    room.place("Upstairs", (1, 2), floor=1)
    room.place("Bob", (1, 3))
    room.keep("Ann", (1, 2), 4)
    assert room.listed() == [("Ann", "unacknowledged")]
    room.restart(after_s=60)
    room.keep("Ann", (1, 2), 20)
    assert room.listed() == [("Ann", "unacknowledged")]


def test_the_twins_own_absence_neither_raises_nor_clears_silence(room):
    room.add_rule("silent", limit=60)
    room.keep("Flat", INSIDE)
    room.run(70, lambda: room.place("Well", INSIDE), step_s=10)
    room.restart(after_s=3600)
    room.run(50, step_s=10)
    assert room.listed() == [("Flat", "unacknowledged")]
    room.keep(["Flat", "Well"], INSIDE, 12)
    assert room.listed() == [("Flat", "returned")]


def test_five_thousand_silent_tags_are_one_alarm_and_the_one_that_stays_silent_gets_its_own(room):
    tags = [f"Tag {number}" for number in range(5000)]
    room.add_rule("silent", limit=60)
    room.keep(tags, INSIDE, kind="tag")
    room.run(80, step_s=20)
    room.restart()
    room.run(80, step_s=20)
    assert room.listed() == [("Flood of 5,000", "unacknowledged")]
    room.keep(tags[1:], INSIDE, kind="tag")
    room.run(30, step_s=10)
    assert room.listed() == [("Tag 0", "unacknowledged"), ("Flood of 5,000", "returned")]


def test_hiding_names_covers_old_alarms_and_erasing_leaves_nothing(room):
    store = room.add_zone()
    room.add_rule("forbidden", zone_id=store)
    room.keep("Ann", INSIDE)
    room.alarms.acknowledge_all()
    room.keep("Ann", OUTSIDE, 12)
    room.keep("Ann", INSIDE)
    room.twin.tags.hide_names(True)
    shown = [*room.alarms.active(), *room.alarms.history(), *room.zones.occupants(store)]
    assert len(shown) == 3 and "Ann" not in repr(shown)
    room.twin.erase("Ann")
    room.run(20, step_s=5)
    assert [room.database.read(sql.select(table)) for table in (schema.alarms, schema.visits)] == [[], []]
    assert (room.listed(), room.inside(store)) == ([], [])


def test_visits_are_bounded_but_those_under_way_stay(room, monkeypatch):
    monkeypatch.setattr(visits, "MOST_VISITS", 2)
    room.add_zone()
    room.keep("Box", INSIDE, kind="tag")
    for at in (INSIDE, OUTSIDE) * 5:
        room.keep("Ann", at)
    room.run(60, step_s=60)
    assert [row.asset_id for row in room.database.read(sql.select(schema.visits))] == ["Box", "Ann", "Ann"]


def test_a_rule_that_could_not_work_is_refused(room):
    store = room.add_zone()
    room.add_rule("silent", limit=60)
    for kind, fields, cause in (
        ("forbidden", {}, "needs a zone"),
        ("forbidden", {"zone_id": 99}, "no zone 99"),
        ("too-long", {"zone_id": store}, "needs a limit"),
        ("too-many", {"zone_id": store, "limit": 1.5}, "whole number"),
        ("near-robot", {"limit": 1, "asset_kind": "robot"}, "for people"),
        ("silent", {"limit": 60}, "already"),
    ):
        with pytest.raises(InputError, match=cause):
            room.add_rule(kind, **fields)


def test_a_clock_that_leaps_ahead_makes_no_tag_silent(room):
    room.add_rule("silent", limit=60)
    room.keep("Box", INSIDE, kind="tag")
    room.run(3600, step_s=3600)
    assert room.listed() == []
    room.run(80, step_s=40)
    assert room.listed() == [("Box", "unacknowledged")]
