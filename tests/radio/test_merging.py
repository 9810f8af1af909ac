import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from twin.errors import InputError
from twin.levels import Level
from twin.radio.merging import merge, take
from twin.radio.reading import read_survey

MONDAY = "x,y,floor,phone,time,ap1,ap2,ap2 snr\n0,0,1,A,10,-50,-60,0\n1,0,2,B,11,,-61,4\n1,0,2,A,12,-52,,\n"


@pytest.fixture(scope="module")
def survey_of(tmp_path_factory):
    path = tmp_path_factory.mktemp("merging") / "survey.csv"

    def read(text):
        path.write_text(text)
        return read_survey(path)

    return read


def test_a_part_keeps_the_numbering_and_recounts_the_report(survey_of):
    whole = survey_of(MONDAY)
    part = take(whole, [2, 1])
    assert part.fingerprints.rssi_dbm.toarray().tolist() == [[-52, 0], [0, -61]]
    assert (part.levels, part.level.tolist(), part.time_s.tolist()) == (whole.levels, [1, 1], [12, 11])
    assert (part.report.scans, part.report.places, part.report.floors) == (2, 1, 1)
    assert take(whole, []).report.scans == 0


@given(st.lists(st.booleans(), min_size=3, max_size=3))
def test_parts_merge_back_into_the_whole(survey_of, mask):
    whole, mask = survey_of(MONDAY), np.array(mask)
    merged = merge([take(whole, mask), take(whole, ~mask)])
    back = take(merged, np.argsort(merged.time_s))
    assert (back.fingerprints.rssi_dbm != whole.fingerprints.rssi_dbm).nnz == 0
    np.testing.assert_array_equal(back.fingerprints.snr_db.data, whole.fingerprints.snr_db.data)
    assert (back.level.tolist(), back.device.tolist()) == ([0, 1, 1], [0, 1, 0])
    assert merged.report == whole.report


def test_transmitters_levels_and_devices_are_matched_by_name(survey_of):
    tuesday = survey_of("x,y,floor,phone,bssid,ssid,rssi\n5,5,2,B,ap0,,-80\n5,5,2,B,AP2,Plant,-70\n")
    merged = merge([survey_of(MONDAY), tuesday, survey_of("x,y,floor,ap1\n0,0,3,-40\n")])
    scans = merged.fingerprints
    assert (scans.transmitters, scans.ssids) == (("ap1", "ap2", "ap0"), (None, "Plant", None))
    assert scans.rssi_dbm.toarray()[3:].tolist() == [[0, -70, -80], [-40, 0, 0]]
    np.testing.assert_array_equal(scans.snr_db.data, [np.nan, 0, 4, *[np.nan] * 4])
    np.testing.assert_array_equal(merged.time_s, [10, 11, 12, np.nan, np.nan])
    assert [merged.levels[at].floor for at in merged.level] == [1, 2, 2, 2, 3]
    assert [merged.device_names[at] for at in merged.device] == ["A", "B", "A", "B", ""]
    assert merged.report.summary == "6 rows: 5 scans at 4 places on 3 floors, with 3 transmitters"


def test_one_survey_comes_back_as_it_is(survey_of):
    survey = survey_of(MONDAY)
    assert merge([survey]) is survey


def test_a_survey_without_building_or_floor_joins_the_only_building_on_floor_0(survey_of):
    named = survey_of("x,y,building,floor,ap1\n0,0,North,0,-50\n0,0,North,1,-60\n")
    merged = merge([survey_of("x,y,ap1\n1,1,-55\n"), named])
    assert (merged.levels, merged.level.tolist()) == ((Level("North", 0), Level("North", 1)), [0, 0, 1])
    assert "put on floor 0" in merged.report.notes[-1]


@pytest.mark.parametrize(
    ("other", "cause"),
    [
        ("place,ap1\ndock,-50\n", "names its places and another gives coordinates"),
        ("x,y,building,ap1\n0,0,A,-50\n0,0,B,-50\n", "names no building, and the others cover A, B"),
        (MONDAY, "names no floor, and the others cover the floors 1, 2"),
    ],
)
def test_surveys_that_cannot_be_lined_up_are_refused(survey_of, other, cause):
    with pytest.raises(InputError, match=cause):
        merge([survey_of("x,y,ap1\n1,1,-55\n"), survey_of(other)])
