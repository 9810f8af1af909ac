"""Numbers in few bytes. `assets/packed.js` reads them."""

import base64

import numpy as np
from numpy.typing import ArrayLike, NDArray

ORIGIN_STEP_M = 1000


def origin_near(*axes: NDArray[np.float64]) -> list[int]:
    """float32 is good to half a metre in map coordinates, so positions count from a point nearby."""
    return [
        round(float(np.median(axis)) / ORIGIN_STEP_M) * ORIGIN_STEP_M if len(axis) else 0 for axis in axes
    ]


def packed(numbers: ArrayLike, dtype: str = "<f4") -> str:
    # As bytes this would be a second packet, and another thread's reply could get between the two.
    return base64.b64encode(np.array(numbers, dtype).tobytes()).decode()
