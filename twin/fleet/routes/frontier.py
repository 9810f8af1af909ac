"""The corners reached but not yet left: a binary heap whose keys can fall (Williams 1964)."""

import numpy as np
from numba import njit

from twin.fleet.routes.mesh import Indices, Records

ENTRY = np.dtype([("estimate_m", "f8"), ("corner", "i8")])


@njit(cache=True, nogil=True)
def lift(heap: Records, slots: Indices, slot: int, corner: int, estimate_m: float) -> None:
    """Puts a corner in its place, starting from its old slot or, if it is new, the first spare one."""
    while slot:
        parent = heap[(slot - 1) >> 1]
        if parent.estimate_m <= estimate_m:
            break
        heap[slot].estimate_m, heap[slot].corner = parent.estimate_m, parent.corner
        slots[parent.corner] = slot
        slot = (slot - 1) >> 1
    heap[slot].estimate_m, heap[slot].corner = estimate_m, corner
    slots[corner] = slot


@njit(cache=True, nogil=True)
def drop_first(heap: Records, slots: Indices, remaining: int) -> None:
    """Removes the lowest estimate from a heap of `remaining + 1` entries."""
    slot = 0
    while 2 * slot + 1 < remaining:
        child = 2 * slot + 1
        child += heap[child + 1].estimate_m < heap[child].estimate_m
        heap[slot].estimate_m, heap[slot].corner = heap[child].estimate_m, heap[child].corner
        slots[heap[slot].corner] = slot
        slot = child
    if slot != remaining:
        lift(heap, slots, slot, heap[remaining].corner, heap[remaining].estimate_m)
