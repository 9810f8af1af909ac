"""A table's rows put in order, machine by machine, and cut into lives at each repair."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from models.failures.series import Flags, first_rows
from models.locating.readings import Floats, Indices
from twin.production.forecasts.options import FileOptions
from twin.production.forecasts.roles import Roles, failure_marks, is_dated
from twin.production.rules import name_key
from twin.tables import Column, Table, epoch_seconds
from twin.units import HOUR_S

_EPOCH_1990_S = 6.3e8
_SPREADSHEET_DAYS = 32_874, 73_051
"""From 1990 to 2100."""


@dataclass(frozen=True, eq=False)
class Timeline:
    """Each array has an entry for each row, in the order of machine and time."""

    rows: Indices
    """Into the table."""
    machines: list[str]
    machine: Indices
    time: Floats
    """Hours where the table has dates, its own count where it has one, and else a count of readings."""
    unit: str
    restarts: Flags
    """Where a machine's count starts again."""
    marks: Floats
    """1 at a failure, 0 elsewhere, NaN where unknown."""
    is_marked: bool

    @cached_property
    def machine_begins(self) -> Flags:
        begins: Flags = np.diff(self.machine, prepend=-1) != 0
        return begins

    @cached_property
    def life_begins(self) -> Flags:
        repaired: Flags = np.diff((self.marks == 1).astype(int), prepend=0) == -1
        return self.machine_begins | self.restarts | repaired

    @cached_property
    def life(self) -> Indices:
        return np.cumsum(self.life_begins) - 1

    @cached_property
    def step(self) -> float:
        """The usual time between readings."""
        steps = np.diff(self.time)[~self.life_begins[1:]]
        return float(np.median(steps[steps > 0])) if (steps > 0).any() else 0.0

    @cached_property
    def counts_age(self) -> bool:
        """Whether the time starts from nothing with each life."""
        begins = self.time[self.life_begins]
        return bool(np.quantile(np.abs(begins), 0.8) <= 2 * self.step and self.restarts[self._repairs].all())

    def age(self, counts_age: bool, step: float) -> Floats:
        since_first = self.time - self.time[first_rows(self.life_begins)] + step
        is_counted = counts_age & (self.machine_begins | self.restarts)[first_rows(self.life_begins)]
        return np.where(is_counted, self.time, since_first)

    @cached_property
    def remaining(self) -> tuple[Floats, Flags]:
        """The time to the life's failure, or else to its last reading; and whether the life ended.

        Without marks, every life ends in failure, except the latest where counts show repairs.
        """
        last = last_rows(self.life_begins)
        end = self.time[last]
        if self.is_marked:
            ended = self.marks[last] == 1
            np.minimum.at(end, self.life[self.marks == 1], self.time[self.marks == 1])
        else:
            ended = ~np.isin(last, last_rows(self.machine_begins)) | (not self.restarts.any())
        return end[self.life] - self.time, ended[self.life]

    @property
    def _repairs(self) -> Flags:
        return self.life_begins & ~self.machine_begins


def last_rows(begins: Flags) -> Indices:
    return np.flatnonzero(np.append(begins[1:], True))


def arrange(table: Table, roles: Roles, options: FileOptions, failed_value: str | None) -> Timeline:
    machines, machine = [""], np.zeros(len(table), np.int64)
    if roles.machine is not None:
        _require_filled(roles.machine, "the machine")
        names, index = roles.machine.labels()
        same = np.unique([name_key(name) for name in names], return_inverse=True)[1][index]
        first = np.unique(same, return_index=True)[1]
        appearing = np.argsort(first)
        machines, machine = [names[at] for at in index[first[appearing]]], np.argsort(appearing)[same]
    rows = np.argsort(machine, kind="stable")
    laps = np.zeros(len(table), np.int64)
    if roles.time is None:
        time, unit = np.empty(len(table)), "readings"
        time[rows] = 1 + np.arange(len(rows)) - first_rows(np.diff(machine[rows], prepend=-1) != 0)
    else:
        time, unit, is_clock = _times(roles.time, roles.date, options)
        if not is_clock:
            laps = _laps(rows, machine, time)
        rows = np.lexsort((time, laps, machine))
    restarts = (np.diff(laps[rows], prepend=laps[rows[0]]) > 0) & (np.diff(machine[rows], prepend=-1) == 0)
    marks = np.zeros(len(table)) if roles.failure is None else failure_marks(roles.failure, failed_value)
    is_marked = roles.failure is not None
    return Timeline(rows, machines, machine[rows], time[rows], unit, restarts, marks[rows], is_marked)


def _times(time: Column, date: Column | None, options: FileOptions) -> tuple[Floats, str, bool]:
    _require_filled(time, "the time")
    if date is not None:
        _require_filled(date, "the date")
    if not is_dated(time) and (count := time.numbers()).min() < _EPOCH_1990_S:
        if (is_absurd := np.abs(count) > 1e12).any():
            raise time.error(int(is_absurd.argmax()), "is too large for a time.")
        names_dates = re.search(r"(?i)date|datum|stamp|stempel", time.name)
        if not names_dates or count.min() < _SPREADSHEET_DAYS[0]:
            return count, time.unit or time.name, False
        if count.max() < _SPREADSHEET_DAYS[1]:
            return (count * 24).round(4), "hours", True
    return epoch_seconds(time, date, options.date_order) / HOUR_S, "hours", True


def _laps(rows: Indices, machine: Indices, count: Floats) -> Indices:
    """For each row of the table, a number that rises when its machine's count starts again."""
    laps = np.zeros(len(rows), np.int64)
    steps = np.diff(count[rows])[np.diff(machine[rows]) == 0]
    if not len(steps) or max((steps >= 0).mean(), (steps <= 0).mean()) < 0.8:
        return laps  # shuffled rows, whose order tells nothing
    if (steps < 0).mean() > 0.5:
        rows = rows[::-1]
    ordered = count[rows] - min(count.min(), 0)
    laps[rows[1:]] = np.cumsum(ordered[1:] < ordered[:-1] / 2)
    return laps


def _require_filled(column: Column, what: str) -> None:
    if (missing := column.is_missing()).any():
        raise column.error(int(missing.argmax()), f"should give {what}. Fill it in or delete the row.")
