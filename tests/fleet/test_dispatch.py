import math

import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.bench import Bench, add_room, room
from twin.errors import InputError, NotFound
from twin.messages import MissionRequest, PathMessage, PositionMessage, RobotReport
from twin.store.database import Database


def test_a_robot_drives_round_the_wall_and_arrives_when_promised(database):
    bench = Bench(database)
    promised_s = bench.twin.preview_trip(MissionRequest(goal=(9, 1))).duration_s
    mission, sent_s = bench.send((9, 1)), bench.now_s
    bench.run(20)
    assert bench.state(mission) == ("done", "")
    assert bench.robots[0].position == (9, 1)
    assert shapely.distance(shapely.points(bench.visited), room().obstacles).min() >= 0.3 - 1e-6
    assert bench.twin.mission(mission).ended_s - sent_s == pytest.approx(promised_s, abs=1.5)


def test_a_robot_goes_to_the_start_first(database):
    bench = Bench(database)
    mission = bench.send((3, 1), start=(1, 5))
    bench.run(15)
    assert (1, 5) in bench.visited
    assert bench.robots[0].position == (3, 1)
    assert bench.state(mission) == ("done", "")


def test_a_preview_and_a_path_from_elsewhere_move_nothing(database):
    bench = Bench(database)
    bench.twin.preview_trip(MissionRequest(goal=(9, 1)))
    bench.twin.receive_path(PathMessage(robot="r1", points=[(1, 1), (3, 3)]))
    bench.run(3)
    assert set(bench.visited) == {(1, 1)}
    assert bench.twin.snapshot.paths[0].points == ((1, 1), (3, 3))


@pytest.mark.parametrize(
    ("asked", "reason"),
    [
        ({"goal": (5.1, 2)}, "wall"),
        ({"goal": (30, 2)}, "outside"),
        ({"goal": (2, 2), "start": (-3, 2)}, "start"),
        ({"goal": (2, 2), "robot": "r9"}, "No robot called “r9”"),
        ({"goal": (2, 2), "floor": 3}, "another floor"),
    ],
)
def test_an_impossible_mission_is_refused_with_its_reason(database, asked, reason):
    bench = Bench(database)
    with pytest.raises(InputError, match=reason):
        bench.send(**asked)
    assert bench.twin.snapshot.fleet.missions == ()


def test_missions_queue_in_order_and_say_why_they_wait(database):
    bench = Bench(database)
    first, second = bench.send((4, 1)), bench.send((1, 3))
    bench.run(1)
    assert bench.state(second) == ("queued", "r1 is busy")
    bench.run(15)
    assert bench.twin.mission(first).ended_s < bench.twin.mission(second).ended_s
    assert bench.twin.snapshot.fleet.missions_done == 2


def test_the_robot_that_would_arrive_first_is_sent(database):
    bench = Bench(database, robots=[("behind the wall", (5.5, 1)), ("same side", (1, 1))])
    assert bench.twin.mission(bench.send((4.5, 1))).robot == "same side"


def test_cancelling_stops_the_robot_and_frees_it(database):
    bench = Bench(database)
    driving, queued = bench.send((9, 1)), bench.send((1, 3))
    bench.run(2)
    assert [bench.twin.cancel_mission(each).state for each in (queued, driving)] == ["cancelled"] * 2
    stopped_at = bench.robots[0].position
    bench.run(2)
    assert bench.robots[0].position == stopped_at != (1, 1)
    again = bench.send((1, 1))
    bench.run(10)
    assert bench.twin.cancel_mission(again).state == "done"
    with pytest.raises(NotFound):
        bench.twin.cancel_mission(10**30)


def test_a_hold_stops_robots_at_once_and_outlasts_a_restart(database):
    bench = Bench(database)
    mission = bench.send((9, 1))
    bench.run(2)
    bench.twin.hold_robots(True)
    held_at = bench.robots[0].position
    bench.run(30)
    assert bench.robots[0].position == held_at
    assert bench.state(mission) == ("driving", "All robots are held")
    bench.twin.hold_robots(False)
    bench.run(20)
    assert bench.state(mission) == ("done", "")
    bench.twin.hold_robots(True)
    assert Bench(database).twin.snapshot.fleet.held


