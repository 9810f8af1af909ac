"""One tag's odometry, threaded between its sightings."""

import math
from collections.abc import Iterator, Sequence
from heapq import merge
from operator import attrgetter
from typing import NamedTuple

from twin.radio.inbox import Sighting
from twin.radio.survey import Scan


class Mileage(NamedTuple):
    """Where the wheels put the tag. Its heading is not needed: successive points tell how it turned."""

    time_s: float
    point: complex


NO_MILEAGE = Mileage(-math.inf, 0j)


def has_odometry(scan: Scan) -> bool:
    return scan.odometry is not None and math.isfinite(scan.odometry[0] + scan.odometry[1])


class Odometer:
    def __init__(self) -> None:
        self._latest = NO_MILEAGE

    def thread(self, scans: Sequence[Scan], sightings: list[Sighting]) -> Iterator[tuple[Sighting, Mileage]]:
        """Each sighting with the latest odometry, and an empty sighting for odometry that came between."""
        sighted_s = {sighting.time_s for sighting in sightings}
        mileages = [
            Mileage(scan.time_s, complex(*scan.odometry[:2]))
            for scan in scans
            if scan.odometry and has_odometry(scan)
        ]
        events: Iterator[Mileage | Sighting] = iter(merge(mileages, sightings, key=attrgetter("time_s")))
        for event in events:
            if isinstance(event, Sighting):
                yield event, self._latest
                continue
            self._latest = event
            if event.time_s not in sighted_s:
                yield Sighting(event.time_s, {}, fresh_share=0.0, revises=False), event
