"""Where each row was measured: its coordinates or its named place, and its floor."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from twin.levels import Level, LevelName, level_name
from twin.radio.reading.layout import Layout
from twin.radio.reading.signals import quoted
from twin.radio.reading.vocabulary import GEOGRAPHIC_NAMES, words
from twin.tables import Column

METRES_IN = {"m": 1.0, "cm": 0.01, "mm": 0.001, "km": 1000.0, "in": 0.0254, "ft": 0.3048}
_FARTHEST = 1e11
"""Past any map grid, even in millimetres."""


@dataclass(frozen=True)
class Positions:
    xy: NDArray[np.float64]
    level: NDArray[np.int32]
    levels: tuple[Level, ...]
    known: NDArray[np.bool_]
    """False for a row that lacks a coordinate, or the floor that other rows have."""
    notes: tuple[str, ...]
    names_floors: bool


def find_positions(layout: Layout, unit: str | None, *, allow_places: bool = True) -> Positions:
    x, y = layout.column("x"), layout.column("y")
    rows = len(layout.table)
    has_coordinates = any(axis is not None and not axis.is_missing().all() for axis in (x, y))
    place = layout.column("place") if allow_places and not has_coordinates else None
    if place is not None and not place.is_missing().all():
        xy = np.zeros((rows, 2))
        notes = [f"It has no coordinates, so a fix will name one of the places in {place.name!r}."]
    elif x is not None and y is not None:
        xy, notes = _metres(layout, x, y, unit)
    else:
        raise layout.table.source.error(
            f"the column {'x' if x is None else 'y'} is missing: it only has "
            f"{quoted(list(layout.table.columns))}. Add the columns x and y, in metres."
            + (" A survey may have a column place instead." if allow_places and not has_coordinates else "")
        )

    buildings, building, has_building = _level_names(layout.column("building"), rows)
    floors, floor, has_floor = _level_names(layout.column("floor"), rows)
    places, at_place, has_place = _level_names(place, rows, _place_name)
    storey = np.unique(building * rows + floor, return_inverse=True)[1]
    _, first_row, level = np.unique(storey * rows + at_place, return_index=True, return_inverse=True)
    levels = tuple(
        Level(
            buildings[building[row]] if buildings else None,
            floors[floor[row]] if floors else 0,
            str(places[at_place[row]]) if places else None,
        )
        for row in first_row
    )
    known = ~np.isnan(xy).any(axis=1) & has_building & has_floor & has_place
    return Positions(xy, level.astype(np.int32), levels, known, tuple(notes), bool(floors))


def _place_name(label: str) -> LevelName:
    """Numbers only so that 2 comes before 10. "007" stays as it is written."""
    return name if str(name := level_name(label)) == label else label


def _metres(layout: Layout, x: Column, y: Column, unit: str | None) -> tuple[NDArray[np.float64], list[str]]:
    xy = np.column_stack([_coordinates(x), _coordinates(y)])
    units = [unit or x.unit or y.unit, unit or y.unit or x.unit]
    if "deg" in units or (not any(units) and _look_like_degrees(xy, x.name)):
        raise layout.table.source.error(
            f"{x.name!r} and {y.name!r} hold degrees, as from GPS, but positions must be lengths. Convert "
            "them to metres on the floor plan, or set the option unit if they are lengths already."
        )
    notes = [f"Positions are {x.name!r} and {y.name!r}."]
    if units[0] == "px":
        notes.append("They are in pixels, which were kept as if they were metres.")
    if (factors := [METRES_IN.get(name, 1.0) for name in units]) != [1.0, 1.0]:
        xy *= factors
        notes.append(f"Converted them from {' and '.join(dict.fromkeys(units))} to metres.")
    return xy, notes


def _coordinates(column: Column) -> NDArray[np.float64]:
    values = column.numbers()
    if (absurd := np.abs(values) > _FARTHEST).any():
        raise column.error(int(absurd.argmax()), "is too large for a coordinate. Correct the cell.")
    return values


def _look_like_degrees(xy: NDArray[np.float64], x_name: str) -> bool:
    """A site is a small part of a degree across, but many metres."""
    xy = xy[~np.isnan(xy).any(axis=1) & (xy != 0).any(axis=1)]  # a receiver with no fix writes 0, 0
    if not len(xy) or np.abs(xy).max() > 360:
        return False
    low, high = np.percentile(xy, [2, 98], axis=0)
    span = (high - low).max()
    if any(word in GEOGRAPHIC_NAMES for word in words(x_name)):
        return bool(span < 0.5)
    return bool(0 < span < 0.02 and np.abs(xy).max() > 1)


def _level_names(
    column: Column | None, rows: int, name_of: Callable[[str], LevelName] = level_name
) -> tuple[list[LevelName], NDArray[np.int64], NDArray[np.bool_]]:
    """The names in order, each row's index among them, and whether the row has one."""
    if column is None or (missing := column.is_missing()).all():
        return [], np.zeros(rows, np.int64), np.ones(rows, bool)
    labels, index = column.labels()
    first_spelling: dict[str, LevelName] = {}
    names = [
        first_spelling.setdefault(label.casefold(), name_of(label.replace("−", "-"))) for label in labels
    ]
    ordered = sorted(set(names), key=lambda name: (isinstance(name, str), name))
    number_of = {name: number for number, name in enumerate(ordered)}
    return ordered, np.array([number_of[name] for name in names])[index], ~missing
