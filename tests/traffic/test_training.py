from types import SimpleNamespace

import pytest

from twin.traffic.training import clearly_better


def runs(delays_s, free_trip_s=30):
    return [SimpleNamespace(mean_delay_s=each, mean_trip_s=each + free_trip_s) for each in delays_s]


@pytest.mark.parametrize(
    ("after", "adopted"),
    [
        (runs([19.0, 29.1, 24.0]), True),
        (runs([17.0, 31.0, 24.5]), False),  # better on average, by luck
        (runs([15.0, 25.0, 20.1], free_trip_s=40), False),  # lower speed limits hide the delay
    ],
)
def test_a_policy_is_adopted_only_for_a_real_gain(after, adopted):
    assert clearly_better(runs([20.0, 30.0, 25.0]), after) == adopted


def test_one_run_proves_nothing():
    assert not clearly_better(runs([20.0]), runs([10.0]))
