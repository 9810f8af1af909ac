import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from twin.radio.names import heard_dbm, transmitter_key


@pytest.mark.parametrize(
    "name",
    ["0A-1B-2C-03-4E-5F", " 0a1b2c034e5f ", "0a1b.2c03.4e5f", "a:1b:2c:3:4e:5f", "RSSI_0A_1B_2C_03_4E_5F"],
)
def test_every_spelling_of_a_mac_address_is_one_key(name):
    assert transmitter_key(name) == "0a:1b:2c:03:4e:5f"


def test_other_names_keep_their_separators():
    assert [transmitter_key(name) for name in (" AP-1 ", "Cafe\u0301")] == ["ap-1", "café"]


@given(st.text() | st.text("0aF:-. ", min_size=11, max_size=17))
def test_a_key_is_its_own_key(name):
    assert transmitter_key(transmitter_key(name)) == transmitter_key(name)


@pytest.mark.parametrize("value", [100, 0, 127, 255, -200, -150, math.nan, math.inf, -math.inf])
def test_marks_of_silence_are_not_heard(value):
    assert heard_dbm(value) is None


def test_weak_and_unsigned_readings_are_heard():
    assert [heard_dbm(value) for value in (-58.5, 58, -100, -140, 118)] == [-58.5, -58, -100, -140, -118]
