"""Odometry and ready-made positions beside the radio, and models other than the default."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from models.locating.locator import Fixes
from tests.models import hall
from tests.radio import offices
from twin.levels import Level
from twin.radio.survey import Scan
from twin.radio.tracking import Placed, Tracker
from twin.radio.training import train

GROUND, UPSTAIRS = Level("hall", 0), Level("hall", 1)
SPOT = (4.0, 10.0)


@pytest.fixture(scope="module")
def model():
    return train(hall.survey())


def trips(seconds=90):
    """The truth, the scans and the odometry of eight walks."""
    random = np.random.default_rng(0)
    for _ in range(8):
        xy = offices.walk(1.0, np.arange(seconds), random)
        yield xy, offices.scans(xy, random), offices.odometry(xy, random)


def follow(model, batches):
    tracker = Tracker(model)
    return np.vstack([tracker.update(batch).xy for batch in batches])


def on_the_scan(scan, odometry):
    return [replace(scan, odometry=odometry)]


def on_its_own(scan, odometry):
    return [Scan(scan.tag, scan.time_s - 0.05, {}, odometry=odometry), scan]


def amid_single_readings(scan, odometry):
    singles = [Scan(scan.tag, scan.time_s, {name: dbm}) for name, dbm in scan.rssi_dbm.items()]
    return [*singles, Scan(scan.tag, scan.time_s, {}, odometry=odometry)]


@pytest.mark.parametrize("send", [on_the_scan, on_its_own, amid_single_readings])
def test_odometry_of_unknown_orientation_tightens_a_track(model, send):
    alone, helped = [], []
    for xy, scans, odometry in trips():
        alone += [hall.errors_m(follow(model, [send(scan, None) for scan in scans]), xy)]
        helped += [hall.errors_m(follow(model, map(send, scans, odometry)), xy)]
    assert np.mean(helped) < 0.7 * np.mean(alone)


def test_odometry_carries_a_tag_through_a_radio_gap(model):
    for xy, scans, odometry in trips():
        deaf = scans[:70] + [replace(scan, rssi_dbm={}) for scan in scans[70:]]
        assert hall.errors_m(follow(model, map(on_the_scan, deaf, odometry)), xy)[70:].max() < 3


@pytest.mark.parametrize(
    "fault",
    [lambda x, y, turn: (y + 500, -x, turn), lambda *pose: None, lambda *pose: (np.nan, np.inf, 0)],
    ids=["reset", "stopped", "nonsense"],
)
def test_a_track_outlives_its_odometry(model, fault):
    errors_m = []
    for xy, scans, odometry in trips():
        odometry[40:] = [fault(*pose) for pose in odometry[40:]]
        errors_m += [hall.errors_m(follow(model, map(on_the_scan, scans, odometry)), xy)[40:]]
    assert np.mean(errors_m) < 1.4


def test_odometry_alone_gives_no_position(model):
    assert Tracker(model).update([Scan("cart", 0, {}, odometry=(1, 2, 0))]).tags == []


@pytest.mark.parametrize(("radius_m", "most_m"), [(0.3, 0.2), (3.0, 1.0), (30.0, 1.2)])
def test_placed_positions_count_by_their_stated_radius(model, radius_m, most_m):
    random, errors_m, radii_m = np.random.default_rng(1), [], []
    for xy, scans, _ in trips():
        tracker = Tracker(model)
        for scan, true_xy in zip(scans, xy, strict=True):
            tracker.update([scan])
            told = random.normal(true_xy, radius_m / 2.146)
            now = tracker.place([Placed("cart", scan.time_s, *told, GROUND, radius_m)])
            errors_m.append(hall.errors_m(now.xy[0], true_xy))
            radii_m.append(now.radius_m[0])
    assert np.mean(errors_m) < most_m
    assert 0.85 < np.less(errors_m, radii_m).mean() < 0.99


def parked(model):
    """A tracker that has heard a cart at `SPOT` until second 29, and its next thirty scans."""
    tracker, scans = Tracker(model), offices.scans(np.tile(SPOT, (60, 1)), np.random.default_rng(0))
    tracker.update(scans[:30])
    return tracker, scans[30:]


def test_one_sure_position_corrects_the_radio_for_as_long_as_the_tag_stands(model):
    tracker, scans = parked(model)
    true_xy = (4.8, 10.6)  # as if the radio were always a metre off here
    tracker.place([Placed("cart", 29, *true_xy, GROUND, 0.1)])
    assert hall.errors_m(tracker.update(scans).xy, true_xy) < 0.4


def test_a_gate_moves_a_tag_at_once_even_to_another_floor_or_beyond_the_survey(model):
    tracker, _ = parked(model)
    now = tracker.place([Placed("cart", 30, 80, -5, UPSTAIRS, 1.0)])
    assert (now.xy.tolist(), now.level.tolist()) == ([[80, -5]], [1])
    assert now.radius_m == pytest.approx([1.0])


def test_unusable_positions_are_left_out(model):
    good = Placed("van", 0, 1, 2, GROUND, 0.0)
    faults = [
        {"level": Level("annex", 0)},
        {"x": np.nan},
        {"y": 1e300},
        {"radius_m": np.inf},
        {"time_s": np.nan},
    ]
    now = Tracker(model).place([good, *(replace(good, tag="odd", **fault) for fault in faults)])
    assert (now.tags, now.xy.tolist()) == (["van"], [[1, 2]])
    assert Tracker(model).place([]).tags == []


def test_a_source_that_lags_far_behind_does_not_drag_a_tag_back(model):
    tracker, scans = parked(model)
    before = tracker.place([Placed("cart", 50, 20, 5, GROUND, 0.2)])
    for after in (tracker.update(scans[:10]), tracker.place([Placed("cart", 40, 1, 1, GROUND, 0.2)])):
        assert (after.xy.tolist(), after.time_s.tolist()) == (before.xy.tolist(), [50])


def test_a_model_that_only_names_places_is_tracked_by_place(model):
    def locate_scans(scans):
        level = np.array([int(scan["b"] > scan["a"]) for scan in scans])
        return Fixes(np.zeros((len(scans), 2)), level, np.zeros(len(scans)))

    tracker = Tracker(
        SimpleNamespace(
            transmitters=("a", "b"),
            levels=(Level(place="dock"), Level(place="gate")),
            places=SimpleNamespace(xy=np.zeros((2, 2)), level=np.arange(2)),
            expected=replace(model.expected, p90_m=0.0),
            locate_scans=locate_scans,
        )
    )
    tracker.use_plans(lambda floor: offices.plan())
    at_gate = [0, 0, 0, 1, 0, 1, 1, 1]
    rows = [
        tracker.update([Scan("van", at, {"a": -60 - at, "b": -90 + 50 * is_})])
        for at, is_ in enumerate(at_gate)
    ]
    assert [row.level[0] for row in rows] == [0, 0, 0, 0, 0, 0, 0, 1]
    assert not any(row.xy.any() or row.radius_m.any() for row in rows)
