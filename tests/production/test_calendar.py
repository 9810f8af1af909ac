from datetime import datetime, time
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from twin.production.calendar import shift_spans, working_spans
from twin.production.shop import Machine, Maintenance, Shift, Shop

BERLIN, HOUR_S = ZoneInfo("Europe/Berlin"), 3600


def at(*moment):
    return datetime(2027, *moment, tzinfo=BERLIN).timestamp()


def shop_of(*shifts, days=range(7), stops=()):
    return Shop(
        machines=[Machine(name="Saw"), Machine(name="Mill")],
        shifts=[Shift(name=f"{start:%H}", days=days, start=start, end=end) for start, end in shifts],
        maintenance=[Maintenance(machine="Saw", start_s=start_s, end_s=end_s) for start_s, end_s in stops],
        time_zone=BERLIN.key,
    )


@pytest.mark.parametrize(("saturday", "hours"), [((3, 20), 8), ((3, 27), 7), ((10, 30), 9)])
def test_a_night_shift_follows_the_wall_clock(saturday, hours):
    (night,) = shift_spans(shop_of((time(22), time(6)), days=[5]), at(*saturday), at(*saturday) + 72 * HOUR_S)
    assert (night.start_s, night.end_s) == (at(*saturday, 22), at(*saturday, 22) + hours * HOUR_S)


def test_shifts_that_change_in_the_skipped_hour_change_at_the_jump():
    shop = shop_of((time(3), time(2, 30)), (time(2, 30), time(3)))
    spans = shift_spans(shop, at(3, 28), at(3, 28, 6))
    assert spans == [("03", at(3, 28), at(3, 28, 3)), ("03", at(3, 28, 3), at(3, 28, 6))]


def test_a_shop_without_shifts_always_works():
    assert working_spans(shop_of(), "Saw", at(3, 1, 5), at(11, 1)) == [(at(3, 1, 5), at(11, 1))]


@given(st.lists(st.tuples(st.integers(-5, 100), st.integers(1, 30)), max_size=5))
def test_a_machine_works_in_its_shifts_outside_its_own_maintenance(windows):
    since_s = at(1, 7, 3)
    stops = [(since_s + first * HOUR_S, since_s + (first + hours) * HOUR_S) for first, hours in windows]
    shop = shop_of((time(14), time(22)), (time(22), time(6)), days=range(5), stops=stops)
    for machine, own in (("Saw", stops), ("Mill", [])):
        spans = working_spans(shop, machine, since_s, since_s + 120 * HOUR_S)
        assert [s for span in spans for s in span] == sorted({s for span in spans for s in span})
        for moment_s in (since_s + (hour + 0.5) * HOUR_S for hour in range(120)):
            day = datetime.fromtimestamp(moment_s - 14 * HOUR_S, BERLIN)
            works = day.weekday() < 5 and day.hour < 16 and not any(a < moment_s < b for a, b in own)
            assert any(a < moment_s < b for a, b in spans) == works
