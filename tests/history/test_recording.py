import numpy as np
import pytest

from benchmarks.walks import Walkers, Walks, length_m, recorded
from tests.history.yard import START_S, Yard
from tests.outage import outage
from twin.demo.site import LAB
from twin.errors import Unavailable
from twin.history import backlog, views
from twin.history.history import Kept
from twin.plan.read import read_plan
from twin.store.ageing import Ageing
from twin.units import DAY_S


def walked_m(walks):
    return recorded(walks)["walked_cm"].sum() / 100


def test_a_still_tag_gets_a_row_a_minute_and_one_as_it_leaves(database):
    yard = Yard(database)
    for _ in range(15):
        yard.report({"cart": (1, 1)}, after_s=10)
    yard.report({"cart": (2, 1)})
    assert yard.story() == [(10, 1, 0), (70, 1, 60), (130, 1, 60), (150, 1, 20), (151, 2, 1)]


def test_silence_is_a_gap_with_no_time_or_distance(database):
    yard = Yard(database)
    yard.report({"cart": (1, 1)})
    yard.report({"cart": (1, 1)}, after_s=5)
    yard.report({}, after_s=61)
    yard.report({"cart": (9, 1)}, after_s=33)
    assert yard.story() == [(1, 1, 0), (6, 1, 5), (100, 9, 0)]
    assert yard.rows()["walked_cm"].sum() == 0


def test_no_line_leads_to_another_floor(database):
    yard = Yard(database)
    yard.report({"cart": (1, 1)}, floor=0)
    yard.report({"cart": (9, 1)}, floor=1)
    assert yard.story() == [(1, 1, 0), (2, 9, 0)]
    assert yard.rows(floor=0)["x_cm"].to_list() == [100]


def test_a_clock_that_is_set_back_spends_no_negative_time(database):
    yard = Yard(database)
    yard.report({"cart": (1, 1)}, after_s=100)
    yard.report({"cart": (2, 1)}, after_s=-50)
    yard.now_s += 100
    assert yard.story() == [(50, 2, 0), (100, 1, 0)]


def test_a_crash_loses_neither_a_move_nor_a_stay_and_repeats_nothing(database):
    yard = Yard(database)
    yard.report({"cart": (1, 1)})
    yard.report({"cart": (2, 1)})
    yard.report({"cart": (2, 1)}, after_s=40)
    yard.twin.save_positions()
    for restart_s in (5, 500):
        assert Yard(database, yard.now_s + restart_s).story() == [(1, 1, 0), (2, 2, 1), (42, 2, 40)]


def test_exact_positions_give_the_length_of_their_way():
    corners = np.array([0, 20, 20 + 10j, 10j, 0])
    at = np.interp(np.arange(70), [0, 20, 30, 50, 60], corners)[:, None]
    assert walked_m(Walks(at, np.zeros(at.shape), at)) == pytest.approx(60, rel=0.02)


@pytest.mark.parametrize("sigma_m", [0.05, 0.3])
def test_jitter_of_a_source_that_states_no_accuracy_is_neither_walked_nor_stored(sigma_m):
    at = np.random.default_rng(0).normal(0, sigma_m, (200, 10, 2)) @ [1, 1j]
    rows = recorded(Walks(at, np.zeros(at.shape), at))
    assert rows["walked_cm"].sum() / 100 < 0.01 * length_m(at)
    assert len(rows) < 0.3 * at.size


def test_distance_by_radio_is_near_the_simulators_truth():
    walkers = Walkers(read_plan(LAB))
    walking, still = walkers.track(5, 200, seed=7), walkers.track(5, 200, seed=8, still=True)
    assert walked_m(walking) == pytest.approx(length_m(walking.truly_at), rel=0.2)
    assert walked_m(still) < 0.1 * length_m(still.at)


def test_a_device_that_reports_every_five_minutes_is_followed_through_a_lost_report(database):
    yard = Yard(database)
    for x, after_s in (0, 1), (10, 300), (20, 300), (30, 600), (40, 300), (50, 3000):
        yard.report({}, after_s / 2)
        yard.report({"pallet": (x, 1)}, after_s / 2)
    assert [spent_s for *_, spent_s in yard.story()] == [0, 0, 300, 600, 300, 0]
    assert yard.rows()["walked_cm"].sum() == 3000
    between = yard.select().during(START_S + 890, START_S + 910)
    assert views.replay(yard.history, between).rows.select("x_cm", "joined").rows() == [
        (2000, False),
        (3000, True),
    ]


def test_the_room_that_is_left_is_told_in_days_at_the_rate_so_far():
    assert Kept(0, 43_200, 10**6, megabytes=50).days_within(2_000) == 20


def test_the_latest_rows_wait_while_nothing_can_be_stored(database, monkeypatch):
    monkeypatch.setattr(backlog, "MOST_ROWS", 4)
    monkeypatch.setattr(backlog, "ROWS_A_WRITE", 2)
    yard = Yard(database)
    yard.report({"cart": (0, 0)})
    with outage(database):
        for x in range(1, 7):
            with pytest.raises(Unavailable):
                yard.report({"cart": (x, 0)})
    yard.history.step()
    assert [x for _, x, _ in Yard(database, yard.now_s).story()] == [0, 3, 4, 5, 6]


def test_a_clock_that_leaps_ahead_and_comes_back_deletes_nothing(database):
    yard = Yard(database)
    yard.report({"cart": (1, 0)})
    for after_s in (3e7, 3600, -3e7):
        yard.report({}, after_s)
    assert yard.story() == [(1, 1, 0)]


def test_a_clock_that_is_far_ahead_at_the_start_is_doubted_for_a_day_across_restarts(database):
    def believed_s(at_s):
        (ageing := Ageing(database, lambda: at_s)).remember()
        return ageing.now_s()

    moments_s = [1e9, 2e9, 2e9 + DAY_S / 2, 2e9 + DAY_S]
    assert list(map(believed_s, moments_s)) == [1e9, 1e9, 1e9, 2e9 + DAY_S]
