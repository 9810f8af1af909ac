import numpy as np
import pytest

from twin.errors import InputError
from twin.levels import Level

ROWS = 30
_random = np.random.default_rng(0)
DBM = _random.integers(-90, -35, (6, ROWS))
GAPPY = np.where(_random.random((6, ROWS)) < 0.4, 100, DBM)


def csv_of(columns):
    columns = {"x": np.arange(ROWS) % 5, "y": np.arange(ROWS) // 5, **columns}
    rows = [columns, *zip(*columns.values(), strict=True)]
    return "".join(",".join(map(str, row)) + "\n" for row in rows)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        *((name, DBM[5]) for name in ("heading", "Mag_Z", "AP9_SNR", "noise (dBm)", "mean RSSI", "AP1_x")),
        *((name, DBM[5]) for name in ("UserID", "txPower", "rssi", "wobble")),
        *((name, -DBM[5]) for name in ("ap_count", "wifi score", "wobble")),
        *((name, np.arange(ROWS)) for name in ("", "Unnamed: 0", "zeile")),
        ("z", np.full(ROWS, -1.5)),
        ("wobble", np.linspace(-180, 180, ROWS)),
        ("wifi enabled", np.arange(ROWS) % 2),
        ("remarks", ["fine"] * ROWS),
    ],
)
def test_other_columns_are_left_out_and_reported(survey_of, name, values):
    survey = survey_of(csv_of({name: values, "AP1": DBM[0], "AP2": DBM[1], "AP3": DBM[2]}))
    assert survey.fingerprints.transmitters == ("ap1", "ap2", "ap3")
    assert any(note.startswith("Left out") and name.split(" (")[0] in note for note in survey.report.notes)


@pytest.mark.parametrize("sign", [1, -1])
def test_transmitters_with_plain_names_are_known_by_their_values(survey_of, sign):
    columns = {"Paint shop": sign * DBM[0], "Dock": sign * DBM[1], "nummer": np.arange(20, 20 + ROWS)}
    survey = survey_of(csv_of({**columns, "firmware": np.full(ROWS, 42), "tilt": DBM[2] / 20}))
    assert survey.fingerprints.transmitters == ("paint shop", "dock")
    assert np.array_equal(survey.fingerprints.rssi_dbm.toarray().T, DBM[:2])


@pytest.mark.parametrize(
    "name",
    [
        "eduroam",
        "Gateway",
        "North",
        "RSSI M",
        "AP X",
        "12:34:56:78:90:12",
        "AP1 (5 GHz)",
        "AP_Quality",
        "My Time Capsule",
        "DIRECT-x1-HP",
    ],
)
def test_an_oddly_named_transmitter_that_goes_unheard_like_the_rest_is_kept(survey_of, name):
    survey = survey_of(csv_of({"AP1": GAPPY[0], "AP2": GAPPY[1], name: GAPPY[2]}))
    assert survey.fingerprints.transmitters == ("ap1", "ap2", name.casefold())


def test_numbered_columns_stand_together(survey_of):
    columns = {"b1": DBM[0], "b2": DBM[1], "b3": np.full(ROWS, -200), "wobble": DBM[2]}
    assert survey_of(csv_of(columns)).fingerprints.transmitters == ("b1", "b2", "b3")


def test_options_overrule_the_choice_of_columns(survey_of):
    text = csv_of({"AP1": DBM[0], "AP2": DBM[1], "Quality": DBM[2]})
    assert survey_of(text, signals="ap*, quality").fingerprints.transmitters == ("ap1", "ap2", "quality")
    assert survey_of(text, ignore="AP2").fingerprints.transmitters == ("ap1",)


def test_two_spellings_of_one_mac_merge_unless_they_disagree(survey_of, heard):
    text = "x,y,AA-BB-CC-00-11-22,aabbcc001122\n0,0,-50,100\n1,0,100,-60\n"
    assert heard(survey_of(text).fingerprints) == [{"aa:bb:cc:00:11:22": -50}, {"aa:bb:cc:00:11:22": -60}]
    with pytest.raises(InputError, match=r"line 4: .* names the same transmitter"):
        survey_of(text + "2,0,-70,-71\n")


@pytest.mark.parametrize(
    "header",
    [
        "x,y,floor,building,device",
        "ECoord,NCoord,FloorID,BuildingID,PhoneID",
        "Pos X (m),Pos Y (m),Floor No.,Building Name,Device ID",
        "robot_x_m,robot_y_m,LEVEL,bldg,tag",
        "LONGITUDE,LATITUDE,FLOOR,BUILDINGID,PHONEID",
    ],
)
def test_parts_are_known_by_their_usual_names(survey_of, header):
    survey = survey_of(f"ap1,{header}\n-50,1,2,G,North,p\n-60,3,4,2.0,North,q\n-70,1,2,g,North,p\n")
    assert survey.xy.tolist() == [[1, 2], [3, 4], [1, 2]]
    assert [survey.levels[at] for at in survey.level] == [Level("North", floor) for floor in ("G", 2, "G")]
    assert survey.device.tolist() == [0, 1, 0]
    assert (survey.report.places, survey.report.floors) == (2, 2)


def test_coordinates_in_a_stated_unit_become_metres(survey_of):
    assert survey_of("x (cm),y_cm,ap1\n150,50,-50\n").xy.tolist() == [[1.5, 0.5]]
    assert survey_of("x,y,ap1\n10,0,-50\n", unit="ft").xy.tolist() == [[3.048, 0]]


def test_coordinates_win_over_gps_beside_them(survey_of):
    assert survey_of("lon,lat,x,y,ap1\n9.1,39.2,1,2,-50\n").xy.tolist() == [[1, 2]]


def test_rows_without_a_position_or_a_signal_are_left_out_by_line(survey_of):
    report = survey_of("x,y,floor,ap1\n0,0,1,-50\n,1,1,-50\n1,1,,-50\n2,2,1,100\n").report
    assert (report.rows, report.scans) == (4, 1)
    assert "Left out lines 3, 4: no position or no floor." in report.notes
    assert "Left out line 5: nothing was heard." in report.notes


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("LONGITUDE,LATITUDE,ap1\n-0.0677,39.9925,-50\n0,0,-55\n-0.0671,39.9929,-60\n", "hold degrees"),
        ("x,y,ap1\n9.11101,39.22001,-50\n9.11151,39.22041,-60\n", "hold degrees"),
        ("floor,ap1\n1,-50\n", "may have a column place instead"),
        ("x,ap1\n1,-50\n", "the column y is missing"),
        ("x,true_x,y,ap1\n1,2,3,-50\n", "'x' and 'true_x' seem to mean the same"),
        ("x,y,heading\n1,2,-50\n", "no column holds signal strengths"),
        ("x,y,rssi\n1,2,-50\n", "columns receiver and rssi"),
        ("x,y,ap1\n1,2,-50\n1,3,weak\n", "survey.csv, line 3: 'weak' in the column 'ap1' is not a number"),
        ("x,y,ap1\n1,2,100\n", "no row has both"),
        ("x,y,ap1\n", "no rows below"),
    ],
)
def test_a_table_that_is_no_survey_is_refused_with_the_cause(survey_of, text, message):
    with pytest.raises(InputError, match=message):
        survey_of(text)
