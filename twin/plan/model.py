"""A floor plan in metres, whatever file it came from."""

from dataclasses import dataclass
from functools import cached_property

import shapely
from shapely.geometry.base import BaseGeometry

from twin.plan.terms import Bounds as Bounds
from twin.plan.terms import Role as Role

KEEP_OUT_LAYER = "<keep-out zones>"
"""Added for routing. No layer of a drawing has this name, as DXF forbids its brackets."""


@dataclass(frozen=True)
class Layer:
    name: str
    role: Role
    shapes: BaseGeometry
    """Lines and filled polygons. They block robots when the role is wall or equipment."""
    decoration: BaseGeometry
    """Drawn faintly and never an obstacle, such as a door swing on a wall layer."""
    traced: bool = False
    """From the plan's backdrop, which shows it better than its outlines do."""


@dataclass(frozen=True)
class Label:
    text: str
    x: float
    y: float


@dataclass(frozen=True)
class Backdrop:
    """A picture to show under the plan, already turned so that up is +y."""

    png: bytes
    bounds: Bounds


@dataclass(frozen=True)
class Plan:
    name: str
    unit: str
    layers: tuple[Layer, ...]
    footprint: BaseGeometry
    """The inside of the building, with gaps in its outer wall closed. Routes never leave it."""
    labels: tuple[Label, ...] = ()
    backdrop: Backdrop | None = None
    cell_m: float | None = None
    """For a map made of square cells, their size. The cells line up with the corner of `bounds`."""
    notes: tuple[str, ...] = ()
    """What the reader decided or left out, in words for the user."""

    @cached_property
    def bounds(self) -> Bounds:
        least_x, least_y, greatest_x, greatest_y = self.footprint.bounds
        return least_x, least_y, greatest_x, greatest_y

    @property
    def width_m(self) -> float:
        return self.bounds[2] - self.bounds[0]

    @property
    def height_m(self) -> float:
        return self.bounds[3] - self.bounds[1]

    def shapes(self, *roles: Role) -> BaseGeometry:
        return shapely.GeometryCollection([layer.shapes for layer in self.layers if layer.role in roles])

    @cached_property
    def obstacles(self) -> BaseGeometry:
        return self.shapes(Role.WALL, Role.EQUIPMENT)
