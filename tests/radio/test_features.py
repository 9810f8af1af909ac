from dataclasses import replace

import numpy as np
import pytest
from scipy.sparse import csr_array

from tests.models import hall
from tests.models.published import rooms
from twin.errors import InputError
from twin.radio.model import RadioModel
from twin.radio.names import is_snr, snr_readings
from twin.radio.recipe import Recipe
from twin.radio.training import train

XY = [(0, 0), (5, 0), (10, 0), (15, 0)]
DBM = [[-40, -60, -70], [-50, -70, -80], [-60, -70, -80], [-90, -60, -99]]


def survey(**known):
    plain = hall.survey_of(DBM, XY, names=("a", "b", "c"))
    return replace(plain, fingerprints=replace(plain.fingerprints, **known))


def stored(survey, **options):
    return RadioModel.from_bytes(train(survey, Recipe(**options)).to_bytes())


@pytest.mark.parametrize(("ssid", "kept"), [("plant", "a"), ("plant, guest", "ac")])
def test_the_ssid_filter_keeps_the_named_networks(ssid, kept):
    assert stored(survey(ssids=("plant", None, "guest")), ssid=ssid).transmitters == tuple(kept)


def test_the_pearson_filter_drops_a_transmitter_that_follows_neither_x_nor_y():
    assert stored(survey(), pearson=0.24).transmitters == ("a", "c")


def test_the_outlier_band_drops_readings_of_the_survey_and_of_live_scans():
    model = stored(survey(), model="mknn", weakest_dbm=-85, strongest_dbm=-50)
    np.testing.assert_equal(model.radio_map("a"), [np.nan, -50, -60, np.nan])
    assert model.locate_scans([{"a": -49}, {"a": -50}, {"a": -85}, {"a": -86}]).level.tolist() == [
        -1,
        0,
        0,
        -1,
    ]


def test_scans_that_a_filter_empties_are_expected_to_get_no_fix():
    model = stored(survey(ssids=("plant", None, None)), model="mknn", ssid="plant", weakest_dbm=-85)
    assert model.expected.no_fix_rate == 0.25


def test_snrs_become_readings_below_zero():
    readings = snr_readings({"rx1": -7.5, "rx2": float("nan")})
    assert readings == {"rx1 snr": -87.5}
    assert (is_snr("rx1 snr"), is_snr("rx1"), snr_readings(None)) == (True, False, {})


@pytest.mark.parametrize("name", ["default", "mknn"])
def test_snr_tells_apart_places_whose_strengths_are_alike(name):
    named = rooms.survey(places=2, scans=20)
    rssi_dbm = csr_array(np.full((40, 2), -110, np.float32))
    snr_db = rssi_dbm.copy()
    snr_db.data[:] = np.column_stack([-8.0 * named.level, np.full(40, np.nan)]).ravel()  # 0 dB is a value
    scans = replace(named.fingerprints, transmitters=("rx1", "rx2"), rssi_dbm=rssi_dbm, snr_db=snr_db)
    named = replace(named, fingerprints=scans)
    model, plain = stored(named, model=name, snr=True, strongest_dbm=-100), stored(named, model=name)

    assert (model.transmitters, model.radios) == (("rx1", "rx2", "rx1 snr"), ("rx1", "rx2"))
    assert (model.expected.level_hit_rate, plain.expected.level_hit_rate) == (1, 0.5)
    assert (model.locate(scans).level == named.level).all()
    live = [{"rx1": -110, "rx2": -110} | snr_readings({"rx1": db}) for db in (-7, 1)]
    assert model.locate_scans(live).level.tolist() == [1, 0]


@pytest.mark.parametrize(
    ("given", "options", "cause"),
    [
        (survey(), {"ssid": "plant"}, "names no networks"),
        (survey(ssids=("plant", None, "guest")), {"ssid": "lab"}, "'lab'. The survey heard: guest, plant"),
        (survey(), {"snr": True}, "no signal-to-noise"),
        (survey(), {"pearson": 0.99}, "the largest is 0.956"),
        (rooms.survey(), {"pearson": 0.24}, "needs x and y"),
        (survey(), {"weakest_dbm": -30}, "from -99 to -40 dBm"),
        (survey(), {"weakest_dbm": -50, "strongest_dbm": -120}, "outside the outlier band"),
    ],
)
def test_an_option_that_cannot_apply_is_refused_with_the_cause(given, options, cause):
    with pytest.raises(InputError, match=cause):
        train(given, Recipe(**options))
