"""What a table may tell beside signal strengths: signal-to-noise ratios and the names of networks."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from twin.radio.names import transmitter_key
from twin.radio.reading.vocabulary import subject_of
from twin.tables import Column

_LARGEST_SNR_DB = 99
"""Anything past it, such as 100 or -999, marks a missing value."""


def snr_db(column: Column) -> NDArray[np.float32]:
    written = column.numbers()
    return np.where(np.abs(written) <= _LARGEST_SNR_DB, written, np.nan).astype(np.float32)


def pair_snr(signals: Sequence[Column], snr_columns: Sequence[Column]) -> dict[str, Column]:
    """The SNR column of each transmitter: "Rx1 SNR" goes with "Rx1", and so, failing that, does "SNR1"."""
    paired: dict[str, Column] = {}
    for loosely in (False, True) if snr_columns else ():
        keys: dict[str, set[str]] = {}
        for signal in signals:
            keys.setdefault(subject_of(signal.name, loosely), set()).add(transmitter_key(signal.name))
        for column in snr_columns:
            matches = keys.get(subject_of(column.name, loosely), set())
            if len(matches) == 1 and column not in paired.values():
                paired.setdefault(min(matches), column)
    return paired


def ssids_of(
    column: Column, transmitter: NDArray[np.int32], heard: NDArray[np.bool_], transmitters: int
) -> tuple[str | None, ...]:
    """The first name that each transmitter gave. A hidden network gives none."""
    texts, index = column.texts()
    rows = np.flatnonzero(heard & (texts != "").to_numpy()[index])
    named, first = np.unique(transmitter[rows], return_index=True)
    ssid_of = dict(zip(named.tolist(), texts.gather(index[rows[first]]).str.normalize("NFC"), strict=True))
    return tuple(map(ssid_of.get, range(transmitters)))
