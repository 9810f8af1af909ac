import pickle
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.models import hall
from twin.levels import Level
from twin.radio.survey import Scan
from twin.radio.tracking import BRIDGED_S, Tracker, track
from twin.radio.training import train

WEST, EAST = (4.0, 10.0), (26.0, 10.0)


@pytest.fixture(scope="module")
def model():
    return train(hall.survey())


def scans_at(xy, times_s, floor=0, tag="cart"):
    xy = np.broadcast_to(xy, (len(times_s), 2))
    heard = hall.as_dicts(hall.measure(xy, np.random.default_rng(int(abs(times_s[0]))), floor))
    return [Scan(tag, time_s, rssi_dbm) for time_s, rssi_dbm in zip(times_s, heard, strict=True)]


def as_single_readings(scans):
    return [
        Scan(scan.tag, scan.time_s - 0.9 + 0.03 * number, {name: dbm})
        for scan in scans
        for number, (name, dbm) in enumerate(scan.rssi_dbm.items())
    ]


def settled(model):
    """A tracker that has followed a cart in the west until second 119, and its position."""
    tracker = Tracker(model)
    return tracker, tracker.update(scans_at(WEST, range(100, 120)))


def follow_crowd(model, speed_m_s, every_s=1):
    """The truth, the tracked positions and radii, and the unsmoothed fixes, as (seconds, tags, ...)."""
    random, tracker = np.random.default_rng(0), Tracker(model)
    truth = np.stack([hall.walk(speed_m_s, 60 * every_s, random) for _ in range(40)], axis=1)[::every_s]
    steps = []
    for step, xy in enumerate(truth):
        heard = hall.as_dicts(hall.measure(xy, random))
        now = tracker.update([Scan(str(tag), step * every_s, dbm) for tag, dbm in enumerate(heard)])
        steps.append((now.xy, now.radius_m, model.locate_scans(heard).xy))
    return truth, *map(np.array, zip(*steps, strict=True))


@pytest.mark.parametrize(
    ("speed_m_s", "every_s", "most"), [(0, 1, 0.75), (0.3, 1, 0.85), (1.2, 1, 0.95), (1.2, 30, 1.03)]
)
def test_tracking_beats_unsmoothed_fixes_and_its_radius_holds(model, speed_m_s, every_s, most):
    truth, xy, radius_m, unsmoothed = follow_crowd(model, speed_m_s, every_s)
    error_m = hall.errors_m(xy, truth)
    assert error_m.mean() < most * hall.errors_m(unsmoothed, truth).mean()
    assert 0.85 < np.mean(error_m <= radius_m) < 0.97


def test_a_still_tag_stands_still(model):
    _, xy, _, _ = follow_crowd(model, speed_m_s=0)
    assert np.median(hall.errors_m(xy[31:], xy[30:-1])) < 0.1


def test_the_first_scan_gives_its_own_fix_at_once(model):
    (scan,) = scans_at(WEST, [5.0])
    now, fix = Tracker(model).update([scan]), model.locate_scans([scan.rssi_dbm])
    assert (now.tags, now.time_s.tolist(), now.level.tolist()) == (["cart"], [5.0], [0])
    assert now.xy == pytest.approx(fix.xy)
    assert now.radius_m == pytest.approx(fix.radius_m)


def test_a_scan_with_nothing_known_gives_no_row(model):
    tracker, _ = settled(model)
    useless = [Scan("cart", 121, {"stranger": -40}), Scan("new", 121, {}), Scan("odd", 1, {"ap0": np.nan})]
    assert tracker.update([*useless, Scan("timeless", np.nan, {"ap0": -50})]).tags == []
    assert tracker.update([]).xy.shape == (0, 2)


def test_single_readings_are_tracked_as_well_as_whole_scans(model):
    scans = scans_at(WEST, range(100, 120))
    whole, merged = Tracker(model).update(scans), Tracker(model).update(as_single_readings(scans))
    assert hall.errors_m(merged.xy, whole.xy) < 0.5


@given(cuts=st.lists(st.integers(0, 120), max_size=8), singly=st.booleans(), seed=st.integers(0, 99))
def test_neither_batching_nor_order_in_a_batch_changes_a_track(model, cuts, singly, seed):
    scans = scans_at(WEST, range(1, 7)) + scans_at(EAST, range(2, 6), floor=1, tag="van")
    scans = sorted(as_single_readings(scans) if singly else scans, key=lambda scan: scan.time_s)
    at_once, in_parts = Tracker(model), Tracker(model)
    at_once.update(scans)
    for part in np.split(np.arange(len(scans)), sorted(cuts)):
        in_parts.update([scans[at] for at in np.random.default_rng(seed).permutation(part)])
    expected, found = (tracker.at({"cart": 6, "van": 6}) for tracker in (at_once, in_parts))
    assert found.level.tolist() == [0, 1]
    assert found.xy == pytest.approx(expected.xy)
    assert found.radius_m == pytest.approx(expected.radius_m)


