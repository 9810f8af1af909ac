import math
import random

import pytest

from twin.devices.connections import Frame
from twin.plan.places import Station, StationKind


def order_ids(rig):
    return {order["orderId"] for order in rig.orders()}


def test_a_mission_moves_the_robot_through_a_turned_and_shifted_frame(rig):
    robot = rig.add(position=(-1.0, 9.0), frame=Frame(x=10, y=2, rotation_rad=math.pi / 2))
    assert rig.outcome(rig.send((9, 1))) == ("done", "")
    assert robot.position == pytest.approx((-1, 1), abs=1e-3)


@pytest.mark.parametrize("seed", range(6))
def test_missions_holds_and_cancels_survive_a_link_that_loses_a_fifth_of_all_messages(rig, seed):
    robot, rng = rig.add(), random.Random(seed)
    rig.loses = lambda topic: rng.random() < 0.2
    mission = rig.under_way(robot)
    rig.twin.hold_robots(True)
    rig.until(lambda: robot.paused, 5)
    rig.twin.hold_robots(False)
    rig.until(lambda: robot.driving, 10)
    rig.twin.cancel_mission(mission)
    rig.until(lambda: not robot.nodes, 5)
    assert rig.outcome(rig.send((8, 2))) == ("done", "")
    assert robot.position == pytest.approx((8, 2)) and len(order_ids(rig)) == 2


def test_an_unacknowledged_order_is_repeated_as_it_was_and_then_fails(rig):
    rig.add()
    rig.loses = lambda topic: topic.endswith("/order")
    state, reason = rig.outcome(rig.send())
    assert state == "failed" and "the order" in reason
    rig.run(1)
    repeats = [order | {"headerId": 0, "timestamp": ""} for order in rig.orders()]
    assert len(repeats) > 5 and all(order == repeats[0] for order in repeats)
    rig.run(30)
    assert len(rig.orders()) == len(repeats)


def test_an_order_that_arrives_after_its_mission_failed_is_cancelled(rig):
    robot = rig.add()
    rig.loses = lambda topic: topic.endswith("/order")
    mission = rig.send()
    rig.outcome(mission)
    rig.run(5)
    robot.hear(*next(message for message in rig.sent if message[0].endswith("/order")))
    assert robot.nodes
    rig.run(0.5)
    assert (robot.nodes, rig.twin.mission(mission).state, len(order_ids(rig))) == ([], "failed", 1)


def test_an_order_whose_acknowledgement_never_comes_is_cancelled_all_the_same(rig):
    robot = rig.add()
    rig.loses = lambda topic: topic.endswith("/state")
    mission = rig.under_way(robot)
    rig.twin.cancel_mission(mission)
    rig.run(0.5)
    assert robot.nodes == []


def test_a_rejected_order_fails_with_the_robots_words_and_its_error_does_not_fail_the_next(rig):
    robot = rig.add()
    robot.rejection = {
        "errorType": "orderError",
        "errorLevel": "WARNING",
        "errorDescription": "load too heavy",
    }
    for _ in range(2):
        state, reason = rig.outcome(rig.send())
        assert state == "failed" and "Load too heavy" in reason
    assert (len(rig.orders()), rig.report().errors) == (2, ("Load too heavy",))
    robot.rejection = None
    lost = iter([True])
    rig.loses = lambda topic: topic.endswith("/order") and next(lost, False)
    assert rig.outcome(rig.send()) == ("done", "")


@pytest.mark.parametrize(("how", "words"), [("OFFLINE", "signed off"), ("CONNECTIONBROKEN", "lost its conn")])
def test_an_offline_robot_pauses_its_mission_and_drops_the_order_when_it_is_back(rig, how, words):
    robot = rig.add()
    mission = rig.under_way(robot)
    robot.connect(how)
    robot.connect()
    rig.run(0.1)
    assert rig.twin.mission(mission).state == "paused" and words in rig.twin.mission(mission).reason
    rig.run(1)
    assert robot.nodes == []
    rig.run(40)
    assert (rig.twin.mission(mission).state, len(order_ids(rig))) == ("paused", 1)
    rig.twin.resume_mission(mission)
    assert rig.outcome(mission) == ("done", "")


