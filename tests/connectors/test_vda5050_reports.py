import math

import pytest

from app.connectors.mqtt import Delivery
from tests.connectors.scripted_robot import ScriptedRobot
from twin.devices.connections import MAX_FOUND, Frame, RobotUse

NOWHERE = {"x": 0, "y": 0, "mapId": "hall", "positionInitialized": False}


def test_a_discovered_robot_is_told_nothing_and_is_not_in_the_fleet(rig):
    robot = rig.add(use=False)
    robot.say("factsheet", retain=True, typeSpecification={"seriesName": "Mule"})
    rig.twin.hold_robots(True)
    rig.run(60)
    found = rig.roster.found()["acme/r1"]
    assert (found.online, found.version, found.series, found.position) == (True, "2.1.0", "Mule", (1, 1))
    assert (rig.sent, rig.twin.snapshot.fleet.robots) == ([], {})


def test_state_and_visualization_are_reported_in_the_plans_frame(rig):
    robot = rig.add(position=(1.0, 2.0), frame=Frame(x=4, y=1, rotation_rad=math.pi / 2))
    report = rig.report()
    assert (*report.position, report.heading_rad) == pytest.approx((2, 2, 0.5 + math.pi / 2))
    assert (report.link, report.battery, report.unavailable) == ("vda5050", 0.9, "")
    robot.say("visualization", agvPosition={"x": 2, "y": 2, "mapId": "hall", "positionInitialized": True})
    rig.run(0.1)
    assert (rig.report().position, rig.report().heading_rad) == (pytest.approx((2, 3)), None)


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"operatingMode": "MANUAL"}, "driven by hand"),
        ({"safetyState": {"eStop": "REMOTE", "fieldViolation": False}}, "emergency stop"),
        ({"errors": [{"errorType": "laserScannerDirty", "errorLevel": "FATAL"}]}, "Laser scanner dirty"),
        ({"agvPosition": NOWHERE}, "does not know where"),
        (
            {"agvPosition": NOWHERE | {"mapId": "yard", "positionInitialized": True}},
            "“yard” has not been placed",
        ),
    ],
)
def test_a_robot_that_cannot_drive_pauses_its_mission_and_says_why(rig, fields, words):
    robot = rig.add()
    mission = rig.under_way(robot)
    robot.overrides = fields
    robot.tell_state()
    state, reason = rig.outcome(mission)
    assert state == "paused" and words in reason
    rig.run(3)
    assert ("cancelOrder" in robot.actions) == ("operatingMode" not in fields)


def test_a_violated_safety_field_is_only_a_wait(rig):
    robot = rig.add()
    robot.overrides = {"safetyState": {"eStop": "AUTOACK", "fieldViolation": True}}
    robot.tell_state()
    mission = rig.send()
    rig.run(20)
    assert (rig.twin.mission(mission).reason, rig.orders()) == ("Something is in its safety field", [])
    robot.overrides = {}
    robot.tell_state()
    assert rig.outcome(mission) == ("done", "")


def test_a_robot_that_speaks_every_30_s_stays_connected_even_if_a_state_is_lost(rig):
    rig.add()
    rig.run(25)
    rig.loses = lambda topic: True
    rig.run(6)
    rig.loses = lambda topic: False
    rig.run(70)
    assert [span.activity for span in rig.twin.snapshot.fleet.robots["r1"].timeline] == ["idle"]


def test_a_retained_state_is_not_taken_for_a_live_one(rig):
    rig.in_use["acme/r1"] = RobotUse(name="r1", frames={"hall": Frame()})
    long_gone = ScriptedRobot(lambda *kept: rig.roster.hear(Delivery(*kept)))
    long_gone.connect()
    long_gone.tell_state(retain=True)
    rig.run(2)
    assert rig.twin.snapshot.fleet.robots == {} and b"stateRequest" in rig.sent[0][1]
    long_gone.tell_state()
    rig.run(0.1)
    assert rig.report().position == (1, 1)


@pytest.mark.parametrize(
    ("payload", "words"),
    [
        (b"\xff\x00", "Invalid JSON"),
        (b"[]", "object"),
        (b"[" * 100_000, "recursion"),
        (b'{"version": "2.1.0"}', "orderId"),
        (b'{"version": "1.1.0"}', "only VDA 5050 2.0 and 2.1"),
        (b" " * 2**21, "larger than 1 MB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_message_is_refused_with_its_reason_and_harms_nothing(rig, payload, words):
    robot = rig.add()
    mission = rig.under_way(robot)
    for serial in ("r1", "stranger"):
        rig.roster.hear(Delivery(f"uagv/v2/acme/{serial}/state", payload))
    assert words in rig.roster.refusal.reason
    assert (rig.outcome(mission), list(rig.roster.found())) == (("done", ""), ["acme/r1"])


def test_a_fatal_error_is_found_among_thousands_of_warnings(rig):
    robot = rig.add()
    robot.errors = [{"errorType": "motor", "errorLevel": "FATAL", "errorHint": "call the service"}]
    robot.errors += [{"errorType": f"warning {number}", "errorLevel": "WARNING"} for number in range(5000)]
    robot.tell_state()
    rig.run(0.1)
    assert rig.report().unavailable == rig.report().errors[0] == "Motor (call the service)"


def test_a_position_that_the_frame_takes_out_of_range_spares_the_other_robots(rig):
    rig.add("far", position=(1e8, 0.0), frame=Frame(x=1e8))
    rig.add()
    assert (list(rig.twin.snapshot.fleet.robots), rig.roster.refusal.topic) == (
        ["r1"],
        "uagv/v2/acme/far/state",
    )


def test_a_flood_of_new_robots_is_bounded_and_keeps_those_in_use(rig):
    rig.add()
    for serial in range(MAX_FOUND + 50):
        rig.roster.hear(Delivery(f"uagv/v2/flood/{serial}/visualization", b"{}"))
    assert len(rig.roster.found()) == MAX_FOUND + 1 and rig.roster.found()["acme/r1"].online
