"""From single readings to a matrix with a row for each scan."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from twin.radio.reading.readings import Readings
from twin.radio.survey import Fingerprints


def mean_by_scan(
    readings: Readings, scan_of_row: NDArray[np.int64], scans: int | None = None
) -> Fingerprints:
    """Readings of one transmitter in one scan are averaged."""
    heard = ~np.isnan(readings.dbm)
    cells = scan_of_row[readings.row[heard]].astype(np.int32), readings.transmitter[heard]
    shape = scans or int(scan_of_row.max(initial=-1)) + 1, len(readings.transmitters)

    def summed(values: NDArray[np.generic]) -> csr_array:
        return csr_array((values.astype(np.float64), cells), shape)  # it keeps sums of zero as entries

    rssi_dbm = summed(readings.dbm[heard])
    if rssi_dbm.nnz < heard.sum():
        rssi_dbm.data /= summed(np.ones(heard.sum())).data
    snr_db = None
    if readings.snr_db is not None and (stated := ~np.isnan(readings.snr_db[heard])).any():
        snr_db = summed(np.nan_to_num(readings.snr_db[heard]))
        counts = summed(stated).data
        snr_db.data = (snr_db.data / np.where(counts > 0, counts, np.nan)).astype(np.float32)
    return Fingerprints(readings.transmitters, rssi_dbm.astype(np.float32), snr_db, readings.ssids)
