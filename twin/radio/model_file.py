"""The file that stores a model: a NumPy archive of the surveyed places, with a JSON header. No pickles.

The kernels index arrays without checking, so their tables are never stored. They are rebuilt on loading,
from places that have been checked here.
"""

import io
import zipfile
from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field
from scipy.sparse import csr_array

from models.locating.fitting import ExpectedError
from models.locating.locator import Locator, Settings
from models.locating.places import Places
from models.locating.radius import RadiusRule
from models.locating.readings import Readings
from twin.errors import InputError
from twin.levels import Level

VERSION = 1


class _Stamp(BaseModel):
    """The part of the header that every version shares."""

    floortwin_model: int


class Header(_Stamp):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    name: str
    transmitters: Annotated[tuple[str, ...], Field(min_length=1)]
    levels: tuple[Level, ...]
    expected: ExpectedError
    settings: Settings
    radius: RadiusRule


def write(
    name: str,
    transmitters: tuple[str, ...],
    levels: tuple[Level, ...],
    expected: ExpectedError,
    locator: Locator,
) -> bytes:
    header = Header(
        floortwin_model=VERSION,
        name=name,
        transmitters=transmitters,
        levels=levels,
        expected=expected,
        settings=locator.settings,
        radius=locator.radius,
    )
    places = locator.places
    starts, transmitter, mean_dbm = Readings.from_matrix(places.mean_dbm)
    file = io.BytesIO()
    np.savez(
        file,
        allow_pickle=False,
        header=np.frombuffer(header.model_dump_json().encode(), np.uint8),
        xy=places.xy,
        level=places.level,
        starts=starts,
        transmitter=transmitter,
        dbm=mean_dbm,
        heard_rate=places.heard_rate.data,
    )
    return file.getvalue()


def read(data: bytes) -> tuple[Header, Locator]:
    try:
        arrays = _unpack(data)
        text = arrays["header"].tobytes()
        version = _Stamp.model_validate_json(text).floortwin_model
        if version != VERSION:
            raise InputError(
                f"This model file has format {version}, and this Floortwin reads format {VERSION}. "
                "Train it again from its survey."
            )
        header = Header.model_validate_json(text)
        _check_settings(header.settings, header.radius)
        return header, Locator(_checked_places(arrays, header), header.settings, header.radius)
    except InputError:
        raise
    except Exception as error:  # zipfile and NumPy have a dozen ways to refuse damaged bytes
        raise InputError(
            "This is not a Floortwin model, or it is damaged. Make one from a survey with `floortwin train`."
        ) from error


def _unpack(data: bytes) -> dict[str, NDArray[np.generic]]:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        _require(sum(member.file_size for member in archive.infolist()) <= len(data), "not compressed")
    with np.load(io.BytesIO(data), allow_pickle=False) as arrays:
        return dict(arrays)


def _check_settings(settings: Settings, radius: RadiusRule) -> None:
    _require(-250 < settings.floor_dbm < 0, "a floor in dBm")
    _require(settings.nugget > 0 and settings.temperature > 0, "positive smoothing")
    _require(0 <= settings.kriging_share <= 1, "a share")
    _require(min(radius.scales) > 0 and radius.typical_error_m > 0, "a positive radius")
    _require(0 <= radius.spread_power <= 2 and 0 <= radius.mismatch_power <= 2, "modest powers")


def _checked_places(arrays: dict[str, NDArray[np.generic]], header: Header) -> Places:
    xy, dbm, rate = (arrays[name].astype(np.float64, "C", "equiv") for name in ("xy", "dbm", "heard_rate"))
    level, starts, transmitter = (
        arrays[name].astype(np.int64, "C", "equiv") for name in ("level", "starts", "transmitter")
    )
    _require(level.ndim == 1 and xy.shape == (len(level), 2) and np.abs(xy).max() < 1e12, "positions")
    _require(level.min() >= 0 and level.max() < len(header.levels), "known levels")
    _require(dbm.min() > -1e3 and dbm.max() < -1e-9, "strengths in dBm")
    _require(rate.min() > 1e-9 and rate.max() <= 1, "rates")
    _require(starts[-1] == len(transmitter) and (np.diff(starts) > 0).all(), "readings at every place")
    _require(transmitter.min() >= 0 and transmitter.max() < len(header.transmitters), "known transmitters")

    shape = (len(level), len(header.transmitters))
    mean_dbm, heard_rate = (csr_array((values, transmitter, starts), shape) for values in (dbm, rate))
    mean_dbm.check_format(full_check=True)
    _require(mean_dbm.has_canonical_format, "each transmitter once a place")
    return Places(xy, level, mean_dbm, heard_rate)


def _require(holds: bool | np.bool_, what: str) -> None:
    if not holds:
        raise ValueError(f"expected {what}")
