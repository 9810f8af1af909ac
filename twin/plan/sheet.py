"""A file as it was drawn, before any unit, scale or crop: what a user looks at to choose those."""

from typing import Literal, Protocol

from pydantic import BaseModel, ConfigDict

from twin.plan.model import Bounds, Plan
from twin.plan.options import PlanOptions


class Sheet(BaseModel):
    """Its coordinates are a drawing's own units, or a picture's columns and rows."""

    model_config = ConfigDict(frozen=True)

    kind: Literal["drawing", "picture", "map"]
    bounds: Bounds
    layers: tuple[str, ...]
    pages: int = 1
    drawings: tuple[Bounds, ...] = ()
    """A crop for each drawing that stands apart on it."""

    def takes_options_of(self, earlier: "Sheet") -> bool:
        """A picture of another size has another scale, and its pixels are other places."""
        return self.kind == earlier.kind and (self.kind != "picture" or self.bounds == earlier.bounds)


class Source(Protocol):
    """An opened file, from which plans can be read with any options."""

    def plan(self, options: PlanOptions) -> Plan: ...

    def sheet(self) -> Sheet: ...

    def view(self) -> Plan | None:
        """The whole sheet, to be drawn like a plan. In a picture, x is the column and y minus the row."""

    def building_size(self, options: PlanOptions) -> tuple[float, float] | None:
        """In the file's own units, if a unit is to be chosen for it."""
