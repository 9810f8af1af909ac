"""The columns that a forecaster learns from: which they are, and their numbers."""

from collections.abc import Sequence

import numpy as np
from pydantic import BaseModel, ConfigDict

from models.failures import leaks
from models.failures.series import Flags, Series, first_rows
from models.locating.readings import Floats
from twin.production.forecasts.files import named, title
from twin.production.forecasts.roles import Roles, is_dated
from twin.production.forecasts.timeline import Timeline, last_rows
from twin.tables import Column, Table

MOST_CATEGORIES = 12
LARGEST_READING = 1e12
NO_READING = -9999
"""As data loggers write it."""


class Input(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    column: str
    categories: tuple[str, ...] = ()
    """Of a column of words, each of which becomes a 0 or a 1."""
    usual: float = 0.0
    """Stands in for a number where a machine has given none yet."""


class LeftOut(BaseModel):
    model_config = ConfigDict(frozen=True)

    column: str
    why: str
    leaks: bool = False


def choose_inputs(
    columns: Sequence[Column], kept: Sequence[Column], roles: Roles, line: Timeline, *, for_life: bool
) -> tuple[list[Input], list[LeftOut]]:
    coded = {column: _coded(column) for column in columns}
    verdicts = {column: _useless(column, coded[column]) for column in columns}
    failed = line.marks == 1
    if not line.is_marked:
        last = last_rows(line.life_begins)
        failed[last] = line.remaining[1][last]
    suspects = {c: coded[c][line.rows] for c in columns if c not in kept and verdicts[c] is None}
    for column, values in suspects.items():
        if why := _leak(coded[column], values, failed, roles, line, for_life):
            verdicts[column] = LeftOut(column=title(column), why=why, leaks=True)
    if any(leaks.marks_failures(values, failed) for values in suspects.values()):
        for column, values in suspects.items():
            if verdicts[column] is None and leaks.is_stray_flag(values, failed):
                why = "is a rare flag like those that record failures, with too few to learn from"
                verdicts[column] = LeftOut(column=title(column), why=why, leaks=True)
    inputs = [_input(column, coded[column]) for column in columns if verdicts[column] is None]
    return inputs, [verdict for verdict in verdicts.values() if verdict]


def risk_series(table: Table, inputs: Sequence[Input], line: Timeline, is_ordered: bool) -> Series:
    """Not cut into lives, as the cuts would give the failures away."""
    begins = line.machine_begins | (not is_ordered)
    return Series(_values(table, inputs, line, begins), first_rows(begins), line.time)


def life_series(table: Table, inputs: Sequence[Input], line: Timeline, age: Floats) -> Series:
    return Series(_values(table, inputs, line, line.life_begins), first_rows(line.life_begins), age)


def _values(table: Table, inputs: Sequence[Input], line: Timeline, begins: Flags) -> Floats:
    """(rows, numbers) in the timeline's order. A gap takes the stretch's last value, or else the usual."""
    parts = []
    for each in inputs:
        column = named(table, each.column)
        if each.categories:
            parts.append(_words(column)[line.rows, None] == np.array(each.categories))
            continue
        values = _numbers(column)[line.rows]
        values = values[first_rows(begins | ~np.isnan(values))]
        parts.append(np.nan_to_num(values, nan=each.usual)[:, None])
    return np.hstack(parts).astype(np.float64)


def input_groups(inputs: Sequence[Input]) -> Flags:
    """(inputs, numbers), which of the numbers come from each input."""
    owner = np.repeat(np.arange(len(inputs)), [len(each.categories) or 1 for each in inputs])
    groups: Flags = np.arange(len(inputs))[:, None] == owner
    return groups


def is_unread(column: Column) -> Flags:
    unread: Flags = column.is_missing() | (column.numbers_among_text() == NO_READING)
    return unread


def _is_worded(column: Column) -> bool:
    """Numbers with a few stray words are numbers still, and those words are refused."""
    return bool(column.text_cells() > 0.2 * (~column.is_missing()).sum())


def _words(column: Column) -> np.typing.NDArray[np.str_]:
    names, index = column.labels()
    return np.array([name.casefold()[:60] for name in names])[index]


def _numbers(column: Column) -> Floats:
    values = column.numbers()
    values[values == NO_READING] = np.nan
    if (is_absurd := np.abs(values) > LARGEST_READING).any():
        raise column.error(
            int(is_absurd.argmax()), "is too large for a reading. Empty it or ignore the column."
        )
    return values


def _coded(column: Column) -> Floats:
    if not _is_worded(column):
        return _numbers(column)
    return np.where(column.is_missing(), np.nan, np.unique(_words(column), return_inverse=True)[1])


def _input(column: Column, coded: Floats) -> Input:
    if _is_worded(column):
        return Input(column=title(column), categories=np.unique(_words(column)[~np.isnan(coded)]).tolist())
    return Input(column=title(column), usual=float(np.nanmedian(coded)))


def _useless(column: Column, coded: Floats) -> LeftOut | None:
    distinct = len(np.unique(coded[~np.isnan(coded)]))
    if len(np.unique(coded)) == 1:
        return LeftOut(column=title(column), why="never changes")
    if _is_worded(column) and is_dated(column):
        return LeftOut(column=title(column), why="holds dates")
    if _is_worded(column) and distinct > len(column) / 2:
        return LeftOut(column=title(column), why="names the rows", leaks=True)
    if _is_worded(column) and distinct > MOST_CATEGORIES:
        return LeftOut(column=title(column), why=f"holds more than {MOST_CATEGORIES} different words")
    return None


def _leak(
    as_filed: Floats, values: Floats, failed: Flags, roles: Roles, line: Timeline, for_life: bool
) -> str | None:
    if leaks.numbers_the_rows(as_filed):
        return "numbers the rows"
    if leaks.marks_failures(values, failed):
        return "is set only at failures"
    if leaks.dates_failures(values, line.time, failed):
        return "dates the coming failure"
    if roles.machine is None and leaks.runs_out_at_failures(values, failed):
        return "knows when the failure will come"
    if roles.machine is not None or roles.time is not None:
        remaining, ended = line.remaining
        seen = ended & (remaining >= 0)
        age = line.age(line.counts_age, line.step)
        if leaks.knows_the_end(values[seen], line.life[seen], age[seen], remaining[seen]):
            return "knows when the failure will come"
        changes = np.where(line.machine_begins, 0, np.diff(np.nan_to_num(values), prepend=0)) != 0
        if not for_life and leaks.marks_failures(changes.astype(np.float64), failed):
            return "changes only at failures"
    # A speed of 0 at the failure is no help in foreseeing it, so remaining life may keep such a sensor.
    if not for_life and leaks.follows_failures(values, failed):
        return "shows that the failure has happened"
    if not for_life and leaks.misses_no_failure(values, failed):
        return "is a flag that switches at every failure"
    return None
