"""A sensor history, read and checked."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from models.failures import leaks
from twin.production.forecasts.files import find, named, open_table, title, titles
from twin.production.forecasts.inputs import Input, LeftOut, choose_inputs
from twin.production.forecasts.options import HistoryOptions
from twin.production.forecasts.roles import USUAL_WORDS, Roles, find_roles
from twin.production.forecasts.timeline import Timeline, arrange, last_rows
from twin.tables import Column, Table

FEWEST_READINGS = 50
FEWEST_FAILURES = 5


@dataclass(frozen=True, eq=False)
class History:
    table: Table
    options: HistoryOptions
    roles: Roles
    line: Timeline
    notes: tuple[str, ...]

    @property
    def is_ordered(self) -> bool:
        return self.roles.machine is not None or self.roles.time is not None

    def inputs(self, *, for_life: bool) -> tuple[list[Input], list[LeftOut]]:
        ignored, kept = (_columns(self.table, names) for names in (self.options.ignore, self.options.keep))
        free = [column for column in self.table.columns if column not in (*self.roles, *ignored)]
        inputs, left_out = choose_inputs(free, kept, self.roles, self.line, for_life=for_life)
        if not inputs:
            causes = "".join(f" {each.column!r} {each.why}." for each in left_out[:10])
            raise self.table.source.error(f"no column is left to learn from.{causes}")
        return inputs, left_out


def read_history(path: Path, options: HistoryOptions) -> History:
    told = filter(None, (options.machine, options.time, options.failure))
    table = open_table(path, options, [*USUAL_WORDS, *told])
    if len(table) < FEWEST_READINGS:
        raise table.source.error(
            f"it has {len(table)} readings, and learning takes {FEWEST_READINGS} or more."
        )
    roles = find_roles(table, options, _columns(table, options.ignore))
    if roles.failure is None and (options.kind == "risk" or (roles.machine is None and roles.time is None)):
        raise table.source.error(
            f"none of {titles(table.columns)} marks failures. Name the column with the option failure or, "
            "if each machine's readings end in failure, name the machines' with the option machine."
        )
    line = arrange(table, roles, options, options.failed_value)
    notes = list(table.notes)
    if roles.machine is None and not line.restarts.any() and len(np.unique(line.time)) < 0.6 * len(table):
        notes.append(
            "Times repeat. If these are several machines, name their column with the option machine."
        )
    if roles.failure is not None:
        notes += _checked_marks(roles.failure, line)
    elif countdown := _countdown(table, line):
        marks, last = np.zeros(len(table)), last_rows(line.life_begins)
        marks[last] = countdown.numbers()[line.rows[last]] <= line.step
        line = replace(line, marks=marks, is_marked=True)
        notes.append(f"No column marks failures, so one is assumed wherever {title(countdown)!r} runs out.")
    elif line.restarts.any():
        notes.append("No column marks failures, so one is assumed wherever a machine's count starts again.")
    else:
        notes.append("No column marks failures, so one is assumed at each machine's last reading.")
    return History(table, options, roles, line, tuple(notes))


def _columns(table: Table, names: str | None) -> list[Column]:
    if not names:
        return []
    return [named(table, name) for name in ([names] if find(table, names) else names.split(","))]


def _countdown(table: Table, line: Timeline) -> Column | None:
    """A column of the time left, which tells the lives that ended from those that go on."""
    for column in table.columns:
        if column.text_cells() or leaks.numbers_the_rows(values := column.numbers()):
            continue
        if leaks.counts_down(values[line.rows], line.time, line.life_begins):
            return column
    return None


def _checked_marks(column: Column, line: Timeline) -> list[str]:
    failed = line.marks == 1
    names, index = column.labels()
    spelt = [repr(names[at][:40]) for at in np.unique(index[line.rows[failed]])]
    if failed.sum() < FEWEST_FAILURES or (line.marks == 0).sum() < FEWEST_FAILURES:
        raise column.source.error(
            f"the column {title(column)!r} marks {failed.sum():,} of {len(failed):,} readings as failures, "
            f"and learning takes {FEWEST_FAILURES} or more with and without. It holds "
            f"{', '.join(repr(name[:40]) for name in names[:8])}. If it was misread, set the option "
            "failure or failed_value."
        )
    notes = []
    if len(spelt) > 1 or failed.mean() > 0.5 or spelt == ["'0'"]:
        notes.append(f"Taken as failures: {', '.join(spelt[:20])}. The option failed_value chooses others.")
    if unknown := np.isnan(line.marks).sum():
        notes.append(f"{unknown:,} readings have an empty {title(column)!r}.")
    return notes
