import math

import pytest

from tests.bench import Bench
from twin.errors import InputError
from twin.fleet.state import Activity
from twin.messages import MissionRequest, RobotReport
from twin.plan.places import Station


def status(bench, name="r1"):
    return bench.twin.snapshot.fleet.robots[name]


def test_a_mission_calls_at_its_stops_in_order_and_waits_at_each(database):
    bench = Bench(database)
    bench.twin.places.add_station(Station(name="Lathe", position=(3, 3), wait_s=4))
    stops = ["lathe", {"at": (1, 5), "wait_s": 2}, (1, 3)]
    promised_s = bench.twin.preview_trip(MissionRequest(stops=stops)).duration_s
    mission, sent_s = bench.send(stops=stops), bench.now_s
    bench.run(5)
    assert bench.state(mission) == ("driving", "At Lathe")
    bench.run(20)
    assert bench.visited.index((3, 3)) < bench.visited.index((1, 5)) < bench.visited.index((1, 3))
    assert status(bench).seconds[Activity.AT_A_STOP] == pytest.approx(6, abs=0.3)
    assert bench.twin.mission(mission).ended_s - sent_s == pytest.approx(promised_s, abs=4)


@pytest.mark.parametrize(
    ("asked", "reason"),
    [
        ({}, "needs a goal"),
        ({"start": (2, 2)}, "needs a goal"),
        ({"goal": "Mill"}, "“Mill” is neither a station nor a point"),
        ({"stops": [(2, 2), (5.1, 2), (3, 3)]}, "wall"),
        ({"goal": (2, 2), "rounds": "endless"}, "two different stops"),
        ({"stops": [(2, 2), (2, 2)], "rounds": 2}, "two different stops"),
    ],
)
def test_a_mission_that_makes_no_sense_is_refused(database, asked, reason):
    with pytest.raises(InputError, match=reason):
        Bench(database).send(**asked)


def test_urgent_missions_go_first_and_a_priority_can_be_changed(database):
    bench = Bench(database)
    bench.send((2, 1))
    bench.run(0.2)
    low, normal = bench.send((3, 1), priority="low"), bench.send((3, 2))
    high, raised = bench.send((3, 3), priority="high"), bench.send((2, 3), priority="low")
    bench.twin.prioritise_mission(raised, "high")
    bench.run(25)
    ended_s = [bench.twin.mission(each).ended_s for each in (high, raised, normal, low)]
    assert ended_s == sorted(ended_s)


def test_a_mission_repeats_and_lets_others_in_between_rounds(database):
    bench = Bench(database)
    shuttle = bench.send((3, 1), start=(2, 1), rounds=3)
    bench.run(1)
    other = bench.send((2, 2))
    bench.run(35)
    shuttle = bench.twin.mission(shuttle)
    assert (shuttle.state, shuttle.rounds_done) == ("done", 3)
    assert bench.twin.mission(other).ended_s < shuttle.ended_s
    endless = bench.send((3, 1), start=(2, 1), rounds="endless")
    bench.run(35)
    assert bench.twin.cancel_mission(endless).rounds_done > 3


def test_a_busy_robot_nearby_beats_an_idle_one_far_away(database):
    bench = Bench(database, [("near", (8, 1)), ("far", (1, 1))])
    bench.send((9, 1), robot="near")
    bench.run(0.2)
    mission = bench.send((9, 2))
    bench.run(0.2)
    assert bench.state(mission) == ("queued", "near is busy, and will still finish it soonest")
    bench.run(6)
    assert (bench.twin.mission(mission).robot, bench.state(mission)[0]) == ("near", "done")


def test_a_mission_leaves_a_robot_that_keeps_it_waiting(database):
    bench = Bench(database, [("stuck", (8, 1)), ("far", (1, 1))])
    stuck = bench.robots.pop(0)
    bench.send((9, 1), robot="stuck")
    bench.run(0.2)

    def report():
        stuck.step(0, bench.twin.snapshot.fleet.orders.get("stuck"))
        bench.twin.receive_robot(stuck.report().model_copy(update={"waiting": "A pallet is in the way"}))

    mission = bench.send((7, 3))
    assert bench.twin.mission(mission).robot == "stuck"
    bench.run(30, report)
    assert (bench.twin.mission(mission).robot, bench.state(mission)[0]) == ("far", "done")


def test_a_robot_that_takes_no_orders_does_not_fail_the_whole_queue(database):
    bench = Bench(database, [("r1", (1, 1))])

    def report():
        bench.twin.receive_robot(RobotReport(id="deaf", x=9, y=1))

    report()
    missions = [bench.send((8, y)) for y in (3, 4, 5, 3, 4, 5)]
    bench.run(60, report)
    assert sorted(bench.state(each)[0] for each in missions) == ["done"] * 5 + ["failed"]


def test_a_refused_order_fails_its_mission_with_the_robots_reason(database):
    bench = Bench(database)
    mission = bench.send((3, 1))
    bench.run(0.1)
    order = bench.twin.snapshot.fleet.orders["r1"]
    bench.twin.receive_robot(RobotReport(id="r1", x=1, y=1, order_id=order.id, refusal="the fork is up"))
    bench.twin.step()
    assert bench.state(mission) == ("failed", "r1 gave up the order: the fork is up")
    assert not bench.twin.snapshot.fleet.orders


def test_a_robot_that_comes_back_takes_no_order_until_a_person_has_decided(database):
    bench = Bench(database)
    first, second = bench.send((9, 1)), bench.send((1, 3))
    bench.run(2)
    bench.twin.lose_robot("r1", "The broker was lost")
    left_at = bench.robots[0].position
    bench.run(40)
    assert bench.robots[0].position == left_at
    assert bench.state(first) == ("paused", "The broker was lost")
    assert bench.state(second) == ("queued", f"r1 waits until mission #{first} is resumed or cancelled")
    bench.twin.resume_missions()
    bench.run(35)
    assert bench.state(first) == bench.state(second) == ("done", "")


def test_an_offline_robot_keeps_its_place_until_it_is_forgotten(database):
    bench = Bench(database, [("r1", (1, 1)), ("r2", (3, 3))])
    with pytest.raises(InputError, match="connected"):
        bench.twin.forget_robot("r2")
    bench.robots.pop()
    bench.run(6)
    mission = bench.send((3, 3))
    bench.run(10)
    assert bench.state(mission) == ("driving", "Waiting for r2, which is offline")
    assert min(math.dist(at, (3, 3)) for at in bench.visited[2:]) >= 0.6
    bench.twin.forget_robot("r2")
    bench.run(10)
    assert bench.state(mission) == ("done", "")


def test_the_logbook_adds_up(database):
    bench = Bench(database)
    mission = bench.send((4, 1))
    bench.run(1)
    bench.twin.hold_robots(True)
    bench.run(2)
    bench.twin.hold_robots(False)
    bench.run(7)
    robot = status(bench)
    assert [span[1:] for span in robot.timeline] == [
        ("idle", None),
        ("driving", mission),
        ("waiting", mission),
        ("driving", mission),
        ("idle", None),
    ]
    assert robot.distance_m == pytest.approx(3)
    assert robot.seconds[Activity.WAITING] == pytest.approx(2, abs=0.11)
    assert bench.twin.snapshot.fleet.robot_use == pytest.approx(0.3, abs=0.02)
