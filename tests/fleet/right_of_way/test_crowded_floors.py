"""Whatever robots do, they keep apart and every one reaches all its goals."""

import pytest

from benchmarks.fleet import WAREHOUSE
from benchmarks.fleet_floor import Referee, work_a_shift
from benchmarks.fleet_peer import WholeRouteLocks
from tests.fleet.right_of_way.carts import Faults
from tests.fleet.right_of_way.floors import busy_floor, comb, dead_end, ladder, one_door, tree
from tests.fleet.routes.plans import cluttered_hall, hall
from twin.fleet.routes import RouteMap
from twin.plan.options import PlanOptions
from twin.plan.read import read_plan

FLOORS = {
    "one door": (lambda seed: one_door(degrees=23 * seed), 8),
    "dead end": (lambda seed: dead_end(degrees=23 * seed), 6),
    "comb": (lambda _: comb(), 8),
    "ladder": (lambda _: ladder(), 8),
    "tree": (lambda _: tree(), 5),
    "clutter": (lambda seed: RouteMap(cluttered_hall(seed, things=25)), 10),
}
ERRATIC = {
    "speeds_m_s": (0.3, 1.5),
    "pause_rate": 0.01,
    "longest_pause_s": 40,
    "cancel_rate": 0.005,
    "new_goal_rate": 0.005,
    "report_rate": 1,
    "loading_s": 2,
}


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("name", FLOORS)
def test_erratic_robots_keep_their_distance_and_all_arrive(name, seed):
    routes, robots = FLOORS[name]
    floor = busy_floor(routes(seed), robots, 3, seed, faults=Faults(**ERRATIC), step_s=0.5)
    assert floor.run(1500)
    assert floor.referee.closest_m >= 0.8
    assert floor.wall_clearance_m() >= 0.3 - 1e-3


@pytest.mark.parametrize("seed", range(3, 5))
@pytest.mark.parametrize("name", FLOORS)
def test_noisy_positions_cause_neither_collision_nor_deadlock(name, seed):
    routes, robots = FLOORS[name]
    floor = busy_floor(routes(seed), robots, 3, seed, faults=Faults(**ERRATIC, noise_m=0.2), step_s=0.5)
    assert floor.run(1500)
    assert not floor.referee.collisions


def test_the_referee_sees_robots_pass_through_each_other_between_looks_and_touch_a_wall():
    referee = Referee(RouteMap(hall()))
    referee.watch([(1, 1), (2, 1)])
    referee.watch([(2, 1), (1, 1)])
    referee.watch([(2, 0.2), (1, 1)])
    assert (referee.collisions, referee.closest_m, referee.wall_contacts) == (1, 0, 1)


def test_the_warehouse_does_more_missions_than_with_whole_routes_locked(data):
    plan = read_plan(WAREHOUSE, PlanOptions())
    ours = work_a_shift(plan, 60, 200, until_s=200, seed=1)
    peer = work_a_shift(plan, 60, 200, until_s=200, seed=1, rules=WholeRouteLocks)
    assert len(ours.done_s) > 1.5 * len(peer.done_s) > 0
    assert not any(shift.referee.collisions or shift.referee.wall_contacts for shift in (ours, peer))
