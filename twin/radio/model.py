"""A trained locator with the names of its transmitters and floors, and the file that stores it."""

import io
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from models.locator import Fixes, Locator
from models.readings import Floats, Indices, Readings
from twin.errors import InputError
from twin.levels import Level
from twin.radio.survey import Fingerprints

__all__ = ["ExpectedError", "Fixes", "Places", "RadioModel"]


@dataclass(frozen=True)
class ExpectedError:
    mean_m: float
    median_m: float
    p90_m: float
    level_hit_rate: float
    no_fix_rate: float


@dataclass(frozen=True)
class Places:
    xy: Floats
    level: Indices


@dataclass(frozen=True, eq=False)
class RadioModel:
    name: str
    transmitters: tuple[str, ...]
    levels: tuple[Level, ...]
    expected: ExpectedError
    locator: Locator

    @cached_property
    def _column(self) -> dict[str, int]:
        return {name: column for column, name in enumerate(self.transmitters)}

    @property
    def places(self) -> Places:
        return Places(self.locator.xy, self.locator.level)

    def radio_map(self, transmitter: str) -> Floats:
        return self.locator.mean_dbm[:, self._column[transmitter]]

    def locate(self, fingerprints: Fingerprints) -> Fixes:
        scans = Readings.from_matrix(fingerprints.rssi_dbm)
        column = np.array([self._column.get(name, -1) for name in fingerprints.transmitters], np.int64)
        scans = scans._replace(transmitter=column[scans.transmitter])
        return self.locator.locate(scans.keep(scans.transmitter >= 0))

    def locate_scans(self, scans: Sequence[Mapping[str, float]]) -> Fixes:
        starts = np.cumsum([0, *map(len, scans)])
        column = np.array([self._column.get(name, -1) for scan in scans for name in scan], np.int64)
        dbm = np.array([value for scan in scans for value in scan.values()], np.float64)
        return self.locator.locate(Readings(starts, column, dbm).keep(column >= 0))

    def to_bytes(self) -> bytes:
        file = io.BytesIO()
        header = json.dumps([self.name, self.transmitters, self.levels, vars(self.expected)])
        np.savez(file, header=header, **vars(self.locator))
        return file.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes) -> "RadioModel":
        try:
            arrays = dict(np.load(io.BytesIO(data), allow_pickle=False))
            name, transmitters, levels, expected = json.loads(str(arrays.pop("header")))
        except Exception as error:
            raise InputError("This is not a Floortwin model.") from error
        named = tuple(Level(*level) for level in levels)
        return cls(name, tuple(transmitters), named, ExpectedError(**expected), Locator(**arrays))
