"""Turns positions into classes, as accuracy, precision, recall, F1 and kappa need them."""

from abc import ABC, abstractmethod

import numpy as np
from scipy.spatial import KDTree

from models.locating.readings import Floats, Indices
from twin.levels import Level
from twin.radio.comparing.request import LabelKind
from twin.radio.survey import Survey

NO_FIX = -1
ZONES_ACROSS = 3


class Labels(ABC):
    names: list[str]
    meaning: str

    def of(self, xy: Floats, level: Indices) -> Indices:
        """An index into `names` for each position, or NO_FIX."""
        label, fixed = np.full(len(level), NO_FIX), level >= 0
        label[fixed] = self._of_fixes(xy[fixed], level[fixed])
        return label

    @abstractmethod
    def _of_fixes(self, xy: Floats, level: Indices) -> Indices: ...


class Levels(Labels):
    def __init__(self, survey: Survey) -> None:
        self.names = [level_words(level) for level in survey.levels]
        self.meaning = "the named places" if survey.names_places else "building and floor"

    def _of_fixes(self, xy: Floats, level: Indices) -> Indices:
        return level


class Zones(Labels):
    def __init__(self, survey: Survey) -> None:
        self._corner = survey.xy.min(axis=0)
        self._size_m = np.maximum(np.ptp(survey.xy, axis=0), 1e-9) / ZONES_ACROSS
        self.names = [f"{column}{row + 1}" for column in "ABC" for row in range(ZONES_ACROSS)]
        self.meaning = "a 3 × 3 grid of zones over the surveyed area (A to C along x, 1 to 3 along y)"

    def _of_fixes(self, xy: Floats, level: Indices) -> Indices:
        column, row = ((xy - self._corner) // self._size_m).clip(0, ZONES_ACROSS - 1).astype(np.int64).T
        return np.asarray(column * ZONES_ACROSS + row)


class NearestPlaces(Labels):
    def __init__(self, survey: Survey) -> None:
        # Levels lie further apart than any two places, so the nearest place is on the same one.
        self._level_gap_m = 10 * np.ptp(survey.xy, axis=0).sum() + 1
        places = np.unique(np.column_stack([survey.xy, survey.level]), axis=0)
        self._tree = KDTree(places * [1, 1, self._level_gap_m])
        suffix = [f", {level_words(level)}" if len(survey.levels) > 1 else "" for level in survey.levels]
        self.names = [f"{x:.10g}, {y:.10g}{suffix[int(level)]}" for x, y, level in places]
        self.meaning = "the nearest surveyed place"

    def _of_fixes(self, xy: Floats, level: Indices) -> Indices:
        return np.asarray(self._tree.query(np.column_stack([xy, level * self._level_gap_m]))[1])


def choose_labels(survey: Survey, kind: LabelKind | None, knows_levels: bool) -> Labels:
    """Zones stand in where there is one floor, as a place that was held out can hardly be named exactly."""
    if survey.names_places:
        return Levels(survey)
    if not knows_levels:
        return Zones(survey)
    if kind == "places":
        return NearestPlaces(survey)
    by_floor = kind == "floors" or (kind is None and len(survey.levels) > 1)
    return Levels(survey) if by_floor else Zones(survey)


def level_words(level: Level) -> str:
    if level.place is not None:
        return level.place
    return (
        f"Floor {level.floor}"
        if level.building is None
        else f"Building {level.building}, floor {level.floor}"
    )
