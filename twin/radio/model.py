"""A trained locator, with the names of its transmitters and levels."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, chain, repeat

import numpy as np

from models.locating.fitting import ExpectedError
from models.locating.locator import Fixes, Locator
from models.locating.places import Places
from models.locating.readings import Floats, Indices, Readings
from twin.levels import Level
from twin.radio import model_file
from twin.radio.survey import Fingerprints

__all__ = ["ExpectedError", "Fixes", "Places", "RadioModel"]

WEAKEST_DBM = -200.0


@dataclass(frozen=True, eq=False)
class RadioModel:
    """Never changes once made, so any number of threads may use it."""

    name: str
    transmitters: tuple[str, ...]
    """Those that the survey heard."""
    levels: tuple[Level, ...]
    expected: ExpectedError
    locator: Locator

    @property
    def places(self) -> Places:
        return self.locator.places

    def radio_map(self, transmitter: str) -> Floats:
        """The mean dBm at each of `places`, NaN where the survey never heard the transmitter."""
        if transmitter not in self._column:
            return np.full(len(self.places.xy), np.nan)
        mean_dbm = self.places.mean_dbm[:, [self._column[transmitter]]].toarray().ravel()
        return np.where(mean_dbm < 0, mean_dbm, np.nan)

    def locate(self, fingerprints: Fingerprints) -> Fixes:
        """Columns are matched by name and unknown ones ignored. A scan with nothing known gets no fix."""
        starts, column, dbm = Readings.from_matrix(fingerprints.rssi_dbm)
        return self._locate_known(Readings(starts, self._columns(fingerprints.transmitters)[column], dbm))

    def locate_scans(self, scans: Sequence[Mapping[str, float]]) -> Fixes:
        """As `locate`, for scans given as dBm by transmitter."""
        starts = np.fromiter(accumulate(map(len, scans), initial=0), np.int64)
        dbm = np.fromiter(chain.from_iterable(scan.values() for scan in scans), np.float64)
        return self._locate_known(Readings(starts, self._columns(chain.from_iterable(scans)), dbm))

    def to_bytes(self) -> bytes:
        return model_file.write(self.name, self.transmitters, self.levels, self.expected, self.locator)

    @classmethod
    def from_bytes(cls, data: bytes) -> "RadioModel":
        """Raises `InputError` for a damaged or foreign file."""
        header, locator = model_file.read(data)
        return cls(header.name, header.transmitters, header.levels, header.expected, locator)

    @cached_property
    def _column(self) -> dict[str, int]:
        return {name: column for column, name in enumerate(self.transmitters)}

    def _columns(self, names: Iterable[str]) -> Indices:
        return np.fromiter(map(self._column.get, names, repeat(-1)), np.int64)

    def _locate_known(self, scans: Readings) -> Fixes:
        usable = (scans.transmitter >= 0) & (scans.dbm < 0) & (scans.dbm > WEAKEST_DBM)
        return self.locator.locate(scans.keep(usable))
