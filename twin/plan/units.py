"""Units of length, and which of them makes a believable building out of a drawing."""

import math
from dataclasses import dataclass
from statistics import median

from twin.errors import InputError

METRES_PER_UNIT = {"m": 1.0, "cm": 0.01, "mm": 0.001, "in": 0.0254, "ft": 0.3048, "dm": 0.1, "yd": 0.9144}
UNIT_WORDS = {
    "m": "metres",
    "cm": "centimetres",
    "mm": "millimetres",
    "in": "inches",
    "ft": "feet",
    "dm": "decimetres",
    "yd": "yards",
}
SHARE_OF_DRAWINGS = {"m": 0.33, "cm": 0.13, "mm": 0.33, "in": 0.15, "ft": 0.06}
"""A rough prior that only settles ties."""
SHORTEST_BUILDING_M = 2.5
LONGEST_BUILDING_M = 1500.0
LONGEST_MAP_M = 5_000
"""A robot's map may take in the grounds."""
POSSIBLE_SIZES = f"a building is {SHORTEST_BUILDING_M:g} to {LONGEST_BUILDING_M:g} m long"


@dataclass(frozen=True)
class Yardsticks:
    """Lengths in drawing units of things whose real size is roughly known."""

    building: float
    doors: tuple[float, ...]
    wall_thickness: float | None


def is_possible_building(width_m: float, height_m: float) -> bool:
    return SHORTEST_BUILDING_M <= max(width_m, height_m) <= LONGEST_BUILDING_M


def require_possible_map(width_m: float, height_m: float) -> None:
    if max(width_m, height_m) > LONGEST_MAP_M:
        raise InputError(
            f"the map is {width_m:,.0f} × {height_m:,.0f} m, and the limit is {LONGEST_MAP_M:,} m a side. "
            "Check its scale, or crop it."
        )


def unit_chances(yardsticks: Yardsticks) -> dict[str, float]:
    """The probability of each unit, likeliest first."""
    weights = {}
    for unit, share in SHARE_OF_DRAWINGS.items():
        metres = METRES_PER_UNIT[unit]
        weight = share * _fit(yardsticks.building * metres, 35, spread=3, floor=1e-9)
        if yardsticks.doors:
            weight *= _fit(median(yardsticks.doors) * metres, 0.9, spread=1.35, floor=1e-3)
        if yardsticks.wall_thickness:
            weight *= _fit(yardsticks.wall_thickness * metres, 0.18, spread=1.7, floor=0.03)
        weights[unit] = weight
    ranked = sorted(weights, key=weights.__getitem__, reverse=True)
    return {unit: weights[unit] / sum(weights.values()) for unit in ranked}


def _fit(length_m: float, usual_m: float, *, spread: float, floor: float) -> float:
    """A log-normal bell. The floor allows for a yardstick that measured the wrong thing."""
    return floor + math.exp(-0.5 * math.log(max(length_m, 1e-12) / usual_m, spread) ** 2)
