"""Locates a large batch in parts, at once. That is over half of a scan's work, and needs no interpreter."""

import os
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import numpy as np

from twin.radio.model import Fixes, RadioModel

CORES = min(os.cpu_count() or 1, 4)
"""With more, the rest of the work would set the pace."""
SMALLEST_PART = 50

_helpers = ThreadPoolExecutor(CORES, "locating")


def locate_on_all_cores(model: RadioModel, scans: Sequence[Mapping[str, float]]) -> Fixes:
    if (count := min(CORES, len(scans) // SMALLEST_PART)) < 2:
        return model.locate_scans(scans)
    ends = [len(scans) * part // count for part in range(count + 1)]
    own, *others = (scans[start:end] for start, end in pairwise(ends))
    theirs = _helpers.map(model.locate_scans, others)
    return Fixes(*map(np.concatenate, zip(model.locate_scans(own), *theirs, strict=True)))
