"""Makes a site's maps, and runs each of the pilot's kernels once in a made-up room."""

import numpy as np

from models.driving.clearance import clearance_of
from models.driving.lookout import Lookout
from models.driving.pose import PoseFilter
from models.driving.pose_fixes import Heard
from models.driving.pose_radio import RadioSlopes
from models.driving.scanner import echo_points, scan_ranges
from models.driving.situation import Drives, Situation
from twin.fleet.orders import Order
from twin.fleet.pilot.bearings import obstacle_to_locating, slopes_of
from twin.fleet.pilot.caution import GrownFloor, can_stop, pairs_of, with_caution
from twin.fleet.pilot.course import Course, place_to_rest
from twin.fleet.pilot.floor_map import clearance_of_plan, solids_of_plan
from twin.fleet.pilot.orienting import Orienting
from twin.snapshot import Snapshot


def rehearse(snapshot: Snapshot, driver: Drives) -> None:
    for floor_plan in snapshot.floors.plans.values():
        solids_of_plan(floor_plan.plan)
        clearance_of_plan(floor_plan.plan)
    for floor in snapshot.floor_names():
        if snapshot.floors.at(floor):
            clearance_of_plan(snapshot.floors.routes_on(floor).plan)
    if snapshot.model and not obstacle_to_locating(snapshot):
        _run_kernels(slopes_of(snapshot.model, 0), len(snapshot.model.transmitters), driver)


def _run_kernels(slopes: RadioSlopes, transmitters: int, driver: Drives) -> None:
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
    driver.decide(with_caution(situation, pose, pose_filter, GrownFloor(3.0))[0])
    can_stop(situation, 0.0, 0.0, room, movers)
    Orienting(pose_filter).command(situation)
