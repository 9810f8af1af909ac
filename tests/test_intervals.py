import pytest

from twin.intervals import interval


def test_an_interval_is_students():
    found = interval([1, 2, 3])
    assert (found.low, found.mean, found.high) == pytest.approx((2 - 2.484, 2, 2 + 2.484), abs=1e-3)
