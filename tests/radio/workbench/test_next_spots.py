import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist, pdist

from benchmarks.radio_sites import plan_of
from twin.radio.workbench.next_spots import next_spots

HALL = shapely.box(0, 0, 40, 20)
NOWHERE = np.empty((0, 2))


def test_the_first_spots_are_spread_from_the_middle():
    spots = next_spots(None, 0, plan_of(HALL), NOWHERE)
    assert spots[0] == pytest.approx((20, 10), abs=1)
    assert pdist(spots).min() > 10


def test_spots_go_to_the_part_that_is_not_measured(plan, model, survey):
    assert min(x for x, _ in next_spots(model, 0, plan, survey.xy[survey.xy[:, 0] < 20])) > 22


def test_a_closed_room_is_visited_before_open_floor_as_far_away():
    room = shapely.box(17.5, 7.5, 22.5, 12.5)
    measured = np.mgrid[2:40:4, 2:20:4].reshape(2, -1).T.astype(float)
    measured = measured[~shapely.contains_xy(room, *measured.T)]
    measured = measured[~shapely.contains_xy(shapely.box(5, 7.5, 11, 12.5), *measured.T)]
    (spot,) = next_spots(None, 0, plan_of(HALL, [room.boundary]), measured, count=1)
    assert room.contains(shapely.Point(spot))


def test_without_a_plan_spots_stay_beside_known_places(model, survey):
    spots = next_spots(model, 0, None, survey.xy)
    assert len(spots) == 3
    assert cdist(spots, survey.xy).min(axis=1).max() < 2.2


def test_nothing_is_suggested_from_nothing():
    assert next_spots(None, 0, None, NOWHERE) == []


@settings(max_examples=8)
@given(st.integers(0, 1000), st.integers(0, 5))
def test_a_person_can_stand_at_every_spot_and_none_is_measured_already(seed, count):
    random = np.random.default_rng(seed)
    block = shapely.Point(random.uniform((10, 5), (30, 15))).buffer(6)
    measured = random.uniform((0, 0), (40, 20), (4, 2))
    spots = next_spots(None, 0, plan_of(HALL, [block]), measured, count)
    assert len(set(spots)) == count
    for spot in spots:
        assert block.distance(shapely.Point(spot)) > 0.29
        assert cdist([spot], measured).min() > 0.29
