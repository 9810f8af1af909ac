"""Where every asset is now, in arrays, so that thousands cost little more than one."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, get_args

import numpy as np
from numpy.typing import NDArray

from twin.levels import Level, LevelName
from twin.messages import Kind
from twin.tracking.naming import Naming
from twin.units import DAY_S

MAX_ASSETS = 50_000
"""Robots and described tags are taken beyond it."""
MAX_LEVELS = 1_000
"""That positions may name. Those of the model are always taken."""
FRESH_S = 30.0
"""An asset heard this recently counts as seen. Android scans only about this often."""
FORGET_AFTER_S = DAY_S
PASSING_S = 60.0
"""An asset that was heard for no longer than this was perhaps only passing, or a name that changes."""

KINDS: tuple[Kind, ...] = get_args(Kind)
ROW = np.dtype(
    [
        ("x", "f8"),
        ("y", "f8"),
        ("radius_m", "f8"),  # NaN where the source does not say
        ("heading_rad", "f8"),
        ("time_s", "f8"),  # by the device's clock
        ("heard_s", "f8"),  # by ours, which is the one that ages are told by
        ("placed_s", "f8"),  # when a position that outranks the radio last came
        ("located_s", "f8"),  # when a radio fix last came
        ("level", "i4"),
        ("kind", "i4"),
    ]
)


class Asset(NamedTuple):
    id: str
    kind: Kind
    x: float | None
    y: float | None
    floor: LevelName
    building: LevelName | None
    place: str | None
    """From a place classifier, which gives no x and y."""
    radius_m: float | None
    time: float
    heard: float


@dataclass(frozen=True)
class Assets:
    """A copy of the table at one moment. `ids` is the same object until an asset comes or goes."""

    ids: tuple[str, ...]
    levels: tuple[Level, ...]
    rows: NDArray[Any]
    naming: Naming = field(default_factory=Naming)
    """`ids` are the real ones. Only what this makes of them may leave the server."""

    def each(self, heard_since_s: float = -math.inf) -> Iterator[Asset]:
        chosen = np.flatnonzero(self.rows["heard_s"] >= heard_since_s)
        for index, row in zip(chosen.tolist(), self.rows[chosen].tolist(), strict=True):
            x, y, radius_m, _, time_s, heard_s, *_, level, kind = row
            building, floor, place = self.levels[level]
            if place is not None:
                x = y = radius_m = None
            elif math.isnan(radius_m):
                radius_m = None
            yield Asset(self.ids[index], KINDS[kind], x, y, floor, building, place, radius_m, time_s, heard_s)

    def seen(self, now_s: float) -> NDArray[np.bool_]:
        return np.asarray(now_s - self.rows["heard_s"] <= FRESH_S)

    def on_floor(self, floor: LevelName) -> NDArray[np.bool_]:
        """Those with coordinates on this floor."""
        codes = [
            code for code, level in enumerate(self.levels) if (level.floor, level.place) == (floor, None)
        ]
        return np.isin(self.rows["level"], codes)


class AssetTable:
    """Changed by the twin's loop alone. Any thread may ask what is `unknown`."""

    def __init__(self) -> None:
        self.rows = np.zeros(0, ROW)
        self._first_heard_s = np.zeros(0)
        self._ids: tuple[str, ...] = ()
        self._row_of: dict[str, int] = {}
        self._levels: tuple[Level, ...] = ()
        self._level_codes: dict[Level, int] = {}
        self._named: tuple[tuple[str, ...], Naming] | None = None
        self._given_rows = self._given_kinds = np.zeros(0, np.intp)

    def snapshot(self, naming: Naming | None = None) -> Assets:
        """The table keeps the kinds that devices report. The copy has the given ones over them."""
        naming, rows = naming or Naming(), _joined(self.rows)
        if self._named != (self._ids, naming):  # the same objects, as a rule, which is told at once
            self._named = self._ids, naming
            given = {self._row_of[each]: kind for each, kind in naming.kinds.items() if each in self._row_of}
            self._given_rows = np.fromiter(given, np.intp)
            self._given_kinds = np.fromiter(map(KINDS.index, given.values()), np.intp)
        rows["kind"][self._given_rows] = self._given_kinds
        return Assets(self._ids, self._levels, rows, naming)

    def unknown(self, ids: Iterable[str]) -> list[str]:
        row_of = self._row_of
        return list(dict.fromkeys(each for each in ids if each not in row_of))

    def indices(self, ids: Sequence[str], now_s: float = -math.inf) -> NDArray[np.intp]:
        """The row of each id. New assets get one, which the caller must fill."""
        if new_ids := self.unknown(ids):
            self._row_of.update((asset_id, row) for row, asset_id in enumerate(new_ids, len(self._ids)))
            self._ids += tuple(new_ids)
            self.rows = _joined(self.rows, np.zeros(len(new_ids), ROW))
            self._first_heard_s = np.append(self._first_heard_s, np.full(len(new_ids), now_s))
        return np.array([self._row_of[asset_id] for asset_id in ids], np.intp)

    def has_room_for(self, levels: Iterable[Level]) -> bool:
        new = {level for level in levels if level not in self._level_codes}
        return not new or len(self._levels) + len(new) <= MAX_LEVELS

    def level_code(self, level: Level) -> int:
        if level not in self._level_codes:
            self._level_codes[level] = len(self._levels)
            self._levels += (level,)
        return self._level_codes[level]

    def level_of(self, asset_id: str) -> Level | None:
        row = self._row_of.get(asset_id)
        return None if row is None else self._levels[self.rows["level"][row]]

    def forget(self, heard_before_s: float) -> list[str]:
        return self._keep(self.rows["heard_s"] >= heard_before_s)

    def forget_passing(self, heard_before_s: float) -> list[str]:
        heard_s = self.rows["heard_s"]
        return self._keep((heard_s >= heard_before_s) | (heard_s - self._first_heard_s > PASSING_S))

    def remove(self, asset_id: str) -> None:
        self._keep(np.arange(len(self.rows)) != self._row_of.get(asset_id, -1))

    def _keep(self, stays: NDArray[np.bool_]) -> list[str]:
        gone = [self._ids[row] for row in np.flatnonzero(~stays)]
        if gone:
            self._ids = tuple(self._ids[row] for row in np.flatnonzero(stays))
            self._row_of = {asset_id: row for row, asset_id in enumerate(self._ids)}
            self.rows, self._first_heard_s = self.rows[stays], self._first_heard_s[stays]
        return gone


def _joined(*parts: NDArray[Any]) -> NDArray[Any]:
    """A copy. As bytes, since NumPy copies records field by field, ten times as slowly."""
    return np.concatenate([rows.view(np.uint8) for rows in parts]).view(ROW)
