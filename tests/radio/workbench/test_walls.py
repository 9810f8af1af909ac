import numpy as np
import shapely
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.radio_sites import plan_of
from twin.radio.workbench.walls import MOST_WALLS, WallsAround, wall_faces

HALL = shapely.box(0, 0, 40, 20)


def count(walls, source, points):
    around = WallsAround(wall_faces(plan_of(HALL, walls)), np.array([source], float))
    return around.count(np.array(points, float))[:, 0].tolist()


def across(x):
    return shapely.LineString([(x, 0), (x, 20)])


def test_a_wall_counts_once_whether_drawn_as_a_line_two_lines_or_filled():
    walls = [across(10), across(20), across(20.2), shapely.box(30, 0, 30.3, 20)]
    assert count(walls, (2, 10), [(5, 10), (15, 12), (25, 8), (35, 10)]) == [0, 1, 2, 3]


def test_a_signal_passes_through_a_doorway():
    wall = across(10) - shapely.box(9, 9, 11, 11)
    assert count([wall], (5, 10), [(20, 10), (20, 19)]) == [0, 1]


def test_a_source_is_not_shadowed_by_the_wall_that_it_hangs_on():
    assert count([across(10)], (10, 10), [(5, 10), (15, 10), (10, 15)]) == [0, 0, 0]


def test_walls_stop_adding_up():
    assert count([across(x) for x in range(4, 40, 2)], (1, 10), [(39, 10)]) == [MOST_WALLS]


def test_a_plan_without_walls_has_none_to_count():
    assert WallsAround(np.empty((0, 2, 2)), np.zeros((2, 2))).count(np.ones((1, 2))).tolist() == [[0, 0]]


@given(st.integers(0, 10_000))
def test_counts_agree_with_exact_intersections(seed):
    random = np.random.default_rng(seed)
    faces, sources, points = (random.uniform(0, 50, shape) for shape in [(3, 2, 2), (3, 2), (100, 2)])
    walls = shapely.linestrings(faces)
    sources = sources[shapely.distance(shapely.points(sources), shapely.MultiLineString(list(walls))) > 1]
    counted = WallsAround(faces, sources).count(points)
    for source, ours in zip(sources, counted.T, strict=True):
        paths = shapely.linestrings([[source, point] for point in points])
        assert np.mean(ours == shapely.intersects(paths[:, None], walls).sum(axis=1)) >= 0.85
