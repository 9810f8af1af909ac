"""The default fingerprint locator."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from models.readings import Floats, Indices, Readings


class Fixes(NamedTuple):
    xy: Floats
    level: Indices
    radius_m: Floats


@dataclass(frozen=True)
class Locator:
    xy: Floats
    level: Indices
    mean_dbm: Floats

    def locate(self, scans: Readings) -> Fixes:
        count = len(scans.starts) - 1
        shape = (count, self.mean_dbm.shape[1])
        scan = csr_array((scans.dbm + 105, scans.transmitter, scans.starts), shape=shape).toarray()
        known = np.nan_to_num(self.mean_dbm + 105)
        distance = (known**2).sum(axis=1) - 2 * scan @ known.T
        near = np.argsort(distance, axis=1)[:, :4]
        heard = np.diff(scans.starts) > 0
        return Fixes(
            np.where(heard[:, None], self.xy[near].mean(axis=1), np.nan),
            np.where(heard, self.level[near[:, 0]], -1),
            np.where(heard, 3.0, np.nan),
        )
