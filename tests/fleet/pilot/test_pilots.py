import math

import pytest

from models.driving.policy import Policy, shipped_policy
from twin.errors import InputError
from twin.fleet.pilot.messages import MOST_BEAMS, RobotSenses
from twin.fleet.pilot.pilots import ABANDONED_S, MAX_PILOTS, Pilots
from twin.messages import parse
from twin.tracking.presence import clean_scan

SENSES = {"id": "r", "odometry": [0, 0, 0], "speed_m_s": 0, "turn_rad_s": 0}


def senses(**changes):
    return parse(RobotSenses, SENSES | changes)


@pytest.mark.parametrize(
    "changes",
    [
        {"odometry": [0, math.nan, 0]},
        {"speed_m_s": 500},
        {"ranges_m": [1.0] * 3},
        {"ranges_m": [1.0] * (MOST_BEAMS + 1)},
        {"ranges_m": [-1.0] * 90},
        {"battery": 80},
    ],
)
def test_impossible_senses_are_refused_by_name(changes):
    with pytest.raises(InputError, match=next(iter(changes))):
        senses(**changes)


@pytest.mark.parametrize("ranges_m", [None, [None] * 16, [0.0] * 90, [1e300] * 361, [0.01] * MOST_BEAMS])
def test_a_robot_is_placed_by_its_own_scans_whatever_its_scanner_says(rig, ranges_m):
    lab, pilots = rig(), Pilots(shipped_policy)
    lab.order((2.0, 2.0), (5.0, 2.0))
    own, other = senses(id=lab.robot.name, ranges_m=ranges_m), senses(ranges_m=ranges_m)
    for each in (own, other):
        assert pilots.drive(each, lab.snapshot, lab.now_s)[0].waiting == "Waiting for its first radio scan"
    pilots.hear([clean_scan(scan, lab.now_s) for scan in lab.world.robot_scans(lab.now_s)], lab.snapshot)
    for step in range(70):
        report, command = pilots.drive(own, lab.snapshot, lab.now_s + step / 10)
        assert abs(command.speed_m_s) <= 1 and math.isfinite(command.turn_rad_s)
    assert report.link == "pilot" and math.dist(report.position, (2, 2)) < 8
    assert pilots.drive(other, lab.snapshot, lab.now_s)[0].position is None
    pilots.forget(own.id)
    assert pilots.drive(own, lab.snapshot, lab.now_s)[0].position is None


def test_the_number_of_pilots_is_bounded(rig):
    policy = Policy.untrained(0)
    snapshot, pilots = rig().snapshot, Pilots(lambda: policy)
    for number in range(MAX_PILOTS):
        pilots.drive(senses(id=number), snapshot, 0.0)
    with pytest.raises(InputError, match=f"at most {MAX_PILOTS} robots"):
        pilots.drive(senses(), snapshot, 1.0)
    pilots.drive(senses(), snapshot, ABANDONED_S + 1)
