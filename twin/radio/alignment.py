"""Laying a survey over the plan: the shift, turn, scale and mirror that best bring pairs of points together.

Umeyama, Least-squares estimation of transformation parameters between two point patterns (1991). With
points as complex numbers it is a straight line through the pairs: plan = factor × survey + offset.
"""

import cmath
import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Self

import numpy as np
import shapely
from numpy.typing import ArrayLike, NDArray
from pydantic import Field, model_validator

from models.locating.readings import Floats
from twin.messages import Floor, Message, Point
from twin.radio.survey import Survey

MAX_PAIRS = 20
SCALES = 1e-6, 1e6
ON_THE_PLAN_M = 1.0
CLICK_ERROR_M = 0.25
"""Fits whose residuals differ by less than this are as good as each other."""

Coordinate = Annotated[float, Field(ge=-1e12, le=1e12)]


class Pair(Message):
    survey: tuple[Coordinate, Coordinate]
    plan: Point


class Alignment(Message):
    """Of one floor."""

    floor: Floor = 0
    pairs: tuple[Pair, ...] = Field(min_length=2, max_length=MAX_PAIRS)
    mirrored: bool = False
    with_access_points: bool = False
    """The floor's access points were placed in the survey's coordinates too, and move with it."""

    @model_validator(mode="after")
    def _has_a_fit(self) -> Self:
        for side, points in (
            ("survey", {p.survey for p in self.pairs}),
            ("plan", {p.plan for p in self.pairs}),
        ):
            if len(points) < len(self.pairs):
                raise ValueError(f"two pairs share a point of the {side}")
        if not SCALES[0] < self.scale < SCALES[1]:
            raise ValueError("these pairs give no believable scale")
        return self

    @property
    def scale(self) -> float:
        """Metres of the plan to a unit of the survey."""
        return abs(self._line()[0])

    @property
    def turn_rad(self) -> float:
        """Anticlockwise, after the mirror has turned y into −y."""
        return cmath.phase(self._line()[0])

    @property
    def shift_m(self) -> tuple[float, float]:
        """Where the survey's origin lands."""
        offset = self._line()[1]
        return offset.real, offset.imag

    @property
    def residuals_m(self) -> Floats:
        landed = self.to_plan([pair.survey for pair in self.pairs])
        return np.asarray(np.hypot(*(landed - [pair.plan for pair in self.pairs]).T))

    @property
    def residual_m(self) -> float:
        """The root mean square."""
        return math.sqrt(np.mean(self.residuals_m**2))

    def to_plan(self, xy: ArrayLike) -> Floats:
        factor, offset = self._line()
        return _as_points(factor * self._mirror(_as_complex(xy)) + offset)

    def to_survey(self, xy: ArrayLike) -> Floats:
        factor, offset = self._line()
        return _as_points(self._mirror((_as_complex(xy) - offset) / factor))

    def _mirror(self, points: NDArray[np.complex128]) -> NDArray[np.complex128]:
        return points.conj() if self.mirrored else points

    def _line(self) -> tuple[complex, complex]:
        survey = self._mirror(_as_complex([pair.survey for pair in self.pairs]))
        plan = _as_complex([pair.plan for pair in self.pairs])
        spread = survey - survey.mean()
        factor = complex(np.vdot(spread, plan - plan.mean())) / (
            float(np.vdot(spread, spread).real) or math.inf
        )
        return factor, complex(plan.mean() - factor * survey.mean())


def better_hand(one: Alignment, other: Alignment, spots: Floats, footprint: shapely.Geometry) -> Alignment:
    """Pairs on one line fit a mirror image just as well. Then the one that lies on the plan wins."""
    if abs(one.residual_m - other.residual_m) > CLICK_ERROR_M:
        return min(one, other, key=lambda each: each.residual_m)
    gain = share_on(footprint, other.to_plan(spots)) - share_on(footprint, one.to_plan(spots))
    return other if gain > 0.1 else one


def share_on(footprint: shapely.Geometry, xy: Floats) -> float:
    return float(np.mean(shapely.dwithin(footprint, shapely.points(xy), ON_THE_PLAN_M)))


def aligned(survey: Survey, alignments: Sequence[Alignment]) -> Survey:
    if survey.names_places or not alignments:
        return survey
    xy, notes = survey.xy.copy(), list(survey.report.notes)
    for each in alignments:
        rows = np.array([level.floor == each.floor for level in survey.levels])[survey.level]
        if rows.any():
            xy[rows] = each.to_plan(xy[rows])
            notes.append(f"Floor {each.floor} was aligned to the plan by {len(each.pairs)} pairs of points.")
    return replace(survey, xy=xy, report=replace(survey.report, notes=tuple(notes)))


def _as_complex(xy: ArrayLike) -> NDArray[np.complex128]:
    x, y = np.reshape(xy, (-1, 2)).T
    return np.asarray(x + 1j * y)


def _as_points(points: NDArray[np.complex128]) -> Floats:
    return np.column_stack([points.real, points.imag])
