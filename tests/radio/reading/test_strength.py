import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from twin.errors import InputError


def csv_of(cells):
    names = ",".join(f"AP{n}" for n in range(len(cells[0])))
    return f"x,y,{names}\n" + "".join(f"{n},0,{','.join(map(str, row))}\n" for n, row in enumerate(cells))


@given(
    seed=st.integers(0, 999),
    mark=st.sampled_from(["100", "0", "", "NaN", "-100", "-105", "-110", "-120", "-200"]),
    unsigned=st.booleans(),
    silent_share=st.sampled_from([0.05, 0.5, 0.9]),
)
def test_any_mark_of_silence_reads_alike_in_a_large_file_and_in_one_row(
    scans_of, seed, mark, unsigned, silent_share
):
    random = np.random.default_rng(seed)
    dbm = random.integers(-94, -30, (40, 12)) * (random.random((40, 12)) > silent_share)
    cells = [[(-value if unsigned else value) or mark for value in row] for row in dbm.tolist()]
    assert np.array_equal(scans_of(csv_of(cells)).rssi_dbm.toarray(), dbm)
    assert np.array_equal(scans_of(csv_of(cells[:1])).rssi_dbm.toarray(), dbm[:1])


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("mark", ["", "-140", "-200"])
def test_weak_lora_readings_are_kept(survey_of, sign, mark):
    dbm = np.random.default_rng(1).normal(-110, 8, (300, 4)).round().clip(-136).astype(int)
    dbm[::3, 0] = 0
    survey = survey_of(csv_of([[sign * value or mark for value in row] for row in dbm.tolist()]))
    assert np.array_equal(survey.fingerprints.rssi_dbm.toarray(), dbm)


@pytest.mark.parametrize("row", [[-110, -104, -98, -101], [-120, -120, -113, -99], [-140, -131, -118, -122]])
def test_a_round_reading_in_one_lora_scan_is_no_floor(scans_of, row):
    assert scans_of(csv_of([row])).rssi_dbm.toarray().tolist() == [row]


def test_a_floor_below_lora_readings_is_found_in_one_scan(scans_of):
    assert scans_of(csv_of([[-140, -112, -118, -99]])).rssi_dbm.toarray().tolist() == [[0, -112, -118, -99]]


def test_a_floor_among_real_readings_is_asked_about(survey_of):
    dbm = np.random.default_rng(2).integers(-125, -90, (100, 4))
    dbm[:, 1:][::2] = -110
    with pytest.raises(InputError, match="Set the option not_heard to -110"):
        survey_of(csv_of(dbm))
    assert survey_of(csv_of(dbm), not_heard=-110).fingerprints.rssi_dbm.nnz == (dbm != -110).sum()
    assert survey_of(csv_of(dbm), not_heard=0).fingerprints.rssi_dbm.nnz == dbm.size


def test_the_report_says_how_strengths_were_read(survey_of):
    notes = survey_of(csv_of([[50, 100], [0, 100], [60, 70]])).report.notes
    assert "Took 100, 0 to mean not heard." in notes
    assert "Gave a minus sign to the readings that had none (3)." in notes


@pytest.mark.parametrize("scale", [1, 1 / 105])
def test_strengths_shifted_for_a_network_are_refused(survey_of, scale):
    shifted = np.random.default_rng(3).normal(-84, 8, (30, 4)).round() + 105
    with pytest.raises(InputError, match="too small to be dBm"):
        survey_of(csv_of(shifted * scale))
