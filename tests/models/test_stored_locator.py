import numpy as np
import pytest

from models.locating.fitting import fit_locator
from models.locating.readings import Readings
from models.locating.stored import from_arrays, to_arrays
from tests.models import hall

SURVEY = hall.survey(floors=1)
RSSI_DBM = SURVEY.fingerprints.rssi_dbm.astype(float)


@pytest.fixture(scope="module")
def locator():
    return fit_locator(RSSI_DBM, SURVEY.xy, SURVEY.level.astype(np.int64))[0]


def test_a_restored_locator_gives_the_same_fixes(locator):
    restored, scans = from_arrays(to_arrays(locator), len(hall.NAMES), 1), Readings.from_matrix(RSSI_DBM)
    np.testing.assert_equal(tuple(restored.locate(scans)), tuple(locator.locate(scans)))


@pytest.mark.parametrize(
    "damage",
    [lambda array: array.ravel()[:0], lambda array: array * np.nan, lambda array: -1 - array, np.atleast_3d],
    ids=["emptied", "nan", "negated", "reshaped"],
)
def test_damage_to_any_array_is_a_value_error(locator, damage):
    arrays = to_arrays(locator)
    for name in arrays.keys() - {"xy"}:  # any finite positions are a survey
        with pytest.raises(ValueError):
            from_arrays(arrays | {name: damage(arrays[name])}, len(hall.NAMES), 1)


def test_a_missing_array_is_a_value_error():
    with pytest.raises(ValueError, match="missing"):
        from_arrays({}, 1, 1)
