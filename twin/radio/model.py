"""A trained locator, with the names of its transmitters and levels."""

import hashlib
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate, chain, repeat

import numpy as np

from models.estimator import Estimator
from models.locating.fitting import ExpectedError
from models.locating.locator import Fixes
from models.locating.places import Places
from models.locating.readings import Floats, Indices, Readings
from twin.levels import Level
from twin.radio import model_file
from twin.radio.features import in_band, with_snr_channels
from twin.radio.names import is_snr
from twin.radio.recipe import Recipe
from twin.radio.survey import Fingerprints

__all__ = ["ExpectedError", "Fixes", "Places", "RadioModel"]

WEAKEST_DBM = -200.0


@dataclass(frozen=True, eq=False)
class RadioModel:
    """Never changes once made, so any number of threads may use it."""

    recipe: Recipe
    transmitters: tuple[str, ...]
    """The columns that it learned from: those that the survey heard and the recipe kept, and their SNRs."""
    levels: tuple[Level, ...]
    expected: ExpectedError
    """NaN throughout, as is the radius of every fix, unless the model is `measured`."""
    locator: Estimator
    settings: Mapping[str, float] = field(default_factory=dict)
    """Of a published model: the usual ones, or those that a grid search chose."""
    learning_curve: tuple[tuple[float, float], ...] = ()
    """Of a network: its training and validation loss after each epoch."""
    filtered_out: tuple[str, ...] = ()
    """Transmitters that the survey heard and the recipe left out."""
    digest: str = ""
    """Of the bytes that it was read from, by which two processes know that they have the same model."""

    @property
    def name(self) -> str:
        return self.recipe.model

    @property
    def measured(self) -> bool:
        """False after a bare `fit`. Such a model can be compared, but neither stored nor tracked with."""
        return not math.isnan(self.expected.mean_m)

    @property
    def names_places(self) -> bool:
        """Then the level of a fix is a named place, and its position and radius are zero."""
        return self.levels[0].place is not None

    @cached_property
    def radios(self) -> tuple[str, ...]:
        """The transmitters without their SNR channels."""
        return tuple(name for name in self.transmitters if not (self.recipe.snr and is_snr(name)))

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
        if self.recipe.snr:
            fingerprints = with_snr_channels(fingerprints)
        starts, column, dbm = Readings.from_matrix(fingerprints.rssi_dbm)
        return self._locate_known(Readings(starts, self._columns(fingerprints.transmitters)[column], dbm))

    def locate_scans(self, scans: Sequence[Mapping[str, float]]) -> Fixes:
        """As `locate`, for scans given as dBm by transmitter, with any `snr_readings` merged in."""
        starts = np.fromiter(accumulate(map(len, scans), initial=0), np.int64)
        dbm = np.fromiter(chain.from_iterable(scan.values() for scan in scans), np.float64)
        return self._locate_known(Readings(starts, self._columns(chain.from_iterable(scans)), dbm))

    def to_bytes(self) -> bytes:
        if not self.measured:
            raise ValueError("a model whose error is unknown is never stored: make it with `train`")
        header = model_file.Header(
            floortwin_model=model_file.VERSION,
            recipe=self.recipe,
            transmitters=self.transmitters,
            levels=self.levels,
            expected=self.expected,
            settings=dict(self.settings),
            learning_curve=self.learning_curve,
            filtered_out=self.filtered_out,
        )
        return model_file.write(header, self.locator)

    @classmethod
    def from_bytes(cls, data: bytes) -> "RadioModel":
        """Raises `InputError` for a damaged or foreign file."""
        header, locator = model_file.read(data)
        return cls(
            header.recipe,
            header.transmitters,
            header.levels,
            header.expected,
            locator,
            header.settings,
            header.learning_curve,
            header.filtered_out,
            hashlib.sha256(data).hexdigest(),
        )

    @cached_property
    def _column(self) -> dict[str, int]:
        return {name: column for column, name in enumerate(self.transmitters)}

    def _columns(self, names: Iterable[str]) -> Indices:
        return np.fromiter(map(self._column.get, names, repeat(-1)), np.int64)

    def _locate_known(self, scans: Readings) -> Fixes:
        usable = (scans.transmitter >= 0) & (scans.dbm < 0) & (scans.dbm > WEAKEST_DBM)
        if self.recipe.weakest_dbm or self.recipe.strongest_dbm:
            is_snr_channel = scans.transmitter >= len(self.radios)  # they come last
            usable &= in_band(scans.dbm, self.recipe) | is_snr_channel
        return self.locator.locate(scans.keep(usable))
