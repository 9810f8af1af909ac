"""Turns the asset table, looked at again and again, into rows of history. It writes on change."""

from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from twin.history import odometer
from twin.history.rows import GAP_IN_PERIODS, GAP_S, LONGEST_SILENCE_S, SCHEMA, STILL_S
from twin.store.assets import KINDS, Assets

UNSEEN_M, UNSEEN_IN_RADII, UNSEEN_IN_JITTERS = 0.05, 0.25, 1.2
"""A smaller move than the first is no change. Nor is one below the others, for an asset at rest."""

TRACK = np.dtype(
    [
        ("heard_ms", "i8"),
        ("period_s", "f8"),  # the silence before that
        ("is_open", "?"),  # no gap since
        ("gait", odometer.GAIT),
        ("walked_m", "f8"),  # and not yet written
        # The last row:
        ("written_ms", "i8"),
        ("at", complex),
        ("radius_m", "f8"),
        ("level", "i4"),
        ("kind", "i4"),
    ]
)
Tracks = NDArray[Any]
Indices = NDArray[np.intp]


class Recorder:
    """One thread at a time. What was heard before `since_s` has been recorded by an earlier run."""

    def __init__(self, since_s: float) -> None:
        self._since_ms = round(1000 * since_s)
        self._tracks = np.zeros(0, TRACK)
        self._ids: tuple[str, ...] = ()
        self._floors: list[str] = []

    def observe(self, assets: Assets, now_s: float) -> pl.DataFrame:
        """The rows that are new since the last look."""
        self._follow(assets)
        tracks, live = self._tracks, assets.rows
        heard_ms = np.rint(1000 * live["heard_s"]).astype(np.int64)
        at, radius_m = live["x"] + 1j * live["y"], np.nan_to_num(live["radius_m"])
        has_coordinates = np.array([level.place is None for level in assets.levels], bool)[live["level"]]
        is_news = has_coordinates & (heard_ms != tracks["heard_ms"])
        silent_s = (np.where(is_news, heard_ms, 1000 * now_s) - tracks["heard_ms"]) / 1000
        _, floor_codes = np.unique(self._floors, return_inverse=True)
        stays = tracks["is_open"] & (floor_codes[live["level"]] == floor_codes[tracks["level"]])
        stays &= silent_s <= _gap_s(tracks["period_s"])
        stays &= (silent_s > 0) | ~is_news  # a clock may be set back
        goes_on, begins = is_news & stays, is_news & ~stays

        gaits = tracks["gait"][goes_on]
        tracks["walked_m"][goes_on] += odometer.advance(
            gaits, at[goes_on], radius_m[goes_on], silent_s[goes_on]
        )
        tracks["gait"][goes_on] = gaits
        moves = goes_on & (abs(at - tracks["at"]) > _unseen_m(tracks["gait"], radius_m))
        # Without a row for the end of its stay, an asset would seem to creep away from the start of it.
        ends = self._end_stays(np.flatnonzero(_is_unwritten(tracks) & (moves | ~stays)))

        tracks["heard_ms"][is_news], tracks["is_open"] = heard_ms[is_news], stays | is_news
        tracks["period_s"][is_news] = silent_s[is_news]
        tracks["gait"][begins], tracks["walked_m"][begins] = odometer.standing_at(at[begins]), 0
        tracks["written_ms"][begins] = heard_ms[begins]
        is_due = moves | begins | (goes_on & (heard_ms - tracks["written_ms"] >= 1000 * STILL_S))
        for name, now in ("at", at), ("radius_m", radius_m), ("level", live["level"]), ("kind", live["kind"]):
            tracks[name][is_due] = now[is_due]
        return pl.concat([ends, self._end_stays(np.flatnonzero(is_due))], rechunk=True)

    def unwritten(self) -> pl.DataFrame:
        """The rows that still assets would get if all fell silent now."""
        return self._rows(np.flatnonzero(_is_unwritten(self._tracks)))

    def close(self) -> pl.DataFrame:
        return self._end_stays(np.flatnonzero(_is_unwritten(self._tracks)))

    def forget(self, asset_id: str) -> None:
        if asset_id in self._ids:
            self._tracks["is_open"][self._ids.index(asset_id)] = False

    def _follow(self, assets: Assets) -> None:
        self._floors = [str(level.floor) for level in assets.levels]
        if assets.ids is self._ids:
            return
        row_of = {asset_id: row for row, asset_id in enumerate(self._ids)}
        rows = np.array([row_of.get(asset_id, -1) for asset_id in assets.ids], np.intp)
        self._ids, self._tracks = assets.ids, np.append(self._tracks, np.zeros(1, TRACK))[rows]
        heard_ms = np.rint(1000 * assets.rows["heard_s"])
        is_old = (rows < 0) & (heard_ms < self._since_ms)
        self._tracks["heard_ms"][is_old] = heard_ms[is_old]

    def _end_stays(self, chosen: Indices) -> pl.DataFrame:
        rows, tracks = self._rows(chosen), self._tracks
        tracks["written_ms"][chosen], tracks["walked_m"][chosen] = tracks["heard_ms"][chosen], 0
        return rows

    def _rows(self, chosen: Indices) -> pl.DataFrame:
        tracks = self._tracks[chosen]
        lengths_m = tracks["at"].real, tracks["at"].imag, tracks["radius_m"], tracks["walked_m"]
        x_cm, y_cm, radius_cm, walked_cm = np.rint(100 * np.array(lengths_m)).astype(np.int64)
        columns = {
            "asset": [self._ids[row] for row in chosen.tolist()],
            "kind": [KINDS[code] for code in tracks["kind"].tolist()],
            "floor": [self._floors[code] for code in tracks["level"].tolist()],
            "time_ms": tracks["heard_ms"].copy(),
            "x_cm": x_cm,
            "y_cm": y_cm,
            "radius_cm": radius_cm,
            "spent_ms": tracks["heard_ms"] - tracks["written_ms"],
            "walked_cm": walked_cm,
            "positions": np.ones(len(chosen), np.int64),
        }
        return pl.DataFrame(columns, SCHEMA)