def test_a_robot_that_falls_silent_pauses_its_mission(rig):
    mission = rig.under_way(rig.add())
    rig.loses = lambda topic: True
    assert rig.outcome(mission) == ("paused", "r1 has sent no state for 45 s")


def test_a_restarted_twin_cancels_its_old_order_and_ends_its_own_pause(rig):
    robot = rig.add()
    mission = rig.under_way(robot)
    rig.twin.hold_robots(True)
    rig.run(1)
    rig.restart_twin()
    robot.connect()
    rig.run(2)
    assert (robot.nodes, robot.paused) == ([], True)
    rig.twin.hold_robots(False)
    rig.run(2)
    assert (robot.paused, rig.twin.mission(mission).state, len(order_ids(rig))) == (False, "paused", 1)


@pytest.mark.parametrize(
    ("mishap", "words"),
    [(lambda robot: robot.restart(), "forgotten"), (lambda robot: robot.nodes.clear(), "somebody else")],
)
def test_a_robot_that_loses_its_order_does_not_leave_the_mission_hanging(rig, mishap, words):
    robot = rig.add()
    mission = rig.under_way(robot)
    mishap(robot)
    robot.tell_state()
    state, reason = rig.outcome(mission)
    assert state == "failed" and words in reason and len(order_ids(rig)) == 1


def test_holding_pauses_even_an_idle_robot_and_again_if_somebody_resumes_it(rig):
    robot = rig.add()
    rig.twin.hold_robots(True)
    rig.run(1)
    robot.paused = False
    robot.tell_state()
    rig.run(1)
    assert (robot.paused, robot.actions.count("startPause")) == (True, 2)


def test_a_pause_that_was_begun_at_the_robot_is_never_ended(rig):
    robot = rig.add()
    mission = rig.under_way(robot)
    robot.paused = True
    for held in (False, True, False):
        rig.twin.hold_robots(held)
        rig.run(5)
    assert robot.paused and rig.twin.mission(mission).reason == "It has been paused at the robot"
    robot.paused = False
    assert rig.outcome(mission) == ("done", "")


def test_a_robot_that_does_not_pause_loses_its_order(rig):
    robot = rig.add()
    robot.ignored_actions = {"startPause"}
    mission = rig.under_way(robot)
    rig.twin.hold_robots(True)
    state, reason = rig.outcome(mission)
    rig.run(0.5)
    assert state == "paused" and "does not pause" in reason and robot.nodes == []


def test_an_order_of_another_master_control_is_left_alone(rig):
    robot = rig.add()
    robot.order_id, robot.nodes = "theirs-1", [{"nodeId": "a", "sequenceId": 2, "released": False}]
    robot.tell_state()
    rig.send()
    rig.run(5)
    assert "another master" in rig.report().unavailable
    assert (rig.orders(), "cancelOrder" in robot.actions) == ([], False)


def test_a_robot_put_out_of_use_drops_our_order_and_hears_no_more(rig):
    robot = rig.add()
    mission = rig.under_way(robot)
    rig.in_use = {}
    assert rig.outcome(mission) == ("paused", "r1 has been put out of use")
    rig.run(1)
    count = len(rig.sent)
    rig.twin.hold_robots(True)
    rig.run(60)
    assert (robot.nodes, len(rig.sent)) == ([], count)


def test_a_robot_charges_on_a_charger_and_stops_before_its_next_order(rig):
    rig.twin.places.add_station(Station(name="Charger", kind=StationKind.CHARGER, position=(2, 4), floor=0))
    robot = rig.add()
    robot.battery = 20
    robot.tell_state()
    rig.twin.resume_missions()
    rig.until(lambda: rig.report().charging)
    assert robot.position == pytest.approx((2, 4), abs=0.01)
    assert rig.outcome(rig.send((3, 1))) == ("done", "")
    assert [kind for kind in robot.actions if "Charging" in kind] == ["startCharging", "stopCharging"]
