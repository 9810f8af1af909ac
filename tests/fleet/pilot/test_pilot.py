import math
from dataclasses import replace
from itertools import groupby

import pytest
import shapely

from benchmarks.driving_scenes import on_plan
from benchmarks.driving_shift import ROBOT, Shift
from models.driving.driver import Driver
from models.driving.policy import shipped_policy
from tests.bench import room
from twin.messages import PositionMessage
from twin.plan.places import Zone, ZoneKind
from twin.store.assets import AssetTable
from twin.tracking.presence import Presence

AISLE = ((2.0, 2.0), (5.0, 2.0), (9.0, 1.7), (13.0, 2.0))
SQUARE = ((8.5, 1.2), (9.5, 1.2), (9.5, 2.2), (8.5, 2.2))


def track(rig, name, x, y):
    presence = Presence(AssetTable())
    presence.place([PositionMessage(id=name, x=x, y=y, kind="person", radius_m=1.0)], rig.now_s)
    rig.snapshot = replace(rig.snapshot, assets=presence.assets.snapshot())


@pytest.mark.parametrize("seed", range(4))
def test_an_order_given_at_switching_on_gets_done(rig, seed):
    robot = rig(people=5, seed=seed)
    robot.order(*AISLE)
    log = robot.drive(60)
    assert log[0][0].position and log[0][0].order_id == 1
    assert math.dist(robot.robot.position, AISLE[-1]) < 0.2
    assert any(report.intent for report, _, _ in log)


def test_it_rests_at_the_last_released_point_until_more_are(rig):
    robot = rig()
    robot.order(*AISLE, released=2)
    robot.drive()
    assert all(speed == 0 and report.points_reached == 2 for report, _, speed in robot.run(3))
    assert math.dist(robot.robot.position, AISLE[1]) < 0.3
    robot.change_order(released=4)
    for report, (x, _), _ in robot.drive():
        assert (report.points_reached >= 3) == (x > 9) or abs(x - 9) < 0.2


def test_a_way_that_doubles_back_is_driven_to_its_tip(rig):
    robot = rig()
    robot.order((2.0, 2.0), (6.0, 2.0), (3.0, 2.0))
    assert max(x for _, (x, _), _ in robot.drive()) > 5.6
    assert math.dist(robot.robot.position, (3, 2)) < 0.2


def test_a_goal_one_radius_from_a_wall_is_reached(rig):
    robot, goal = rig(), (0.1524 + 0.3, 2.5)
    robot.order((2.0, 2.0), goal)
    robot.drive()
    assert robot.report.points_reached == 2 and math.dist(robot.robot.position, goal) < 0.2


def test_it_is_slow_before_a_slow_stretch_and_in_a_slow_zone(rig):
    robot = rig(zones=(Zone(name="slow", outline=SQUARE, kind=ZoneKind.SLOW, speed_m_s=0.2),))
    robot.order((2.0, 2.0), (5.0, 2.0), (6.0, 2.0), (12.0, 1.7), speeds_m_s=(1.0, 1.0, 0.3, 1.0))
    log = robot.drive(60)
    assert 0.2 < max(speed for _, (x, _), speed in log if 5 <= x <= 6) <= 0.3
    assert 0.1 < max(speed for _, (x, _), speed in log if 8.5 <= x <= 9.5) <= 0.2
    assert max(speed for _, _, speed in log) > 0.9


def test_it_goes_round_a_person_but_never_through_a_keep_out_zone(rig):
    outline = ((9.0, 2.2), (12.5, 2.2), (12.5, 3.4), (9.0, 3.4))
    for zones in ((), (Zone(name="wet", outline=outline, kind=ZoneKind.KEEP_OUT),)):
        robot = rig((8.0, 1.6), people=1, zones=zones)
        robot.stand_person_at(11, 1.6)
        robot.order((8.0, 1.6), (14.0, 1.6))
        log = robot.drive(30)
        path = shapely.LineString([position for _, position, _ in log])
        assert path.distance(shapely.Point(11, 1.6)) > 0.6
        assert (path.distance(shapely.Polygon(outline)) > 0.28) == bool(zones)
        assert (robot.report.points_reached == 2) != bool(zones)
    assert math.dist(next(report.blocked_at for report, _, _ in log if report.blocked_at), (11, 1.6)) < 0.5


def test_it_waits_by_name_for_a_person_on_its_goal_and_then_arrives(rig):
    robot = rig(people=1)
    robot.stand_person_at(5, 2)
    track(robot, "Worker 1", 5.3, 2.2)
    robot.order((2.0, 2.0), (5.0, 2.0))
    reasons = [reason for reason, _ in groupby(report.waiting for report, _, _ in robot.run(25))]
    assert reasons[-1] == "Waiting for Worker 1 to leave its goal" and len(reasons) <= 4
    assert robot.report.blocked_at is None
    robot.stand_person_at(12, 6)
    robot.drive()
    assert robot.report.points_reached == 2 and not robot.report.waiting


