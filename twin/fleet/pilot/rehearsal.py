"""Runs each of the pilot's kernels once in a made-up room, so that they are compiled."""

from functools import cache

import numpy as np
from scipy.sparse import csr_array

from models.driving.clearance import clearance_of, pairs_of
from models.driving.driver import Driver
from models.driving.lookout import Lookout
from models.driving.policy import shipped_policy
from models.driving.pose import PoseFilter
from models.driving.pose_fixes import Heard
from models.driving.pose_radio import RadioSlopes
from models.driving.scanner import echo_points, scan_ranges
from models.driving.situation import Situation
from models.locating.places import Places
from twin.fleet.orders import Order
from twin.fleet.pilot.caution import GrownFloor, can_stop, with_caution
from twin.fleet.pilot.course import Course, place_to_rest
from twin.fleet.pilot.orienting import Orienting


@cache
def rehearse() -> None:
    """A robot that had to wait for the compiler halfway through a trip would count as offline."""
    spots = np.array([(x, y) for x in range(4) for y in range(3)], float)
    dbm = csr_array(-50 - spots @ np.array([[1.0, 2, 3, 4], [4, 3, 2, 1]]))
    slopes, transmitters = RadioSlopes(Places(spots, np.zeros(len(spots), int), dbm, dbm < 0)), dbm.shape[1]
    room = clearance_of(np.pad(np.zeros((30, 40), bool), 1, constant_values=True), 0, 0, 0.1)
    ranges_m, pose_filter = scan_ranges(room, 1.0, 1.0, 0.0, np.empty((0, 3)), 90), PoseFilter()
    for time_s, ranges in enumerate((ranges_m, None)):
        pose_filter.move(float(time_s), (0.0, 0.0, 0.0), 0.0, 0.0)
        pose_filter.hear(Heard(0.0, 1 + 1j, 1.0, np.full(transmitters, np.nan)), slopes)
        pose = pose_filter.settle(ranges, room, room)
    assert pose
    Course(Order(0, 0, ((1.0, 1.0), (3.0, 2.0)), 2, (1.0, 1.0))).follow(1 + 1j)
    way = np.array([1 + 1j, place_to_rest(room, 3 + 2j, 0.1)])
    movers, echoes = (
        Lookout().update(0.0, 1.0, 1.0, 0.0, ranges_m, room),
        echo_points(1.0, 1.0, 0.0, ranges_m),
    )
    situation = Situation(1.0, 1.0, 0.0, 0.0, 0.0, pairs_of(way), movers, room, echoes)
    Driver(shipped_policy()).decide(with_caution(situation, pose, pose_filter, GrownFloor(3.0))[0])
    can_stop(situation, 0.0, 0.0, room, movers)
    Orienting(pose_filter).command(situation)
