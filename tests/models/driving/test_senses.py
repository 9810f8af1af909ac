import math

import numpy as np
import pytest
import shapely

from models.driving.clearance import FAR_M, OPEN_FLOOR, clearance_at, clearance_of
from models.driving.lookout import Lookout
from models.driving.scanner import COVERED_M, scan_ranges
from tests.models.driving.floors import NOBODY, room

BOX = (4, 4, 6, 5)
WALLS = shapely.box(0.1, 0.1, 9.9, 9.9).boundary | shapely.box(*BOX)


@pytest.mark.parametrize("corner", [0.0, 5e6])
def test_clearance_is_the_distance_to_the_nearest_wall(corner):
    plan = room(BOX, corner=(corner, corner))
    for x, y in np.random.default_rng(0).uniform(0.1, 9.9, (300, 2)):
        expected_m = WALLS.distance(shapely.Point(x, y))
        assert clearance_at(plan, corner + x, corner + y) == pytest.approx(expected_m, abs=0.026)


def test_clearance_is_defined_off_the_grid_and_without_obstacles():
    assert clearance_at(OPEN_FLOOR, 1e9, -1e9) == FAR_M
    assert clearance_at(clearance_of(np.zeros((3, 4), bool), 0, 0, 1), 1.0, 1.0) == FAR_M
    assert clearance_at(room(), -50.0, math.nan) == 0


def test_beams_end_on_walls_and_bodies_as_geometry_says():
    ranges_m = scan_ranges(room(BOX), 3.0, 3.0, 0.7, np.array([[2.0, 4.5, 0.3], [5.5, 5.6, 0.3]]))
    solids = WALLS | shapely.Point(2, 4.5).buffer(0.3) | shapely.Point(5.5, 5.6).buffer(0.3)
    expected_m = []
    for angle in 0.7 + np.arange(360) * math.tau / 360:
        hit = shapely.LineString([(3, 3), (3 + 5 * math.cos(angle), 3 + 5 * math.sin(angle))]) & solids
        expected_m.append(math.inf if hit.is_empty else hit.distance(shapely.Point(3, 3)))
    assert np.isclose(ranges_m, expected_m, atol=0.03).mean() > 0.98  # the rest graze a corner


def test_a_body_over_the_scanner_covers_it():
    assert (scan_ranges(OPEN_FLOOR, 0.0, 0.0, 0.0, np.array([[0.1, 0.0, 0.3]])) == COVERED_M).all()


def watch(plan, bodies_at, steps, beams=360, error_at=lambda step: (0, 0), world=None, speed_m_s=0.0):
    random, lookout = np.random.default_rng(0), Lookout()
    for step in range(steps):
        x, (error_x, error_y) = 2.0 + speed_m_s * step / 10, error_at(step)
        ranges_m = scan_ranges(world or plan, x, 2.0, 0.3, bodies_at(step / 10), beams)
        ranges_m += random.normal(0, 0.02, beams)
        yield lookout.update(step / 10, x + error_x, 2.0 + error_y, 0.3, ranges_m, plan)


@pytest.mark.parametrize("beams", [90, 360, 1440])
def test_two_people_side_by_side_are_tracked_apart(beams):
    *_, movers = watch(room(), lambda t: np.array([[5 - t, 3.0, 0.3], [5 - t, 3.65, 0.3]]), 15, beams)
    movers = movers[movers[:, 1].argsort()]
    assert movers[:, :2] == pytest.approx(np.array([[3.6, 3.0], [3.6, 3.65]]), abs=0.12)
    assert movers[:, 2:4] == pytest.approx(np.array([[-1, 0], [-1, 0]]), abs=0.3)


def test_walls_are_not_movers_when_the_pose_is_off():
    for error in [(0.2, 0), (0.14, 0.14), (-0.14, -0.14), (0, 0.2)]:
        assert not any(map(len, watch(room(BOX), lambda t: NOBODY, 10, error_at=lambda step, e=error: e)))


def test_a_jump_of_the_pose_does_not_set_a_stander_walking():
    seen = watch(
        room(), lambda t: np.array([[4.0, 3.0, 0.3]]), 20, error_at=lambda step: (0.2 * (step > 10), 0)
    )
    assert all(len(movers) == 1 and np.hypot(*movers[0, 2:4]) < 0.25 for movers in seen)


def test_a_walker_is_kept_behind_a_pillar_and_forgotten_when_gone():
    def walker(time_s):
        return np.array([[5.0, 0.6 + time_s, 0.3]]) if time_s < 3 else NOBODY

    seen = list(watch(room((3.5, 1.7, 3.9, 2.3)), walker, 40))
    assert seen[14][:, :2] == pytest.approx(np.array([[5.0, 2.0]]), abs=0.25)
    assert seen[14][0, 5] > seen[29][0, 5]
    assert len(seen[-1]) == 0


def test_a_pallet_that_the_plan_lacks_stays_still_as_the_robot_passes():
    seen = list(watch(room(), lambda t: NOBODY, 50, world=room((4, 3, 5.6, 4)), speed_m_s=1.0))
    assert all(map(len, seen))
    assert np.percentile(np.hypot(*np.concatenate(seen)[:, 2:4].T), 95) < 0.3
