import numpy as np
import pytest

from twin.errors import InputError
from twin.levels import Level


def labelled(header, labels):
    rows = [f"{-60 - at},{-70 - 2 * at},{-90 + at},-81,{label}" for at, label in enumerate(labels)]
    return "\n".join([f"Rx1,Rx2,Rx3,Rx4,{header}", *rows])


@pytest.mark.parametrize("header", ["place", "Class", "Reference Point", "Output", "ID", "Node", "Titik"])
@pytest.mark.parametrize("labels", [("2", "10"), ("34", "35"), ("Dock", "Mill"), ("007", "008")])
def test_one_label_beside_the_receivers_names_the_places(survey_of, header, labels):
    survey = survey_of(labelled(header, labels * 3))
    assert survey.levels == tuple(Level(place=label) for label in labels)
    assert survey.level.tolist() == [0, 1] * 3
    assert survey.fingerprints.transmitters == ("rx1", "rx2", "rx3", "rx4")
    assert not survey.xy.any()
    assert (survey.report.places, survey.report.floors) == (2, 1)


@pytest.mark.parametrize(
    ("header", "labels"), [("row", "123456"), ("heading", "121212"), ("UserID", "121212"), ("y", "121212")]
)
def test_an_index_or_a_quantity_is_no_label(survey_of, header, labels):
    with pytest.raises(InputError, match="the column x is missing"):
        survey_of(labelled(header, labels))


def test_the_option_place_chooses_between_two_labels(survey_of):
    text = labelled("Shift,Bin", ["early,A", "late,A", "early,B", "late,B"])
    with pytest.raises(InputError, match="any of 'Shift', 'Bin' could name the places"):
        survey_of(text)
    assert [level.place for level in survey_of(text, place="bin").levels] == ["A", "B"]
    with pytest.raises(InputError, match="no column 'bay'"):
        survey_of(text, place="bay")


def test_places_keep_their_floors_and_rows_without_one_are_left_out(survey_of):
    survey = survey_of("x,y,room,floor,ap1\n,,Dock,1,-50\n,,dock,2,-60\n,,,2,-70\n")
    assert survey.levels == (Level(None, 1, "Dock"), Level(None, 2, "Dock"))


@pytest.mark.parametrize(
    "header", ["Rx1,Rx2,Rx2 SNR,Rx1 SNR", "RSSI_1,RSSI_2,SNR_2 (dB),SNR_1 (dB)", "Rx1,Rx2,snr2,snr1"]
)
def test_wide_snr_columns_go_with_their_receivers(survey_of, header):
    scans = survey_of(f"x,y,{header}\n0,0,-60,-70,0,-2.5\n1,0,,-71,,9\n").fingerprints
    assert scans.snr_db.indices.tolist() == scans.rssi_dbm.indices.tolist() == [0, 1, 1]
    np.testing.assert_array_equal(scans.snr_db.data, [-2.5, 0, np.nan])


def test_a_long_survey_keeps_snr_networks_devices_and_times(survey_of):
    survey = survey_of(
        "time,phone,packet,x,y,bssid,ssid,rssi,snr\n"
        "100,Pixel,1,0,0,b,,-50,3\n101,Pixel,1,0,0,b,Plant,-52,-3\n101,Pixel,1,0,0,a,,-70,\n"
        "107,Nokia,2,1,0,b,Plant,-60,4\n"
    )
    np.testing.assert_array_equal(survey.fingerprints.snr_db.data, [np.nan, 0, 4])
    assert survey.fingerprints.ssids == (None, "Plant")
    assert [survey.device_names[at] for at in survey.device] == ["Pixel", "Nokia"]
    assert survey.time_s.tolist() == [100, 107]


def test_unreadable_times_do_not_stop_a_wide_survey(survey_of):
    survey = survey_of("x,y,time,ap1\n0,0,after lunch,-50\n")
    assert survey.time_s is None
    assert "line 2: 'after lunch'" in survey.report.notes[-1]
