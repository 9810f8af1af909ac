"""When two short straight drives come too near each other, and an index that finds those that might.

Points are complex numbers here, x + iy.
"""

import math
from typing import NamedTuple

import numpy as np
import shapely
from numba import njit
from numpy.typing import NDArray

from twin.fleet.routes.mesh import NONE, Records

Spots = NDArray[np.complex128]

SIDE = 256
"""Buckets wrap round after this many, so one table serves a plan of any size and origin."""
MOST_BUCKETS = 9
"""That one item lies in."""
ENTRY = np.dtype([("item", "i4"), ("next", "i4"), ("count", "i4"), ("latest_s", "f8")], align=True)
"""The count and the latest time are of this entry and all that follow it in its bucket."""


class Buckets(NamedTuple):
    """Each item is listed wherever the middle of a drive that comes near it can be."""

    first: NDArray[np.int32]
    """Each bucket's newest entry. The last number counts the entries."""
    entries: Records
    near_m: float
    longest_m: float
    """Of the items, and of the drives that are asked about."""


def new_buckets(items: int, near_m: float, longest_m: float) -> Buckets:
    buckets = Buckets(
        np.empty(SIDE**2 + 1, np.int32), np.empty(MOST_BUCKETS * items, ENTRY), near_m, longest_m
    )
    empty(buckets)
    return buckets


def empty(buckets: Buckets) -> None:
    buckets.first[:-1], buckets.first[-1] = NONE, 0


def in_pieces(lines: object, longest_m: float) -> tuple[Spots, NDArray[np.intp]]:
    """The points of shapely lines, with more between them where needed, and the line that each is on."""
    points, line = shapely.get_coordinates(shapely.segmentize(lines, longest_m), return_index=True)
    return points[:, 0] + 1j * points[:, 1], line


@njit(cache=True, nogil=True)
def add(buckets: Buckets, item: int, start: complex, end: complex, time_s: float) -> None:
    first, entries = buckets.first, buckets.entries
    size_m, reach_m = _size_m(buckets), buckets.near_m + buckets.longest_m / 2
    left, right = min(start.real, end.real) - reach_m, max(start.real, end.real) + reach_m
    bottom, top = min(start.imag, end.imag) - reach_m, max(start.imag, end.imag) + reach_m
    for column in range(math.floor(left / size_m), math.floor(right / size_m) + 1):
        for row in range(math.floor(bottom / size_m), math.floor(top / size_m) + 1):
            bucket, entry = column % SIDE * SIDE + row % SIDE, entries[first[-1]]
            entry.item, entry.next, entry.count = item, first[bucket], 1
            entry.latest_s = time_s
            if entry.next != NONE:
                entry.count += entries[entry.next].count
                entry.latest_s = max(time_s, entries[entry.next].latest_s)
            first[bucket] = first[-1]
            first[-1] += 1


@njit(cache=True, nogil=True)
def first_entry(buckets: Buckets, start: complex, end: complex) -> int:
    """Of the list that holds every item near this drive."""
    middle = (start + end) * (0.5 / _size_m(buckets))
    return int(buckets.first[math.floor(middle.real) % SIDE * SIDE + math.floor(middle.imag) % SIDE])


@njit(cache=True, nogil=True)
def crowd(buckets: Buckets, point: complex) -> int:
    """How many items a question about this place must look at."""
    entry = first_entry(buckets, point, point)
    return 0 if entry == NONE else int(buckets.entries[entry].count)


@njit(cache=True, nogil=True)
def _size_m(buckets: Buckets) -> float:
    """A little over half of what an item can span, which keeps it within three buckets each way."""
    return 1.01 * (buckets.near_m + buckets.longest_m)


@njit(cache=True, nogil=True)
def squared(vector: complex) -> float:
    return vector.real * vector.real + vector.imag * vector.imag


@njit(cache=True, nogil=True)
def passes(start: complex, end: complex, point: complex, near_m: float) -> bool:
    along, offset = end - start, point - start
    ahead = (offset * along.conjugate()).real
    if ahead > 0:
        offset -= along * min(ahead / squared(along), 1.0)
    return squared(offset) < near_m * near_m


@njit(cache=True, nogil=True)
def approaches(start: complex, end: complex, point: complex, near_m: float) -> bool:
    """Driving away never counts, so robots that stand too close together can part."""
    return ((point - start) * (end - start).conjugate()).real > 1e-9 and passes(start, end, point, near_m)


@njit(cache=True, nogil=True)
def come_near(a: complex, b: complex, c: complex, d: complex, near_m: float) -> bool:
    """Whether any point from a to b is near any point from c to d."""
    if (
        min(a.real, b.real) - max(c.real, d.real) > near_m
        or min(c.real, d.real) - max(a.real, b.real) > near_m
    ):
        return False
    if (
        min(a.imag, b.imag) - max(c.imag, d.imag) > near_m
        or min(c.imag, d.imag) - max(a.imag, b.imag) > near_m
    ):
        return False
    if (
        passes(a, b, c, near_m)
        or passes(a, b, d, near_m)
        or passes(c, d, a, near_m)
        or passes(c, d, b, near_m)
    ):
        return True
    return _parts(a, b, c, d) and _parts(c, d, a, b)


@njit(cache=True, nogil=True)
def _parts(a: complex, b: complex, c: complex, d: complex) -> bool:
    """Whether c and d lie on opposite sides of the line through a and b."""
    across = (b - a).conjugate()
    return ((c - a) * across).imag * ((d - a) * across).imag < -1e-18
