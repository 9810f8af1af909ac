"""A locator as plain arrays, for a file without pickles.

The kernels index arrays without checking, so their tables are never stored. They are rebuilt on loading,
from places that have been checked here.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from models.arrays import Arrays, require
from models.locating.locator import Locator, Settings
from models.locating.places import Places
from models.locating.radius import RadiusRule
from models.locating.readings import Floats, Indices, Readings


def to_arrays(locator: Locator) -> dict[str, NDArray[Any]]:
    places, radius = locator.places, locator.radius
    starts, transmitter, mean_dbm = Readings.from_matrix(places.mean_dbm)
    return {
        "xy": places.xy,
        "level": places.level,
        "starts": starts,
        "transmitter": transmitter,
        "dbm": mean_dbm,
        "heard_rate": places.heard_rate.data,
        "settings": np.array(locator.settings),
        "radius": np.array([radius.spread_power, radius.mismatch_power, radius.typical_error_m]),
        "radius_scales": np.array(radius.scales),
    }


def from_arrays(arrays: Arrays, transmitters: int, levels: int) -> Locator:
    """Raises `ValueError` unless the arrays are a locator for that many transmitters and levels."""
    try:
        return Locator(_places(arrays, transmitters, levels), _settings(arrays), _radius(arrays))
    except (KeyError, IndexError, TypeError) as error:
        raise ValueError(f"an array is missing, or has the wrong type or shape: {error}") from error


def _settings(arrays: Arrays) -> Settings:
    settings = Settings(*_floats(arrays, "settings").tolist())
    require(-250 < settings.floor_dbm < 0, "a floor in dBm")
    require(settings.nugget > 0 and settings.temperature > 0, "positive smoothing")
    require(0 <= settings.kriging_share <= 1, "a share")
    return settings


def _radius(arrays: Arrays) -> RadiusRule:
    spread_power, mismatch_power, typical_error_m = _floats(arrays, "radius").tolist()
    scales = tuple(_floats(arrays, "radius_scales").tolist())
    require(min(scales) > 0 and typical_error_m > 0, "a positive radius")
    require(0 <= spread_power <= 2 and 0 <= mismatch_power <= 2, "modest powers")
    return RadiusRule(
        spread_power=spread_power,
        mismatch_power=mismatch_power,
        typical_error_m=typical_error_m,
        scales=scales,
    )


def _places(arrays: Arrays, transmitters: int, levels: int) -> Places:
    xy, dbm, rate = (_floats(arrays, name) for name in ("xy", "dbm", "heard_rate"))
    level, starts, transmitter = (_indices(arrays, name) for name in ("level", "starts", "transmitter"))
    require(level.ndim == 1 and xy.shape == (len(level), 2) and np.abs(xy).max() < 1e12, "positions")
    require(level.min() >= 0 and level.max() < levels, "known levels")
    require(dbm.min() > -1e3 and dbm.max() < -1e-9, "strengths in dBm")
    require(rate.min() > 1e-9 and rate.max() <= 1, "rates")
    require(starts[-1] == len(transmitter) and (np.diff(starts) > 0).all(), "readings at every place")
    require(transmitter.min() >= 0 and transmitter.max() < transmitters, "known transmitters")

    shape = (len(level), transmitters)
    mean_dbm, heard_rate = (csr_array((values, transmitter, starts), shape) for values in (dbm, rate))
    mean_dbm.check_format(full_check=True)
    require(mean_dbm.has_canonical_format, "each transmitter once a place")
    return Places(xy, level, mean_dbm, heard_rate)


def _floats(arrays: Arrays, name: str) -> Floats:
    values = arrays[name].astype(np.float64, "C", "equiv")
    require(np.isfinite(values).all(), "finite numbers")
    return values


def _indices(arrays: Arrays, name: str) -> Indices:
    return arrays[name].astype(np.int64, "C", "equiv")