def test_a_pause_and_a_withdrawn_order_stop_it_at_once(rig):
    robot = rig()
    robot.order(*AISLE)
    robot.run(20, lambda: robot.robot.wheels.speed_m_s > 0.95)
    robot.change_order(may_move=False)
    assert robot.run(1.1)[-1][2] == 0 and robot.report.order_id == 1
    robot.change_order(may_move=True)
    robot.run(20, lambda: robot.robot.wheels.speed_m_s > 0.95)
    del robot.orders[ROBOT]
    log = robot.run(1.3)
    assert all(report.order_id == 1 for report, _, speed in log if speed > 0)
    assert robot.report.order_id is None


@pytest.mark.parametrize("to", [(12.0, 5.5), (6.3, 5.0)])
def test_it_finds_itself_after_being_carried_off_and_rejoins_its_order(rig, to):
    robot = rig()
    robot.run(3)
    robot.robot.position, robot.robot.heading_rad = to, robot.robot.heading_rad + 2
    robot.order((2.0, 2.0), (5.0, 2.0))
    log = robot.drive(60)
    assert "Finding its position" in [report.waiting for report, _, _ in log]
    assert math.dist(robot.robot.position, (5, 2)) < 0.2


def test_wheels_that_count_from_zero_again_do_not_move_the_pose(rig):
    robot = rig()
    robot.order(*AISLE)
    robot.run(20, lambda: robot.robot.position[0] > 6)
    robot.robot.wheels = robot.robot.wheels._replace(x=0.0, y=0.0, heading_rad=0.0)
    assert max(math.dist(report.position, position) for report, position, _ in robot.drive()) < 0.25


def test_it_says_why_it_cannot_drive(rig):
    robot = rig()
    robot.order(*AISLE)
    robot.robot.battery = 0
    assert robot.run(1)[-1][0].waiting == "Its battery is flat"
    robot.change_order(floor=3)
    assert robot.run(0.1)[-1][0].refusal == "it is on floor 0"
    robot.snapshot = replace(robot.snapshot, model=None)
    report = robot.run(0.1)[-1][0]
    assert report.position is None and "no survey" in report.waiting


def test_radio_alone_finds_the_heading_drives_and_stops_when_the_scans_do(rig):
    robot = rig((9.3, 3.0), "radio")
    robot.order((9.3, 3.0), (9.3, 5.8))
    log = robot.drive(600)
    assert "Finding out which way it faces" in [report.waiting for report, _, _ in log]
    assert math.dist(robot.robot.position, (9.3, 5.8)) < 1

    robot.order((9.3, 5.8), (9.3, 2.0), order_id=2)
    robot.world.robot_scans = lambda now_s: []
    report, _, speed = robot.run(10)[-1]
    assert "stale" in report.waiting and speed == 0


def test_held_wheels_are_reported(rig):
    robot = rig()
    robot.robot.obey = lambda command: None
    robot.robot.heading_rad = 0.0
    robot.order(*AISLE)
    assert robot.run(15)[-1][0].waiting == "Something holds its wheels"


def test_it_gives_up_on_a_goal_behind_a_gap_too_narrow_to_steer_through():
    site = on_plan(room(divider_top=5.38), 0, "scanner").site
    shift = Shift(site, Driver(shipped_policy()), (2.0, 2.0), seed=0)
    behind_the_gap, nearby = shift.trips([((8.0, 2.0), 200), ((1.0, 1.0), 60)], tolerance_m=0.3)
    assert "too narrow" in behind_the_gap.mission.reason
    assert not behind_the_gap.wall_contact
    assert nearby.arrived


def with_clock(robot, wrong):
    """Its senses and its scans are stamped by `wrong(seconds since it was switched on)`."""
    world, began_s = robot.world, robot.now_s
    senses, scans = world.senses, world.robot_scans
    world.senses = lambda now_s: senses(wrong(now_s - began_s))
    world.robot_scans = lambda now_s: scans(wrong(now_s - began_s))


@pytest.mark.parametrize(
    "wrong",
    [
        pytest.param(lambda s: 1000 + s, id="never set"),
        pytest.param(lambda s: 1.8e9 + s + 3600 * (s > 8), id="set forward"),
        pytest.param(lambda s: 1.8e9 + s - 3600 * (s > 8), id="set back"),
        pytest.param(lambda s: 1.8e9 + s // 1, id="in whole seconds"),
        pytest.param(lambda s: 1.8e9 + min(s, 8), id="stopped"),
    ],
)
def test_a_robot_with_a_wrong_clock_arrives_and_never_thinks_that_it_is_elsewhere(rig, wrong):
    robot = rig()
    with_clock(robot, wrong)
    robot.order(*AISLE)
    log = robot.drive(30)
    assert math.dist(robot.robot.position, AISLE[-1]) < 0.2
    assert all(math.dist(report.position, at) < 0.3 for report, at, speed in log if speed > 0.5)
