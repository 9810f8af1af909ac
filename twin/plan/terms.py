"""What a plan and its options both speak of. It needs no Shapely, so the command line starts without it."""

from enum import StrEnum

Bounds = tuple[float, float, float, float]
"""Least x, least y, greatest x, greatest y."""


class Role(StrEnum):
    WALL = "wall"
    EQUIPMENT = "equipment"
    DOOR = "door"
    DRAWING = "drawing"
