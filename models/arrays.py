"""Reading a stored model's arrays. Each comes out with the promised type and shape, or raises ValueError."""

import io
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from models.locating.readings import Indices

Arrays = Mapping[str, NDArray[Any]]

LARGEST = 1e15
"""Beyond any weight or coordinate."""
LARGEST_POLICY_BYTES = 1_000_000
LARGEST_WEIGHT = 1e4


class Unexpected(ValueError):
    """In our own words, which a user may be shown."""


def require(holds: bool | np.bool_, what: str) -> None:
    if not holds:
        raise Unexpected(f"expected {what}")


@contextmanager
def stored_arrays(stored: bytes, what: str, version: int) -> Iterator[Arrays]:
    """A small npz file. Whatever is wrong with it, or is found wrong in the block, says it is not `what`."""
    try:
        with zipfile.ZipFile(io.BytesIO(stored)) as archive:
            require(sum(part.file_size for part in archive.infolist()) < LARGEST_POLICY_BYTES, "a small file")
        with np.load(io.BytesIO(stored), allow_pickle=False) as file:
            arrays = {name: np.asarray(file[name]) for name in file.files}
        found = indices(arrays, "version", 1, below=2**31)[0]
        require(found == version, f"version {version}, not {found}")
        yield arrays
    except Exception as error:  # zipfile and NumPy have a dozen ways to refuse damaged bytes
        cause = error if isinstance(error, Unexpected) else "it is damaged, or another kind of file"
        raise ValueError(f"not {what}: {cause}") from error


def layer_weights(arrays: Arrays, shapes: Sequence[tuple[int, ...]]) -> tuple[NDArray[np.float32], ...]:
    weights = [floats(arrays, f"weights_{index}", *shape) for index, shape in enumerate(shapes)]
    require(all(np.abs(array).max() < LARGEST_WEIGHT for array in weights), "modest weights")
    return tuple(array.astype(np.float32, "C") for array in weights)


def floats(arrays: Arrays, name: str, *shape: int | None) -> NDArray[Any]:
    """`None` in the shape allows any length."""
    array = _shaped(arrays, name, shape)
    require(array.dtype in (np.float32, np.float64), f"{name} to hold floats")
    require((np.abs(array) < LARGEST).all(), f"{name} to be finite")
    return array


def indices(arrays: Arrays, name: str, *shape: int | None, below: int) -> Indices:
    array = _shaped(arrays, name, shape).astype(np.int64, casting="safe")
    require(((array >= 0) & (array < below)).all(), f"{name} to be below {below}")
    return array


def sparse(arrays: Arrays, name: str, rows: int, columns: int) -> csr_array:
    values = floats(arrays, f"{name}_values", None)
    column = indices(arrays, f"{name}_columns", len(values), below=columns)
    starts = indices(arrays, f"{name}_starts", rows + 1, below=len(values) + 1)
    require(starts[0] == 0 and starts[-1] == len(values), f"the rows of {name} to cover its values")
    require((np.diff(starts) >= 0).all(), f"the rows of {name} in order")
    return csr_array((values, column, starts), (rows, columns))


def sparse_parts(name: str, matrix: csr_array) -> Arrays:
    """What `sparse` reads back."""
    return {f"{name}_values": matrix.data, f"{name}_columns": matrix.indices, f"{name}_starts": matrix.indptr}


def _shaped(arrays: Arrays, name: str, shape: tuple[int | None, ...]) -> NDArray[Any]:
    require(name in arrays, f"an array named {name}")
    array = arrays[name]
    fits = all(wanted in (None, found) for wanted, found in zip(shape, array.shape, strict=True))
    require(fits, f"{name} to have the shape {shape}")
    return array
