import math
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from unittest.mock import patch

import pytest

from tests.bench import Bench
from tests.site.test_places import box
from twin.errors import InputError, Unavailable
from twin.messages import PositionMessage, RobotReport
from twin.plan.places import Station


def add_charger(bench, name, position):
    bench.twin.places.add_station(Station(name=name, position=position, kind="charger"))


def reason(bench, name="r1"):
    return bench.twin.snapshot.fleet.robots[name].reason


def closest_m(bench, spot):
    return min(math.dist(at, spot) for at in bench.visited)


def test_a_robot_that_loses_its_position_still_takes_up_its_place(database):
    bench = Bench(database, [("r1", (1, 1)), ("lost", (1, 3))])
    bench.robots.pop()
    bench.visited.clear()
    mission = bench.send((1, 5), robot="r1")
    bench.run(15, lambda: bench.twin.receive_robot(RobotReport(id="lost")))
    assert bench.state(mission) == ("done", "")
    assert closest_m(bench, (1, 3)) >= 0.8


def test_an_offline_robot_keeps_its_released_stretch_when_zones_change(database):
    bench = Bench(database, [("r1", (2.5, 0.5)), ("r2", (0.5, 3))])
    bench.send((4.5, 3), robot="r2")
    bench.run(0.3)
    order = bench.twin.snapshot.fleet.orders["r2"]
    assert order.points[order.released - 1][0] > 3
    bench.robots.pop()
    bench.run(6)
    bench.twin.places.add_zone(box(8, 1, 9, 2, "slow"))
    bench.visited.clear()
    bench.send((2.5, 5), robot="r1")
    bench.run(15)
    assert closest_m(bench, (2.5, 3)) >= 0.6


@contextmanager
def full_disk(database):
    with patch.object(database, "write", side_effect=Unavailable("The disk is full.")):
        yield


def run_through_errors(bench, seconds):
    for _ in range(round(seconds * 10)):
        with suppress(Unavailable):
            bench.run(0.1)


def test_robots_stop_while_nothing_can_be_stored(database):
    bench = Bench(database, [("r1", (1, 1)), ("r2", (9, 5))])
    cancelled, other = bench.send((1, 5), robot="r1"), bench.send((6, 1), robot="r2")
    bench.run(1)
    with full_disk(database):
        with pytest.raises(Unavailable):
            bench.send((2, 2))
        with pytest.raises(Unavailable):
            bench.twin.cancel_mission(cancelled)
        run_through_errors(bench, 0.1)
        assert "disk" in bench.state(other)[1]
        stopped_at = [robot.position for robot in bench.robots]
        run_through_errors(bench, 2)
        assert [robot.position for robot in bench.robots] == stopped_at
    bench.run(15)
    assert (bench.state(cancelled)[0], bench.state(other)[0]) == ("cancelled", "done")
    assert bench.robots[0].position == stopped_at[0] and len(bench.twin.snapshot.fleet.ended) == 2


def test_a_hold_needs_no_disk_and_is_stored_later_but_a_release_does(database):
    bench = Bench(database)
    mission = bench.send((1, 5))
    bench.run(1)
    with full_disk(database):
        with pytest.raises(Unavailable, match="are held, but that is not stored yet"):
            bench.twin.hold_robots(True)
        assert not bench.twin.snapshot.fleet.orders["r1"].may_move
        with pytest.raises(Unavailable, match="are held, and stay so"):
            bench.twin.hold_robots(False)
        run_through_errors(bench, 0.1)
        stopped_at = bench.robots[0].position
        run_through_errors(bench, 1)
    bench.run(1)
    assert bench.robots[0].position == stopped_at and database.setting("held")
    bench.twin.hold_robots(False)
    bench.run(6)
    assert bench.state(mission) == ("done", "")


def test_a_fault_that_passes_while_nothing_can_be_stored_still_pauses_the_mission(database):
    bench = Bench(database)
    mission, robot = bench.send((1, 5)), bench.robots[0]
    bench.run(1)
    stopped_at = robot.position
    with full_disk(database):
        bench.twin.receive_robot(robot.report().model_copy(update={"unavailable": "emergency stop"}))
        with pytest.raises(Unavailable):
            bench.twin.step()
        run_through_errors(bench, 1)
    bench.run(2)
    assert robot.position == stopped_at
    assert bench.state(mission) == ("paused", "r1 is unavailable: emergency stop")
    bench.twin.resume_mission(mission)
    bench.run(6)
    assert bench.state(mission) == ("done", "") and bench.twin.snapshot.fleet.robots["r1"].idle


def test_an_order_that_is_given_up_while_nothing_can_be_stored_is_not_given_again(database):
    bench = Bench(database)
    mission, robot = bench.send((1, 5)), bench.robots[0]
    bench.run(1)
    stopped_at = robot.position
    with full_disk(database):
        bench.twin.receive_robot(robot.report().model_copy(update={"refusal": "cancelled by hand"}))
        with pytest.raises(Unavailable):
            bench.twin.step()
        run_through_errors(bench, 1)
    bench.run(1)
    assert robot.position == stopped_at
    assert bench.state(mission) == ("paused", "r1 gave up the order: cancelled by hand")


def test_a_clock_that_is_set_forward_cuts_no_stop_short_and_hides_nobody_in_the_way(database):
    bench = Bench(database, [("loading", (9, 5)), ("r1", (1, 1))])
    bench.twin.receive_positions([PositionMessage(id="p", kind="person", x=1, y=2.5)])
    loading = bench.send(stops=[{"at": (9, 4.5), "wait_s": 60}, {"at": (9, 1)}], robot="loading")
    waiting = bench.send((1, 5), robot="r1")
    bench.run(3)
    stood_at = [robot.position for robot in bench.robots]
    bench.now_s += 3600
    bench.run(2)
    assert [robot.position for robot in bench.robots] == stood_at
    assert bench.state(loading) == ("driving", "At (9.0, 4.5)")
    assert bench.state(waiting) == ("paused", "The twin has stood still, or its clock was set forward")


