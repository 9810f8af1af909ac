"""Signal strengths as the published models take them: shifted to 0-105, with 0 for not heard."""

import numpy as np
from numpy.typing import NDArray

from models.locating.readings import Floats, Readings

FULL_SCALE_DB = 105.0

Strengths = NDArray[np.float32]
"""(scans, transmitters)"""


def shift_for(dbm: Floats) -> float:
    """105 dB, or more for a radio such as LoRa that hears below -104 dBm."""
    return max(FULL_SCALE_DB, 1 - float(np.floor(dbm.min())))


def strengths_of(scans: Readings, transmitters: int, shift_db: float) -> Strengths:
    readings = np.diff(scans.starts)
    strengths = np.zeros((len(readings), transmitters), np.float32)
    scan = np.arange(len(readings)).repeat(readings)
    strengths[scan, scans.transmitter] = (scans.dbm + shift_db).clip(min=1)
    return strengths
