import pytest
from hypothesis import given
from hypothesis import strategies as st

from twin.errors import InputError
from twin.radio.survey import Scan

TWO_SCANS = [{"a": -50, "b": -60}, {"a": -52, "b": -62}]


@pytest.mark.parametrize(
    "rows",
    [
        pytest.param("time,receiver,rssi 10.1,a,-50 10.1,b,-60 10.6,a,-52 10.6,b,-62", id="one time a scan"),
        pytest.param("time,bssid,level 10.1,a,-49 10.2,b,-60 10.7,a,-51 11.1,a,-52 11.3,b,-62", id="windows"),
        pytest.param("time,gateway,rssi 10,a,-50 12,b,-60 20,a,-52 22,b,-62", id="slow rounds"),
        pytest.param("time,mac,rssi 9:05,a,-50 9:05,b,-60 9:05,a,-52 9:05,b,-62", id="minutes only"),
        pytest.param("scan_id,ap,rss 7,a,-50 3,a,-52 3,b,-62 7,b,-60", id="numbered scans"),
        pytest.param("who,signal a,-50 b,-60 b,-62 a,-52", id="no times"),
        pytest.param("beacon,rssi a,50 a,52 b,60 b,62", id="sorted by receiver"),
        pytest.param("t,mac,gateway,rssi 1,m,a,-50 1,n,a,-52 1,m,b,-60 1,n,b,-62", id="two tags"),
    ],
)
def test_rows_of_a_long_table_gather_into_scans(survey_of, scans_of, heard, rows):
    header, *lines = rows.split()
    assert heard(scans_of("\n".join([header, *lines]))) == TWO_SCANS
    survey = survey_of("\n".join([f"{header},snr,x,y", *(f"{line},-7.5,0.1,0.7" for line in lines)]))
    assert heard(survey.fingerprints) == TWO_SCANS
    assert survey.xy.tolist() == [[0.1, 0.7]] * 2


def test_a_scan_never_spans_two_places(survey_of):
    survey = survey_of("time,receiver,rssi,x,y\n1.1,a,-50,0,0\n1.2,b,-60,0,0\n1.3,a,-52,1,0\n1.4,b,-62,1,0\n")
    assert survey.xy.tolist() == [[0, 0], [1, 0]]


def test_a_window_of_a_walk_lies_at_its_mean_position(survey_of, heard):
    text = "time,receiver,rssi,x,y\n0.5,a,-50,0,0\n1.5,a,-54,0.125,0\n2.5,a,-70,0.25,0\n"
    survey = survey_of(text, window_s=2)
    assert survey.xy.tolist() == [[0.0625, 0], [0.25, 0]]
    assert heard(survey.fingerprints) == [{"a": -52}, {"a": -70}]


def test_scans_keep_their_rows_whatever_their_coordinates(scans_of, heard):
    scans = scans_of("x,y,ap1,ap2\n?,unknown,-50,100\n,,100,100\n\n,,0,-60\n,,,\n")
    assert heard(scans) == [{"ap1": -50}, {}, {"ap2": -60}]


def test_bare_separators_are_a_silent_scan_only_where_signals_are_all_there_is(scans_of, heard):
    assert heard(scans_of("ap1,ap2\n,\n-50,\n")) == [{}, {"ap1": -50}]
    assert heard(scans_of("ap1,ap2\n,\n")) == [{}]
    assert heard(scans_of("id,ap1,ap2\n1,,\n,,\n2,-50,\n")) == [{}, {"ap1": -50}]


def test_a_scan_may_have_only_addresses_that_look_like_numbers(scans_of, heard):
    assert heard(scans_of("00:11:22:33:44:55,001122334400\n-50,NaN\n")) == [{"00:11:22:33:44:55": -50}]


def test_a_long_recording_is_single_readings_in_time_order(recording_of):
    text = """Time,Tag,Receiver,RSSI [dBm],SNR
2026-01-01T10:00:01.5Z,Cart7,AA-BB-CC-00-11-22,−74.7,3
2026-01-01T10:00:00Z,,Rx2,-110,-9
2026-01-01T10:00:02Z,Cart7,Rx2,100,0
,Cart7,Rx2,-80,0
"""
    recording = recording_of(text)
    assert recording.scans == [
        Scan("tag", 1767261600, {"rx2": -110}, {"rx2": -9}),
        Scan("Cart7", 1767261601.5, {"aa:bb:cc:00:11:22": -74.7}, {"aa:bb:cc:00:11:22": 3}),
    ]
    assert "Left out line 5: no time." in recording.notes


def test_a_wide_recording_without_times_has_a_scan_a_second(recording_of):
    assert recording_of("PHONEID,ap1,ap2\n13,-50,-60\n14,100,100\n").scans == [
        Scan("13", 0, {"ap1": -50, "ap2": -60}),
        Scan("14", 1, {}),
    ]


def test_the_order_of_a_date_matters_to_a_recording_but_not_to_a_survey(recording_of, survey_of):
    text = "date,time,receiver,rssi,x,y\n02/01/2026,10:00:01,a,-50,1,2\n"
    assert survey_of(text).report.scans == 1
    with pytest.raises(InputError, match="option date_order"):
        recording_of(text)
    assert recording_of(text, date_order="dmy").scans[0].time_s == 1767348001


_NAMES = ["x", "y", "floor", "time", "date", "tag", "scan", "receiver", "rssi", "ap1", "AP1", "dock", ""]
_CELLS = ["", "-50", "-110", "100", "0", "1,5", "1.234", "n/a", "a", "10:00", "2026-01-31", "1e300"]


@given(st.lists(st.sampled_from(_NAMES), min_size=1, max_size=7), st.data())
def test_any_table_is_read_or_refused_by_name(survey_of, scans_of, recording_of, names, data):
    row = st.lists(st.sampled_from(_CELLS), min_size=len(names), max_size=len(names))
    text = "\n".join(map(";".join, [names, *data.draw(st.lists(row, max_size=4))]))
    for read in (survey_of, scans_of, recording_of):
        try:
            read(text)
        except InputError as error:
            assert str(error).startswith("survey.csv")
