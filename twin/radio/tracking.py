"""Positions of tags over time."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

import numpy as np

from models.readings import Floats, Indices
from twin.levels import LevelName
from twin.radio.model import RadioModel
from twin.radio.survey import Scan


@dataclass(frozen=True)
class Positions:
    tags: list[str]
    time_s: Floats
    xy: Floats
    level: Indices
    radius_m: Floats


class TrackRow(NamedTuple):
    time_s: int
    tag: str
    x: float
    y: float
    floor: LevelName
    radius_m: float


class Tracker:
    def __init__(self, model: RadioModel) -> None:
        self.model = model

    def use(self, model: RadioModel) -> None:
        self.model = model

    def forget(self, tag: str) -> None:
        pass

    def update(self, scans: Sequence[Scan]) -> Positions:
        heard: dict[str, dict[str, float]] = {}
        for scan in scans:
            heard.setdefault(scan.tag, {}).update(scan.rssi_dbm)
        time_s = np.array(list({scan.tag: scan.time_s for scan in scans}.values()))
        fixes = self.model.locate_scans(list(heard.values()))
        found = fixes.level >= 0
        tags = [tag for tag, has_fix in zip(heard, found, strict=True) if has_fix]
        return Positions(tags, time_s[found], fixes.xy[found], fixes.level[found], fixes.radius_m[found])


def track(model: RadioModel, scans: Sequence[Scan]) -> Iterator[TrackRow]:
    tracker = Tracker(model)
    for second, batch in groupby(sorted(scans, key=lambda s: s.time_s), lambda s: math.ceil(s.time_s)):
        now = tracker.update(list(batch))
        for tag, (x, y), level, radius_m in zip(now.tags, now.xy, now.level, now.radius_m, strict=True):
            yield TrackRow(second, tag, x, y, model.levels[level].floor, radius_m)
