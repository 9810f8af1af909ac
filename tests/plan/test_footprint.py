import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from shapely import LineString, Point, box
from shapely.affinity import rotate, translate

from twin.plan.footprint import building_footprint

BUILDINGS = {
    "plain": box(0, 0, 40, 30),
    "L": box(0, 0, 40, 30) - box(22, 14, 40, 30),
    "U": box(0, 0, 40, 30) - box(14, 12, 26, 30),
    "narrow U": box(0, 0, 40, 30) - box(18, 10, 22, 30),
    "T": box(0, 0, 40, 12) | box(14, 0, 26, 30),
    "chamfered": shapely.Polygon([(0, 0), (40, 0), (40, 18), (26, 30), (0, 30)]),
    "round end": box(0, 0, 40, 30) | Point(40, 15).buffer(15),
}


def walls_of(building, thickness_m, *openings):
    walls = building - building.buffer(-thickness_m, join_style="mitre") if thickness_m else building.boundary
    return walls - shapely.union_all([shapely.Polygon(), *openings])


@given(
    name=st.sampled_from(sorted(BUILDINGS)),
    thickness_m=st.sampled_from([0, 0.1, 0.4]),
    gap_m=st.floats(0.8, 12),
    side_gap_m=st.floats(0.8, 5),
    angle=st.sampled_from([0, 0, 17, 45, 112]),
    offset_m=st.sampled_from([0, 5_400_000]),
)
def test_gaps_are_closed_and_yards_stay_outside(name, thickness_m, gap_m, side_gap_m, angle, offset_m):
    def placed(shape):
        return translate(rotate(shape, angle, (0, 0)), offset_m, offset_m)

    walls = walls_of(BUILDINGS[name], thickness_m, box(9, -1, 9 + gap_m, 1), box(-1, 3, 1, 3 + side_gap_m))
    footprint, building = building_footprint(shapely.get_parts(placed(walls))), placed(BUILDINGS[name])
    assert footprint.symmetric_difference(building).area < 0.005 * building.area
    assert footprint.bounds == pytest.approx(building.bounds, abs=0.02, rel=0)


def test_lines_that_stick_out_or_stand_apart_add_nothing():
    extras = [
        LineString([(40, 5), (55, 5)]),
        LineString([(900, 0), (950, 70)]),
        box(-20, -20, -17, -18).boundary,
    ]
    footprint = building_footprint(np.array([BUILDINGS["plain"].boundary, *extras]))
    assert footprint.bounds == pytest.approx((0, 0, 40, 30), abs=0.005)


def test_a_second_building_counts_and_the_yard_between_does_not():
    footprint = building_footprint(shapely.boundary([box(0, 0, 30, 20), box(38, 0, 58, 20)]))
    assert footprint.area == pytest.approx(1000, abs=0.5)


def test_a_hall_that_is_open_along_one_side_is_still_a_hall():
    footprint = building_footprint(np.array([LineString([(0, 0), (0, 20), (60, 20), (60, 0)])]))
    assert footprint.area == pytest.approx(1200, abs=1)


def test_a_hall_ringed_by_offices_is_indoors_behind_its_wide_gate():
    offices = box(0, 0, 40, 30) - box(5, 5, 35, 25) - box(17, 0, 22, 5)
    assert building_footprint(np.array([offices.boundary])).area == pytest.approx(1200, abs=1)


def test_a_corridor_with_an_open_end_is_told_from_a_yard_by_its_doorways():
    doorways = [box(17, y, 23, y + 1) for y in (15, 24)]
    walls = walls_of(BUILDINGS["narrow U"], 0.2, *doorways)
    assert building_footprint(shapely.get_parts(walls)).area == pytest.approx(1200, abs=1)


def test_an_open_floor_reaches_its_outer_columns():
    columns = [box(x, y, x + 0.5, y + 0.5).boundary for x in range(0, 41, 8) for y in range(0, 25, 8)]
    assert building_footprint(np.array(columns)).bounds == pytest.approx((0, 0, 40.5, 24.5))
