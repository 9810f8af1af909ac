"""Scans as the kernels read them: the three arrays of a compressed sparse row matrix."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

Floats = NDArray[np.float64]
Indices = NDArray[np.int64]


class Readings(NamedTuple):
    """Scan `i` heard `transmitter[starts[i]:starts[i + 1]]`, at the strengths in the same slice of `dbm`.

    A `csr_array` holds the same, but making one takes as long as locating a scan.
    """

    starts: Indices
    transmitter: Indices
    dbm: Floats

    @classmethod
    def from_matrix(cls, rssi_dbm: csr_array) -> Self:
        return cls(
            rssi_dbm.indptr.astype(np.int64),
            rssi_dbm.indices.astype(np.int64),
            rssi_dbm.data.astype(np.float64),
        )

    def keep(self, wanted: NDArray[np.bool_]) -> "Readings":
        """The same scans with only the wanted readings."""
        kept = wanted.nonzero()[0]
        return Readings(kept.searchsorted(self.starts), self.transmitter[kept], self.dbm[kept])
