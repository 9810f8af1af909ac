import pytest

from twin.levels import Level
from twin.radio.reading import SurveyOptions, read_recording, read_survey


@pytest.mark.parametrize(
    ("name", "scans", "places", "floors", "transmitters"),
    [
        ("uji/trainingData.csv.gz", 19_861, 933, 13, 520),
        ("tut3/train.csv.gz", 697, 694, 5, 992),
        ("tut6/train.csv.gz", 3112, 3112, 4, 652),
        ("dsi1/train.csv.gz", 1369, 230, 1, 157),
        ("cetc331/train.csv.gz", 955, 955, 3, 52),
        ("hcxy/train.csv.gz", 11_370, 379, 1, 56),
        ("ble-office/survey.csv", 9781, 81, 1, 12),
        ("ble-office/walks/straight_04.csv", 26, 26, 1, 12),
        ("small-lab/Database_Scenario3.xlsx", 40, 40, 1, 3),
    ],
)
def test_public_surveys_load_as_they_are(data, name, scans, places, floors, transmitters):
    survey = read_survey(data / "radio" / name)
    report = survey.report
    assert (report.scans, report.places, report.floors) == (scans, places, floors)
    assert survey.fingerprints.rssi_dbm.shape == (scans, transmitters)
    assert -110 < survey.fingerprints.rssi_dbm.data.min() < survey.fingerprints.rssi_dbm.data.max() < 0


def test_web_mercator_coordinates_stay_as_they_are(data):
    survey = read_survey(data / "radio/uji/validationData.csv.gz")
    assert survey.xy[0].tolist() == [-7515.916799399859, 4864889.6629166845]
    assert survey.levels[survey.level[0]] == Level(1, 1)


def test_a_chosen_sheet_gets_its_minus_signs(data, heard):
    survey = read_survey(data / "radio/small-lab/Database_Scenario3.xlsx", SurveyOptions(sheet="WiFi"))
    assert heard(survey.fingerprints)[0] == {"rssi a": -20, "rssi b": -50, "rssi c": -35}


def test_lora_readings_all_replay_and_make_scans_of_several_receivers(data):
    path = data / "radio/lora/readings.csv"
    scans = read_recording(path).scans
    assert len(scans) == 3953
    assert min(min(scan.rssi_dbm.values()) for scan in scans) == -126
    survey = read_survey(path)
    assert [level.place for level in survey.levels] == ["P1", "P2", "P3", "P4", "P5"]
    assert survey.fingerprints.snr_db.nnz == 3953
    assert survey.report.scans == 1210
