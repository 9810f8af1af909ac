import numpy as np
import pytest
import shapely

from tests.models import hall
from tests.radio import offices
from twin.radio.open_floor import open_floor
from twin.radio.survey import Scan
from twin.radio.tracking import Placed, Tracker, track
from twin.radio.training import train


@pytest.fixture(scope="module")
def model():
    return train(hall.survey(floors=1))


def tracked(model, truth, plan):
    """`truth` and the result are (tags, seconds, 2)."""
    random = np.random.default_rng(1)
    scans = [scan for tag, xy in enumerate(truth) for scan in offices.scans(xy, random, f"{tag:02}")]
    rows = [(row.x, row.y) for row in track(model, scans, lambda floor: plan)]
    return np.reshape(rows, (-1, len(truth), 2)).swapaxes(0, 1)


def walks(speed_m_s):
    random = np.random.default_rng(0)
    return np.array([offices.walk(speed_m_s, np.arange(120), random) for _ in range(20)])


@pytest.mark.parametrize(("speed_m_s", "most"), [(0.3, 1.0), (1.2, 1.07)])
def test_tracks_use_the_doors_and_stay_about_as_accurate(model, speed_m_s, most):
    truth = walks(speed_m_s)
    free, walled = (tracked(model, truth, plan) for plan in (None, offices.plan()))
    assert sum(map(offices.crossings, free)) > 50
    assert sum(map(offices.crossings, walled)) <= 2
    assert hall.errors_m(walled, truth).mean() < most * hall.errors_m(free, truth).mean()


def test_a_walker_never_leaps_and_a_vehicle_is_not_held_back(model):
    walkers, vehicles = (tracked(model, walks(speed_m_s), None) for speed_m_s in (1.2, 3.0))
    assert np.quantile(np.linalg.norm(np.diff(walkers, axis=1), axis=2), 0.99) < 3.5
    assert hall.errors_m(vehicles, walks(3.0)).mean() < 1.7


def test_tracks_stay_inside_a_footprint_that_is_no_rectangle(model):
    footprint = offices.FOOTPRINT - shapely.box(18, 12, 30, 20)
    truth = np.linspace((29, 11.8), (17.8, 11.8), 60)[None].repeat(5, axis=0)
    plan = offices.plan(shapely.GeometryCollection(), footprint)
    yardless = train(_survey_inside(footprint))
    assert not shapely.contains_xy(footprint, *tracked(model, truth, None).T).all()
    assert shapely.contains_xy(footprint, *tracked(yardless, truth, plan).T).all()


def _survey_inside(footprint):
    survey = hall.survey(floors=1)
    inside = shapely.contains_xy(footprint, *survey.xy.T)
    return hall.survey_of(survey.fingerprints.rssi_dbm.toarray()[inside], survey.xy[inside])


def test_a_track_behind_a_wall_with_no_door_waits_and_then_recovers(model):
    truth = np.column_stack([np.clip(np.arange(50) - 10, 10, 20), np.full(50, 10)])[None]
    (xy,) = tracked(model, truth, offices.plan(shapely.LineString([(15, 0), (15, 20)])))
    assert xy[:27, 0].max() < 15
    assert xy[35:, 0].min() > 15


def test_furniture_and_small_marks_among_the_walls_change_nothing(model):
    desks = shapely.MultiPolygon(
        [shapely.box(x, y, x + 1.6, y + 0.8) for x in (2, 6, 13, 23) for y in (3, 16)]
    )
    racks = shapely.box(1, 5, 29, 6)
    cluttered = offices.plan(shapely.GeometryCollection([offices.WALLS, desks]), equipment=racks)
    assert (tracked(model, walks(1.2), cluttered) == tracked(model, walks(1.2), offices.plan())).all()


def test_a_plan_of_somewhere_else_is_ignored(model):
    elsewhere = offices.plan(footprint=shapely.box(25, 0, 90, 20))
    assert (tracked(model, walks(1.2)[:2], elsewhere) == tracked(model, walks(1.2)[:2], None)).all()


def test_a_surveyed_yard_is_open():
    surveyed_xy = np.array([(5, 5), (9, 5), (33, 10)])
    floor = open_floor(offices.plan(), surveyed_xy)
    cells = (np.array([34 + 10j, 34 + 18j, 10 + 5j]) - floor.corner) / floor.cell_m
    assert floor.is_open[cells.real.astype(int), cells.imag.astype(int)].tolist() == [True, False, False]


def test_each_floor_has_its_own_plan_which_may_change():
    model, plans = train(hall.survey()), {1: offices.plan(walls=shapely.box(6, 4, 14, 12))}
    tracker = Tracker(model)
    tracker.use_plans(plans.get)
    xy = np.array([(10.0, 8.0), (10.0, 8.0)])
    heard = hall.as_dicts(hall.measure(xy, np.random.default_rng(0), np.array([0, 1])))
    scans = [Scan("down", 0, heard[0]), Scan("up", 0, heard[1])]
    free, walled = Tracker(model).update(scans), tracker.update(scans)
    assert (walled.xy == free.xy).all(axis=1).tolist() == [True, False]

    plans.clear()
    tracker.forget("up")
    assert (tracker.update(scans[1:]).xy == free.xy[1]).all()


def test_a_sure_position_is_shown_beyond_a_wall_and_outside_the_building(model):
    tracker, plan = Tracker(model), offices.plan()
    tracker.use_plans(lambda floor: plan)
    for second, xy in enumerate([(9.4, 2), (10.6, 2), (10.6, -3)]):
        now = tracker.place([Placed("cart", second, *xy, model.levels[0], 0.1)])
        assert hall.errors_m(now.xy, xy) < 0.1
