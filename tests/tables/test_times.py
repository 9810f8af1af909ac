from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from twin.errors import InputError
from twin.tables import epoch_seconds

MOMENT_S = datetime(2026, 1, 31, 14, 5, 9, tzinfo=UTC).timestamp()


@pytest.fixture(scope="session")
def times(table_of):
    def read(*cells, heading="time", date_order=None):
        table = table_of(f"{heading};machine\n" + "".join(f"{cell};a\n" for cell in cells))
        return epoch_seconds(table.columns[0], date_order=date_order).tolist()

    return read


@pytest.mark.parametrize(
    "cell",
    [
        "2026-01-31T14:05:09Z",
        "2026-01-31 15:05:09.000+01:00",
        "2026-01-31T09:05:09-0500",
        "2026-01-31 14:05:09 +0000 UTC",
        "2026/1/31 14:05:09",
        "31/01/2026 14:05:09",
        "31.01.26, 14:05:09",
        "1/31/2026 2:05:09\u202fPM",
        "31-Jan-2026 14:05:09",
        "January 31st, 2026 2:05:09 p.m.",
        "Sat Jan 31 14:05:09 2026",
        "Sat, 31 Jan 2026 14:05:09 GMT",
        "20260131T140509",
        "20260131140509",
        "2026-01-31_14-05-09",
        "1769868309",
        "1769868309000",
        "1769868309000000000",
        "46053.5869097222",
    ],
)
def test_each_spelling_is_the_same_moment(times, cell):
    assert times(cell) == [MOMENT_S]


def test_small_numbers_are_seconds_unless_the_heading_has_a_unit(times):
    assert times("0", "1,5", "45000,25") == [0, 1.5, 45000.25]
    assert times("1500", heading="time (ms)") == [1.5]


def test_day_or_month_first_is_settled_by_any_row_or_else_asked(times):
    february_1_s = datetime(2026, 2, 1, tzinfo=UTC).timestamp()
    assert times("01/02/2026", "13/02/2026")[0] == february_1_s
    assert times("02/01/2026", "02/13/2026")[0] == february_1_s
    assert times("02/01/2026", date_order="mdy") == times("01.02.2026") == [february_1_s]
    with pytest.raises(InputError, match=r"line 3: '02/01/2026'.* option date_order"):
        times("01/01/2026", "02/01/2026")


@pytest.mark.parametrize("date", ["31/01/2026", "20260131", "46053"])
def test_a_clock_falls_on_the_day_of_the_date_column(table_of, date):
    day, clock = table_of(f"date,time\n{date},14:05:09\n").columns
    assert epoch_seconds(clock, day).tolist() == [MOMENT_S]


def test_a_bare_clock_runs_on_past_midnight(times):
    assert times("23:59:59.5", "00:00:01") == [86_399.5, 86_401]


def test_a_missing_time_is_nan(times):
    assert np.isnan(times("2026-01-31", "", "n/a")[1:]).all()


@pytest.mark.parametrize("cell", ["2026-02-30 10:00", "2026-01-31 25:00", "soon", "12"])
def test_an_impossible_time_is_refused_with_its_line(times, cell):
    with pytest.raises(InputError, match=f"line 4: '{cell}' in the column 'time' is not a time"):
        times("2026-01-31 10:00", "2026-01-31 10:01", cell)


@given(
    st.datetimes(datetime(2001, 1, 1), datetime(2090, 1, 1)),
    st.sampled_from(["%Y-%m-%dT%H:%M:%S.%f", "%d.%m.%Y %H:%M:%S,%f", "%b %d %Y %I:%M:%S.%f %p"]),
)
def test_any_moment_comes_back(times, moment, layout):
    assert times(moment.strftime(layout)) == [pytest.approx(moment.replace(tzinfo=UTC).timestamp(), abs=1e-5)]


def test_only_times_read_off_a_wall_clock_are_in_the_zone(table_of):
    def seconds(text):
        *dates, times = table_of(text).columns
        return epoch_seconds(times, *dates, zone=ZoneInfo("Europe/Berlin")).tolist()

    noon_s = 1_814_443_200  # 2027-07-01 in UTC
    assert seconds("time\n2027-07-01T14:00\n2027-07-01T12:00Z\n2027-07-01T13:00+01:00\n") == [noon_s] * 3
    assert seconds("date,time\n2027-07-01,14:00\n") == seconds(f"time\n{noon_s}\n") == [noon_s]
    assert seconds("machine,time (UTC)\n2027-07-01,12:00\n") == [noon_s]


def test_a_log_runs_on_through_the_hour_that_comes_twice(table_of):
    clocks = ("01:40", "02:10", "02:50", "02:49", "02:10", "02:40", "03:10")
    (times,) = table_of("time\n" + "".join(f"2027-10-31T{clock}\n" for clock in clocks)).columns
    seconds = epoch_seconds(times, zone=ZoneInfo("Europe/Berlin"))
    assert ((seconds - seconds[0]) / 60).tolist() == [0, 30, 70, 69, 90, 120, 150]
