"""What the twin asks of a fitted fingerprint model, whether it is the default or a published one."""

from typing import Protocol

from models.locating.locator import Fixes
from models.locating.places import Places
from models.locating.readings import Floats, Readings


class Estimator(Protocol):
    """Never changes once made, so any number of threads may use it."""

    @property
    def places(self) -> Places:
        """What the survey heard, and where."""

    @property
    def corners(self) -> tuple[Floats, Floats]:
        """Of the surveyed area. No fix lies outside."""

    def locate(self, scans: Readings) -> Fixes:
        """A fix for each scan, which no other scan of the batch affects. An empty scan gets none."""
