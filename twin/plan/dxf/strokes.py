"""A drawing reduced to plain lines, fills and texts, with no blocks or curves left."""

from dataclasses import dataclass, replace
from enum import IntEnum

import numpy as np
import shapely
from numpy.typing import NDArray

from twin.plan.model import Label
from twin.plan.shapes import Floats, Mask, Shapes


class Hint(IntEnum):
    """What an entity's type, line style or block says about it, whatever its layer."""

    NONE = 0
    ANNOTATION = 1
    DOOR = 2
    EQUIPMENT = 3
    ARROWHEAD = 4
    CENTRE_LINE = 5


@dataclass(frozen=True)
class Strokes:
    """Parallel arrays with a row for each line or filled area."""

    shapes: Shapes
    layers: NDArray[np.str_]
    hints: NDArray[np.int8]
    arcs: Floats
    """(stroke, 3, xy): centre, start and end of an arc that could be a door's swing; otherwise NaN."""

    def __len__(self) -> int:
        return len(self.shapes)

    def __getitem__(self, rows: Mask) -> "Strokes":
        return Strokes(self.shapes[rows], self.layers[rows], self.hints[rows], self.arcs[rows])

    def scaled(self, factor: float) -> "Strokes":
        shapes = shapely.transform(self.shapes, lambda points: points * factor)
        return replace(self, shapes=shapes, arcs=self.arcs * factor)

    def on(self, layers: list[str]) -> Mask:
        return np.isin(self.layers, layers)


@dataclass(frozen=True)
class Sketch:
    strokes: Strokes
    labels: tuple[Label, ...]
    notes: tuple[str, ...] = ()

    @property
    def layer_names(self) -> list[str]:
        return sorted(set(self.strokes.layers.tolist()))

    def scaled(self, factor: float) -> "Sketch":
        labels = tuple(Label(label.text, label.x * factor, label.y * factor) for label in self.labels)
        return Sketch(self.strokes.scaled(factor), labels, self.notes)
