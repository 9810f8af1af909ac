import numpy as np
import pytest

from models.signals.arrivals import ACCELERATION_M_S2, Links, Seen, expect, free_time_s
from models.signals.lookahead import HEADWAY_S, START_UP_S, Layout, foresee

CHANGE_S = 4.0
TWO_STREETS = Layout(np.array([[2, 0], [0, 2]]), np.full(2, 5.0), np.array([[0, CHANGE_S], [CHANGE_S, 0]]))


def queues(*vehicles, green_for_s=0.0, arrivals_per_s=(0.0, 0.0)):
    """Each is (link, distance, speed, seconds stood). The first street has green."""
    link, *rest = np.array(sorted(vehicles), float).reshape(-1, 4).T.copy()
    flows = np.array(arrivals_per_s), np.full(2, 5.0)
    links = Links(np.arange(2), np.full(2, 10.0), np.array([2, 0]), np.full(2, green_for_s), *flows)
    return expect(Seen(link.astype(np.int64), *rest), links, 2)


@pytest.mark.parametrize("count", [1, 3, 6])
def test_a_queue_at_red_costs_what_arithmetic_says(count):
    kept, changed, successor = foresee(TWO_STREETS, queues(*[(1, 0, 0, 9)] * count), 0)
    assert changed == pytest.approx(sum(CHANGE_S + START_UP_S + place * HEADWAY_S for place in range(count)))
    assert (kept, successor) == (pytest.approx(changed + count), 1)


def test_green_is_kept_for_a_platoon_although_one_waits():
    platoon = [(0, 10 + 20 * place, 10, 0) for place in range(4)]
    kept, changed, _ = foresee(TWO_STREETS, queues(*platoon, (1, 0, 0, 9)), 0)
    assert kept < changed


def test_green_is_not_kept_for_a_queue_that_cannot_move():
    blocked = [(0, 7 * place, 0, 30) for place in range(5)]
    kept, changed, _ = foresee(TWO_STREETS, queues(*blocked, (1, 0, 0, 9), green_for_s=30.0), 0)
    assert changed < kept


def test_an_empty_junction_turns_to_the_street_that_is_usually_busy():
    kept, changed, _ = foresee(TWO_STREETS, queues(arrivals_per_s=(0.0, 0.5)), 0)
    assert changed <= kept
    kept, changed, _ = foresee(TWO_STREETS, queues(arrivals_per_s=(0.5, 0.0)), 0)
    assert kept < changed


def test_free_time_matches_driving_it_in_small_steps():
    for distance_m, speed_m_s in np.random.default_rng(0).uniform((1, 0), (150, 14), (20, 2)):
        speeds = np.minimum(14.0, speed_m_s + ACCELERATION_M_S2 * np.arange(0, 40, 0.001))
        driven_s = np.searchsorted(np.cumsum(speeds) * 0.001, distance_m) * 0.001
        assert free_time_s(distance_m, speed_m_s, 14.0) == pytest.approx(driven_s, abs=0.01)