def test_a_repeated_scan_adds_no_confidence(model):
    tracker, (scan,) = Tracker(model), scans_at(WEST, [0])
    rows = [tracker.update([replace(scan, time_s=second)]) for second in range(5)]
    assert all((row.xy == rows[0].xy).all() for row in rows)
    assert (np.diff([row.radius_m[0] for row in rows]) > 0).all()
    assert rows[-1].time_s == 4


def test_late_scans_do_not_move_a_tag(model):
    tracker, before = settled(model)
    after = tracker.update(scans_at(EAST, range(50, 60)))
    assert (after.xy.tolist(), after.time_s) == (before.xy.tolist(), 119)


@pytest.mark.parametrize("jump_s", [-3600, -30, 3600, 1e9])
def test_a_tag_is_followed_again_soon_after_its_clock_jumps(model, jump_s):
    tracker, _ = settled(model)
    for scan in scans_at(EAST, 120 + jump_s + np.arange(5)):
        now = tracker.update([scan])
    assert hall.errors_m(now.xy, EAST) < 4
    assert now.time_s == 124 + jump_s


def test_one_scan_from_the_future_does_not_freeze_a_tag(model):
    tracker, _ = settled(model)
    for scan in scans_at(WEST, [4e9]) + scans_at(EAST, range(121, 126)):
        now = tracker.update([scan])
    assert hall.errors_m(now.xy, EAST) < 4


def test_a_flicker_keeps_the_floor_and_three_scans_change_it(model):
    tracker, _ = settled(model)
    floors = [1, 0, 1, 0, 0, 1, 1, 1, 0, 1]
    scans = scans_at(WEST, range(120, 130), np.array(floors))
    assert [tracker.update([scan]).level[0] for scan in scans[:8]] == [0, 0, 0, 0, 0, 0, 0, 1]


def test_after_a_gap_one_scan_changes_the_floor(model):
    tracker, _ = settled(model)
    assert tracker.update(scans_at(WEST, [149], floor=1)).level.tolist() == [1]


def test_a_track_carries_on_under_a_model_that_numbers_its_floors_differently(model):
    survey = hall.survey()
    reversed_model = train(replace(survey, level=1 - survey.level, levels=survey.levels[::-1]))
    tracker, before = settled(model)
    tracker.use(reversed_model)
    carried = tracker.at({"cart": 119})
    assert (carried.xy.tolist(), carried.level.tolist()) == (before.xy.tolist(), [1])
    assert tracker.update(scans_at(WEST, [120])).radius_m < 1.2 * before.radius_m


@pytest.mark.parametrize("levels", [(Level("hall", 0),), (Level("annex", "G"),)])
def test_a_model_of_another_site_takes_over_at_the_next_scan(model, levels):
    survey = hall.survey(floors=1)
    tracker, _ = settled(model)
    tracker.use(train(replace(survey, xy=survey.xy + 500, levels=levels)))
    repeated = replace(scans_at(WEST, range(100, 120))[-1], time_s=120)
    assert hall.errors_m(tracker.update([repeated]).xy - 500, WEST) < 5


def test_a_forgotten_tag_leaves_nothing_to_the_next(model):
    tracker, _ = settled(model)
    other = tracker.update(scans_at(EAST, [119], tag="other"))
    tracker.forget("cart")
    tracker.forget("never seen")
    scans = scans_at(WEST, [120], tag="van")
    assert tracker.update(scans).xy == pytest.approx(Tracker(model).update(scans).xy)
    assert tracker.at({"other": 119}).xy == pytest.approx(other.xy)


def test_memory_does_not_grow_with_scans_or_forgotten_tags(model):
    tracker, sizes = Tracker(model), []
    for start in range(1000, 1500, 50):
        scans = as_single_readings(scans_at(WEST, range(start, start + 50)))
        tracker.update(
            [replace(scan, rssi_dbm=scan.rssi_dbm | {f"{scan.time_s}": -70}) for scan in scans[:1]]
        )
        tracker.update(scans + scans_at(EAST, [start], tag=str(start)))
        tracker.forget(str(start))
        sizes.append(len(pickle.dumps(tracker)))
    assert sizes[-1] < sizes[1] + 500


def test_track_gives_a_row_for_each_tag_and_second(model):
    scans = scans_at(WEST, [10.2, 10.7, 13.5]) + scans_at(EAST, [12.0], floor=1, tag="van")
    rows = list(track(model, scans))
    assert [(row.time_s, row.tag, row.floor) for row in rows] == [
        (11, "cart", 0),
        *((second, tag, floor) for second in (12, 13, 14) for tag, floor in (("cart", 0), ("van", 1))),
    ]
    assert rows[0].radius_m < rows[1].radius_m < rows[3].radius_m
    assert list(track(model, [])) == []


def test_track_never_looks_ahead(model):
    scans = as_single_readings(scans_at(hall.walk(1.2, 20, np.random.default_rng(0)), np.arange(20) + 1.4))
    early = list(track(model, [scan for scan in scans if scan.time_s <= 10]))
    assert early == [row for row in track(model, scans) if row.time_s <= 10]


def test_track_does_not_fill_a_gap_of_days(model):
    seconds = [row.time_s for row in track(model, scans_at(WEST, [0, 300_000]))]
    assert seconds == [*range(BRIDGED_S + 1), 300_000]
