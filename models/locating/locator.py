"""The default locator: shortlist spots by likelihood, krige between places, blend the two, add a radius."""

from typing import NamedTuple

from models.locating.blend import blend
from models.locating.interpolation import kriging_weights, signatures_of
from models.locating.likelihood import shortlist
from models.locating.places import Places
from models.locating.radio_map import smooth_map
from models.locating.radius import RadiusRule
from models.locating.readings import Floats, Indices, Readings
from models.locating.redundancy import transmitter_weights
from models.locating.smoothing import spots_of


class Settings(NamedTuple):
    """What a survey decides. See `smoothing_weights` and `blend` for their meaning."""

    floor_dbm: float
    nugget: float
    temperature: float
    kriging_share: float


class Fixes(NamedTuple):
    xy: Floats
    """(scans, 2), NaN for no fix."""
    level: Indices
    """(scans,), -1 for no fix."""
    radius_m: Floats
    """(scans,), holds the true position 9 times in 10. NaN for no fix."""


class Locator:
    """Never changes once made, so any number of threads may use it."""

    def __init__(self, places: Places, settings: Settings, radius: RadiusRule) -> None:
        self.places = places
        self.settings = settings
        self.radius = radius
        self.corners = places.xy.min(axis=0), places.xy.max(axis=0)
        """Of the surveyed area. Kriging can extrapolate, and no fix may leave it."""
        self._spots, weight = spots_of(places), transmitter_weights(places)
        self._map = smooth_map(places, self._spots, weight, settings.nugget, settings.floor_dbm)
        self._signatures = signatures_of(places, weight, settings.floor_dbm)

    def locate(self, scans: Readings) -> Fixes:
        """The scans' transmitters must be columns of `places.mean_dbm`: the kernels do not check."""
        best = shortlist(scans, self._map)
        kriged, mismatch = kriging_weights(scans, self._signatures, best)
        found = blend(best, kriged, self._spots, self.settings.temperature, self.settings.kriging_share)
        radius_m = self.radius.radius_m(found.spread_m, mismatch, best.heard)
        return Fixes(found.xy.clip(*self.corners), found.level, radius_m)