def test_after_a_restart_nothing_moves_until_a_person_resumes(database):
    before = Bench(database)
    driving, queued = before.send((9, 1), start=(2, 1)), before.send((1, 3))
    before.run(4)
    left_at = before.robots[0].position

    after = Bench(database, [("r1", left_at)], before.now_s + 5)
    after.run(5)
    assert set(after.visited) == {left_at}
    assert after.state(driving) == after.state(queued) == ("paused", "The twin was restarted")
    after.twin.resume_mission(driving)
    after.run(20)
    assert after.state(driving) == ("done", "")
    assert (2, 1) not in after.visited
    assert after.twin.cancel_mission(queued).state == "cancelled"


def test_a_robot_waits_for_a_person_ahead_but_not_for_one_behind_or_upstairs(database):
    bench = Bench(database, [("r1", (1, 5))])
    people = [
        PositionMessage(id="ahead", kind="person", x=4, y=5),
        PositionMessage(id="behind", kind="person", x=0.6, y=5),
        PositionMessage(id="upstairs", kind="person", x=2, y=5, floor=1),
    ]
    bench.twin.receive_positions(people)
    mission = bench.send((8, 5))
    bench.run(10)
    assert bench.state(mission) == ("driving", "Waiting for ahead to pass")
    assert 1.5 < bench.robots[0].position[0] < 3
    bench.twin.receive_positions([PositionMessage(id="ahead", x=4, y=1)])
    bench.run(10)
    assert bench.state(mission) == ("done", "")


def test_an_order_that_is_never_taken_fails_and_blocks_nothing(database):
    bench = Bench(database, robots=[])

    def report():
        bench.twin.receive_robot(RobotReport(id="deaf", x=1, y=1, heading_rad=0))

    report()
    first, second = bench.send((3, 1)), bench.send((3, 3))
    bench.run(11, report)
    assert bench.state(first) == ("failed", "deaf did not take the order")
    assert bench.state(second)[0] == "driving"


def test_a_mission_waits_for_a_robot_and_pauses_if_that_goes_silent(database):
    robots = Bench(database).robots
    bench = Bench(database, robots=[])
    mission = bench.send((9, 1))
    assert bench.state(mission) == ("queued", "No robot is connected")
    bench.robots = robots
    bench.run(1)
    assert bench.state(mission) == ("driving", "")
    bench.robots = []
    bench.run(6)
    assert bench.state(mission) == ("paused", "r1 went silent")


def test_a_goal_that_a_new_plan_walls_off_fails_with_the_reason(database):
    mission = Bench(database).send((9, 1))
    add_room(database, room(divider_top=6))
    bench = Bench(database)
    bench.twin.resume_mission(mission)
    bench.run(1)
    state, reason = bench.state(mission)
    assert state == "failed"
    assert "opening" in reason


@settings(max_examples=15)
@given(
    st.lists(st.tuples(st.sampled_from(["send", "cancel", "hold", "release"]), st.integers(1, 4)), max_size=8)
)
def test_whatever_the_operator_does_every_mission_ends(tmp_path_factory, actions):
    with Database(tmp_path_factory.mktemp("site") / "site.floortwin") as database:
        add_room(database)
        bench, sent = Bench(database), []
        for action, number in actions:
            if action == "send":
                sent.append(bench.send((2 * number, 5)))
            elif action == "cancel" and sent:
                bench.twin.cancel_mission(sent[number % len(sent)])
            else:
                bench.twin.hold_robots(action == "hold")
            bench.run(number / 4)
        bench.twin.hold_robots(False)
        bench.run(10 * len(sent))
        assert {bench.state(mission)[0] for mission in sent} <= {"done", "cancelled"}
        assert max(map(math.dist, bench.visited, bench.visited[1:]), default=0) <= 0.1 + 1e-9
