"""Units of length, and which of them makes a believable building out of a drawing."""

import math
from dataclasses import dataclass

from twin.plan.options import Unit

METRES_PER_UNIT: dict[Unit, float] = {"m": 1.0, "cm": 0.01, "mm": 0.001, "in": 0.0254, "ft": 0.3048}
UNIT_WORDS: dict[Unit, str] = {
    "m": "metres",
    "cm": "centimetres",
    "mm": "millimetres",
    "in": "inches",
    "ft": "feet",
}
SHARE_OF_DRAWINGS: dict[Unit, float] = {"m": 0.33, "cm": 0.13, "mm": 0.33, "in": 0.15, "ft": 0.06}
"""A rough prior that only settles ties."""
SHORTEST_BUILDING_M = 2.5
LONGEST_BUILDING_M = 1500.0
POSSIBLE_SIZES = f"a building is {SHORTEST_BUILDING_M:g} to {LONGEST_BUILDING_M:g} m long"


@dataclass(frozen=True)
class Yardsticks:
    """Lengths in drawing units of things whose real size is roughly known."""

    building: float
    door: float | None
    wall_thickness: float | None


def is_possible_building(width_m: float, height_m: float) -> bool:
    return SHORTEST_BUILDING_M <= max(width_m, height_m) <= LONGEST_BUILDING_M


def unit_chances(yardsticks: Yardsticks) -> dict[Unit, float]:
    """The probability of each unit, likeliest first."""
    weights = {}
    for unit, metres in METRES_PER_UNIT.items():
        weight = SHARE_OF_DRAWINGS[unit] * _fit(yardsticks.building * metres, 35, spread=3, floor=1e-9)
        if yardsticks.door:
            weight *= _fit(yardsticks.door * metres, 0.9, spread=1.35, floor=1e-3)
        if yardsticks.wall_thickness:
            weight *= _fit(yardsticks.wall_thickness * metres, 0.18, spread=1.7, floor=0.03)
        weights[unit] = weight
    ranked = sorted(weights, key=weights.__getitem__, reverse=True)
    return {unit: weights[unit] / sum(weights.values()) for unit in ranked}


def _fit(length_m: float, usual_m: float, *, spread: float, floor: float) -> float:
    """A log-normal bell. The floor allows for a yardstick that measured the wrong thing."""
    return floor + math.exp(-0.5 * math.log(max(length_m, 1e-12) / usual_m, spread) ** 2)
