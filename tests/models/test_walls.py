"""The wall kernels against shapely and SciPy's shortest paths."""

import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse.csgraph import shortest_path
from scipy.spatial.distance import cdist

from models.locating import walls
from models.locating.walls import OpenFloor, Wave, away_from_walls, in_sight, nearest_open, way_round


@st.composite
def floors(draw):
    """A floor with scattered closed cells, and two points in the open."""
    random = np.random.default_rng(draw(st.integers(0, 10_000)))
    floor = OpenFloor.of(random.random((12, 9)) > random.uniform(0, 0.45), 0j, 1.0)
    start, end = (random.choice(np.argwhere(floor.is_open), 2) + random.random((2, 2))) @ [1, 1j]
    return floor, start, end


def plain_sight(floor, start, end):
    x, y = np.nonzero(~floor.is_open)
    line = shapely.LineString([(start.real, start.imag), (end.real, end.imag)])
    return not line.intersects(shapely.box(x, y, x + 1, y + 1)).any()


@given(floors())
def test_a_point_is_in_sight_if_the_line_meets_no_closed_cell(case):
    floor, start, end = case
    assert in_sight(floor.is_open, start, end) == plain_sight(floor, start, end)


@given(floors())
def test_a_way_round_ends_at_the_reachable_cell_nearest_the_goal(case):
    floor, start, goal = case
    centres, wave = np.argwhere(floor.is_open) + 0.5, Wave.empty()
    steps = shortest_path(cdist(centres, centres) == 1)
    centres = centres @ [1, 1j]
    first, last = (abs(centres - point).argmin() for point in (start, goal))

    corner, end = way_round(floor.is_open, start, goal, 1000.0, wave)

    reachable = centres[steps[first] <= walls.LONGEST_WAY]
    assert abs(end - centres[last]) == pytest.approx(abs(reachable - centres[last]).min())
    to_end = steps[abs(centres - end).argmin()]
    seen = [plain_sight(floor, start, centre) for centre in centres]
    assert to_end[abs(centres - corner).argmin()] == to_end[seen].min()
    assert not wave.seen.any()


@pytest.mark.parametrize(("detour", "end"), [(9.0, 5.5 + 1.5j), (10.0, 8.5 + 1.5j)])
def test_a_door_is_used_only_if_the_detour_allows(detour, end):
    is_open = np.ones((10, 6), bool)
    is_open[5, :5] = False
    floor = OpenFloor.of(is_open, 0j, 1.0)
    assert way_round(floor.is_open, 2.5 + 1.5j, 8.5 + 1.5j, detour, Wave.empty())[1] == end


@pytest.mark.parametrize(
    ("point", "nearest"),
    [
        (2.2 + 3.3j, 2.2 + 3.3j),
        (-50 + 2.1j, 1.5 + 2.5j),
        (1e30 + 1e30j, 4.5 + 4.5j),
        (complex("nan"), 1.5 + 1.5j),
    ],
)
def test_any_point_has_a_nearest_open_one(point, nearest):
    assert nearest_open(OpenFloor.of(np.ones((4, 4), bool), 0j, 1.0), point) == nearest


def test_only_a_wall_within_reach_pushes_a_point_away():
    is_open = OpenFloor.of(np.ones((20, 20), bool), 0j, 1.0).is_open
    assert away_from_walls(is_open, 10 + 10j, 4.0) == pytest.approx(10 + 10j)
    push = walls.NUDGE_SHARE * 4 * (1 + 2**0.5) / 6  # the point, and five of its eight probes
    assert away_from_walls(is_open, 1.5 + 10j, 4.0) == pytest.approx(1.5 + push + 10j)