def test_a_robot_that_is_lost_as_the_clock_is_set_back_can_be_resumed(database):
    bench = Bench(database)
    mission = bench.send((1, 3))
    bench.run(1)
    bench.now_s -= 3600
    bench.twin.lose_robot("r1", "r1 is left alone")
    bench.run(1)
    bench.twin.resume_mission(mission)
    bench.run(4)
    assert bench.state(mission) == ("done", "")


def test_a_clock_that_is_set_back_hides_no_silent_robot_and_holds_up_no_other(database):
    bench = Bench(database, [("r1", (1, 1)), ("silent", (9, 5))])
    waiting = bench.send(stops=[{"at": (1, 2), "wait_s": 2}], robot="r1")
    bench.run(3)
    bench.robots.pop()
    bench.now_s -= 3600
    later = bench.send((1, 3), robot="r1")
    bench.run(6)
    assert reason(bench, "silent") == "silent went silent"
    assert bench.state(waiting) == bench.state(later) == ("done", "")


def test_people_go_first_while_the_roadmap_is_built(database, monkeypatch):
    monkeypatch.setattr("twin.live_floor.at_once", lambda work: Future())
    bench = Bench(database)
    mission = bench.send((1, 5))
    bench.run(0.2)
    bench.twin.receive_robot(RobotReport(id="r2", x=9, y=1))
    bench.twin.receive_positions([PositionMessage(id="p", kind="person", x=1, y=3.5)])
    bench.run(4)
    assert bench.state(mission) == ("driving", "Waiting for p to pass")
    assert closest_m(bench, (1, 3.5)) > 0.8


def test_a_robot_stopped_on_its_way_to_charge_waits_for_a_person(database):
    bench = Bench(database)
    add_charger(bench, "Dock", (1, 5))
    robot = bench.robots[0]
    robot.battery = 0.2
    bench.twin.resume_missions()
    bench.run(3)
    bench.twin.receive_robot(robot.report().model_copy(update={"unavailable": "emergency stop"}))
    bench.twin.step()
    stopped_at = robot.position
    bench.run(40)
    assert robot.position == stopped_at != (1, 1)
    assert "waits for Resume" in reason(bench)
    bench.twin.resume_missions()
    bench.run(10)
    assert robot.report().charging


def test_a_charger_under_an_offline_robot_is_passed_over(database):
    bench = Bench(database, [("r1", (1, 1)), ("dead", (1, 3))])
    add_charger(bench, "Near", (1, 3))
    add_charger(bench, "Far", (4, 5))
    bench.robots.pop()
    bench.robots[0].battery = 0.2
    bench.twin.resume_missions()
    bench.run(25)
    assert (bench.robots[0].position, reason(bench)) == ((4, 5), "At Far")


def test_a_charger_that_gives_no_charge_is_left_for_another(database):
    bench = Bench(database, robots=[("r1", (1, 1))])
    add_charger(bench, "Dead", (1, 3))
    add_charger(bench, "Far", (4, 5))
    robot = bench.robots.pop()
    robot.battery, robot.charging_s = 0.2, math.inf

    def report():
        robot.step(0.1, bench.twin.snapshot.fleet.orders.get("r1"))
        bench.twin.receive_robot(robot.report().model_copy(update={"charging": False}))

    bench.twin.resume_missions()
    bench.run(45, report)
    assert robot.position == (4, 5)


def test_a_mission_fails_when_its_plan_is_removed(database):
    bench = Bench(database)
    mission = bench.send((9, 1))
    bench.run(1)
    bench.twin.drawings.remove(bench.twin.snapshot.floors.at(0).stored)
    bench.run(1)
    assert bench.state(mission) == ("failed", "Its floor has no plan any more.")


def test_a_bad_pose_for_a_moment_fails_no_queued_mission(database):
    bench = Bench(database)
    missions = [bench.send((2, y)) for y in (2, 3, 4)]
    robot = bench.robots.pop()
    bench.run(3, lambda: bench.twin.receive_robot(RobotReport(id="r1", x=-5, y=1)))
    assert bench.state(missions[0]) == ("queued", "The robot stands where the plan has no room for it.")
    bench.robots.append(robot)
    bench.run(12)
    assert [bench.state(each)[0] for each in missions] == ["done"] * 3


def test_a_robot_that_takes_its_order_and_stands_is_said_to(database):
    bench = Bench(database)
    mission = bench.send((3, 1))
    bench.robots[0].step = lambda _, order, step=bench.robots[0].step: step(0, order)
    bench.run(25)
    assert bench.state(mission) == ("driving", "It may drive, but does not")


def test_a_goal_that_only_a_flat_robot_can_reach_waits_for_it(database):
    bench = Bench(database, [("r1", (1, 1)), ("r2", (9, 1))])
    bench.twin.places.add_zone(box(4.5, 3.5, 5.5, 6))
    bench.robots[1].battery = 0.05
    bench.run(0.2)
    with pytest.raises(InputError, match="no route"):
        bench.send((8, 2), robot="r1")
    mission = bench.send((8, 2))
    bench.run(2)
    assert bench.state(mission)[0] == "queued"


def test_a_zone_with_a_corner_far_away_is_cut_to_the_plan(database):
    bench = Bench(database)
    bench.twin.places.add_zone(box(8, 1, 1e8, 1e8))
    assert max(bench.twin.snapshot.floors.routes_on(0).plan.obstacles.bounds) <= 11
