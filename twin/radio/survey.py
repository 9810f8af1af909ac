"""Radio measurements as the rest of the twin sees them, whatever file they came from."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from twin.levels import Level
from twin.wording import counted


@dataclass(frozen=True)
class Fingerprints:
    """A row for each scan and a column for each transmitter (or fixed receiver)."""

    transmitters: tuple[str, ...]
    rssi_dbm: csr_array
    """float32, below zero. Only what was heard is stored."""
    snr_db: csr_array | None = None
    """Entry for entry as `rssi_dbm`, with NaN where a reading came without one."""
    ssids: tuple[str | None, ...] | None = None
    """The network that each transmitter belongs to, where the file tells."""


@dataclass(frozen=True)
class SurveyReport:
    """What the reader understood of a file."""

    rows: int
    scans: int
    places: int
    floors: int
    transmitters: int
    notes: tuple[str, ...]
    """How the file was read, and what was left out and why, in words for the user."""

    @property
    def summary(self) -> str:
        return (
            f"{counted(self.rows, 'row')}: {counted(self.scans, 'scan')} at {counted(self.places, 'place')} "
            f"on {counted(self.floors, 'floor')}, with {counted(self.transmitters, 'transmitter')}"
        )


def count_report(
    fingerprints: Fingerprints,
    xy: NDArray[np.float64],
    level: NDArray[np.int32],
    levels: tuple[Level, ...],
    rows: int,
    notes: tuple[str, ...],
) -> SurveyReport:
    return SurveyReport(
        rows=rows,
        scans=len(level),
        places=len(np.unique(np.column_stack([xy, level]), axis=0)),
        floors=len({(levels[at].building, levels[at].floor) for at in np.unique(level)}),
        transmitters=len(fingerprints.transmitters),
        notes=notes,
    )


@dataclass(frozen=True)
class Survey:
    """Scans taken at known positions."""

    fingerprints: Fingerprints
    xy: NDArray[np.float64]
    """(scans, 2), in the survey's own coordinates."""
    level: NDArray[np.int32]
    """(scans,), an index into `levels`."""
    levels: tuple[Level, ...]
    report: SurveyReport
    device: NDArray[np.int32] | None = None
    """(scans,), the same number for scans by the same device."""
    device_names: tuple[str, ...] = ()
    """What the file calls each number of `device`."""
    time_s: NDArray[np.float64] | None = None
    """(scans,), epoch seconds. NaN for a scan that came without a time."""
    names_floors: bool = True
    """False where the file told no floor, so that floor 0 was assumed."""

    @property
    def names_places(self) -> bool:
        """Then each named place is a level of its own, and `xy` is all zeros."""
        return self.levels[0].place is not None


@dataclass(frozen=True, slots=True)
class Scan:
    """What one tag heard, or who heard it, at one moment. It may hold a single reading."""

    tag: str
    time_s: float
    rssi_dbm: dict[str, float]
    snr_db: dict[str, float] | None = None
    odometry: tuple[float, float, float] | None = None
    """x, y and heading by the tag's own wheels, counted from wherever it started. It drifts."""
