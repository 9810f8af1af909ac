"""The file that stores a model: a NumPy archive of plain arrays, with a JSON header. No pickles."""

import io
from typing import Annotated

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from models.arrays import Arrays
from models.estimator import Estimator
from models.locating import stored
from models.locating.fitting import ExpectedError
from models.locating.locator import Locator
from models.published.catalogue import METHODS
from models.published.locator import PublishedLocator
from twin.errors import InputError
from twin.levels import Level
from twin.radio.recipe import Recipe
from twin.unpacking import open_zip

VERSION = 1


class _Stamp(BaseModel):
    """The part of the header that every version shares."""

    floortwin_model: int


class Header(_Stamp):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    recipe: Recipe
    transmitters: Annotated[tuple[str, ...], Field(min_length=1)]
    levels: Annotated[tuple[Level, ...], Field(min_length=1)]
    expected: ExpectedError
    settings: dict[str, float]
    learning_curve: tuple[tuple[float, float], ...]
    filtered_out: tuple[str, ...]


def write(header: Header, locator: Estimator) -> bytes:
    file = io.BytesIO()
    text = np.frombuffer(header.model_dump_json().encode(), np.uint8)
    np.savez(file, allow_pickle=False, header=text, **_to_arrays(locator))
    return file.getvalue()


def read(data: bytes) -> tuple[Header, Estimator]:
    try:
        arrays = _unpack(data)
        text = arrays["header"].tobytes()
        version = _Stamp.model_validate_json(text).floortwin_model
        if version != VERSION:
            raise InputError(
                f"This model file has format {version}, and this Floortwin reads format {VERSION}. "
                "Upgrade Floortwin to open it."
            )
        header = Header.model_validate_json(text)
        return header, _from_arrays(header, arrays)
    except InputError:
        raise
    except Exception as error:  # zipfile and NumPy have a dozen ways to refuse damaged bytes
        raise InputError(
            "This is not a Floortwin model, or it is damaged. Make one from a survey with `floortwin train`."
        ) from error


def _to_arrays(locator: Estimator) -> Arrays:
    if isinstance(locator, PublishedLocator):
        return locator.to_arrays()
    assert isinstance(locator, Locator)
    return stored.to_arrays(locator)


def _from_arrays(header: Header, arrays: Arrays) -> Estimator:
    sizes = len(header.transmitters), len(header.levels)
    method = header.recipe.method(names_places=header.levels[0].place is not None)
    if method == "default":
        return stored.from_arrays(arrays, *sizes)
    return PublishedLocator.from_arrays(METHODS[method], arrays, *sizes)


def _unpack(data: bytes) -> Arrays:
    open_zip(io.BytesIO(data), max_bytes=len(data)).close()  # it is never compressed
    with np.load(io.BytesIO(data), allow_pickle=False) as arrays:
        return dict(arrays)