def ends_lost_in_crash(recent: pl.DataFrame, heard_s: dict[str, float]) -> pl.DataFrame:
    """The site also keeps when each asset was last heard, and one without a later row stood still."""
    last = recent.sort("time_ms").unique("asset", keep="last", maintain_order=True)
    heard_ms = pl.Series([round(1000 * heard_s.get(each, 0)) for each in last["asset"]], dtype=pl.Int64)
    ends = last.with_columns(
        time_ms=heard_ms, spent_ms=heard_ms - pl.col("time_ms"), walked_cm=0, positions=1
    )
    return ends.filter(pl.col("spent_ms").is_between(1, 1000 * STILL_S)).cast(SCHEMA)


def _gap_s(period_s: odometer.Floats) -> odometer.Floats:
    """A device that reports seldom, as over LoRa, keeps its track through one lost report."""
    usual_s = np.where(period_s <= LONGEST_SILENCE_S, period_s, 0)
    return np.asarray((GAP_IN_PERIODS * usual_s).clip(GAP_S, LONGEST_SILENCE_S))


def _is_unwritten(tracks: Tracks) -> NDArray[np.bool_]:
    return np.asarray(tracks["is_open"] & (tracks["heard_ms"] > tracks["written_ms"]))


def _unseen_m(gaits: odometer.Gaits, radius_m: odometer.Floats) -> odometer.Floats:
    noise_m = np.maximum(UNSEEN_IN_RADII * radius_m, UNSEEN_IN_JITTERS * gaits["jitter_m"])
    return np.asarray((noise_m * odometer.is_resting(gaits)).clip(min=UNSEEN_M))
