"""Which columns hold the machine, the time and the failures: as told, by name, or else by shape."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from models.locating.readings import Floats
from twin.production.forecasts.files import named, titles, words
from twin.production.forecasts.options import HistoryOptions
from twin.tables import Column, Table

MACHINE_WORDS = {"machine", "asset", "equipment", "unit", "engine", "device", "serial", "maschine", "anlage"}
TIME_WORDS = {"time", "timestamp", "datetime", "date", "cycle", "cycles", "zeit", "zeitstempel", "datum"}
FAILURE_WORDS = {"failure", "failures", "failed", "fail", "fault", "breakdown", "broken", "ausfall"}
USUAL_WORDS = (*MACHINE_WORDS, *TIME_WORDS, *FAILURE_WORDS)

_VAGUE_MACHINE_WORDS = {"id", "name", "pump", "motor", "robot", "turbine", "station", "line"}
_VAGUE_TIME_WORDS = {"day", "days", "hour", "hours", "week", "step", "ts", "t", "age"}
_VAGUE_FAILURE_WORDS = {"label", "target", "status", "state", "class", "event", "outcome"}
_FILLERS = {"id", "no", "nr", "number", "name", "in", "of", "utc", "local", "stamp", "reading", "operating"}
_SET = {"1", "yes", "y", "true", "ja", "wahr", "x"}
_UNSET = {"0", "no", "n", "false", "nein", "falsch"}
_HEALTHY = _UNSET | {"ok", "normal", "healthy", "good", "pass", "no failure", "no fault"}
_HEALTHY |= {"running", "run", "idle", "working", "operational"}
_ALL_WELL_WORDS = {"ok", "okay", "healthy", "good", "pass", "passed"}
_DATED = r"(?i)^\d{1,4}[-/.]\w{1,3}[-/.]\d{2,4}|\d:\d\d|^\w+ \w+,? \d{4}$"


class Roles(NamedTuple):
    machine: Column | None
    time: Column | None
    date: Column | None
    """Beside a time of day."""
    failure: Column | None


def find_roles(table: Table, options: HistoryOptions, ignored: Sequence[Column]) -> Roles:
    told = {role: getattr(options, role) for role in ("machine", "time", "failure")}
    given = {role: named(table, n) for role, n in told.items() if n is not None and n.casefold() != "none"}
    if len(set(given.values())) < len(given):
        raise table.source.error("the options machine, time and failure must name different columns.")
    free = [c for c in table.columns if c not in (*ignored, *given.values())]

    def settle(role: str, guess: Callable[[], list[Column]]) -> Column | None:
        if told[role] is not None:
            return given.get(role)
        if len(found := guess()) > 1:
            raise table.source.error(
                f"the {role} column may be any of {titles(found)}. Name it with the option {role}."
            )
        return free.pop(free.index(found[0])) if found else None

    failure = settle("failure", lambda: _failure_columns(free))
    free = [column for column in free if not column.is_missing().all()]
    dates = [c for c in free if words(c.name) in (["date"], ["datum"], ["day"])]
    clocks = [c for c in (*free, *given.values()) if c.texts()[0].str.contains(r"^\d\d?:\d\d").all()]
    date = free.pop(free.index(dates[0])) if dates and clocks and dates[0] not in clocks else None
    time = settle("time", lambda: _time_columns(free))
    machine = settle("machine", lambda: _machine_columns(free, time, date))
    if machine is not None and time is None:
        time = settle("time", lambda: [c for c in free if _counts_within(c, machine)][:1])
    return Roles(machine, time, date if time in clocks else None, failure)


def failure_marks(column: Column, failed_value: str | None) -> Floats:
    """1 at a failure, 0 elsewhere, and NaN at an empty cell in a column that spells out healthy rows."""
    names, index = column.labels()
    spelt, missing = np.array([name.casefold() for name in names]), column.is_missing()
    if failed_value is None and _says_all_is_well(column, set(spelt[np.unique(index[~missing])])):
        is_failure = np.isin(spelt, list(_UNSET))
    elif failed_value is None:
        is_failure = ~np.isin(spelt, list(_HEALTHY))
    else:
        is_failure = np.isin(spelt, [each.strip().casefold() for each in failed_value.split(",")])
    spells_healthy = (~is_failure[index] & ~missing).any()
    is_empty = missing & (spelt != "none")[index]
    return np.where(missing, np.where(is_empty & spells_healthy, np.nan, 0.0), is_failure[index])


def is_dated(column: Column) -> bool:
    is_text = 2 * column.text_cells() > (~column.is_missing()).sum()
    return bool(is_text and column.texts()[0].str.contains(_DATED).to_numpy().mean() > 0.5)


def _says_all_is_well(column: Column, spelt: set[str]) -> bool:
    """A yes or no under a name such as "OK", where no is the failure."""
    name = set(words(column.name)) - MACHINE_WORDS - {"is", "flag", "status"}
    return bool(name) and name <= _ALL_WELL_WORDS and spelt <= _SET | _UNSET


def _failure_columns(free: list[Column]) -> list[Column]:
    def is_label(column: Column) -> bool:
        return len(column.texts()[0]) <= 20 and 0 < float((failure_marks(column, None) == 1).mean()) <= 0.5

    def is_flag(column: Column) -> bool:
        used = column.labels()
        return {used[0][at].casefold() for at in np.unique(used[1][~column.is_missing()])} <= _HEALTHY | _SET

    by_name = [c for c in free if not FAILURE_WORDS.isdisjoint(words(c.name)) and len(c.texts()[0]) <= 20]
    labels = [c for c in free if is_label(c)]
    flags = [c for c in labels if is_flag(c)]
    vague = [c for c in labels if not _VAGUE_FAILURE_WORDS.isdisjoint(words(c.name))]
    found = [c for c in (*by_name, *vague) if c in flags] if by_name else vague
    found = list(dict.fromkeys(found or by_name or flags))
    if len(found) < 2:
        return found
    # One column for any failure is set wherever most of those for its kinds are.
    marks = np.array([failure_marks(column, None) == 1 for column in found])
    widest = int(marks.sum(axis=1).argmax())
    others = np.delete(marks, widest, axis=0).any(axis=0)
    shared = (marks[widest] & others).sum()
    return [found[widest]] if shared >= 0.8 * max(others.sum(), marks[widest].sum()) else found


def _time_columns(free: list[Column]) -> list[Column]:
    dated = [c for c in free if is_dated(c) and c.is_missing().mean() < 0.5]
    # "Cycle time" is how long a cycle took.
    by_name = [c for c in _called(free, TIME_WORDS) if words(c.name) != ["cycle", "time"]]
    found = [c for c in by_name if c in dated] or dated or by_name
    return found or [c for c in _called(free, _VAGUE_TIME_WORDS) if not c.text_cells() and _mostly_rises(c)]


def _machine_columns(free: list[Column], time: Column | None, date: Column | None) -> list[Column]:
    def can_name(column: Column) -> bool:
        values, _ = column.tally()
        return len(column.labels()[0]) <= len(column) / 3 and bool((values == values.round()).all())

    for vocabulary in (MACHINE_WORDS, _VAGUE_MACHINE_WORDS):
        if found := [c for c in _called(free, vocabulary) if can_name(c)]:
            return found
    able = [c for c in free if can_name(c) and len(c.labels()[0]) > 1]
    if time is None:
        found = [c for c in able if _is_in_blocks(c) and any(_counts_within(other, c) for other in free)]
    elif _distinct(time, date) > 0.9 * len(time):
        found = []
    else:  # times repeat, but not for one machine, or only as its count starts again
        found = [c for c in able if _distinct(time, date, c) > 0.98 * len(c) or _counts_within(time, c)]
    fewest = min((len(c.labels()[0]) for c in found), default=0)
    return [c for c in found if len(c.labels()[0]) == fewest]


def _called(columns: list[Column], vocabulary: set[str]) -> list[Column]:
    def fits(name: set[str]) -> bool:
        return bool(name & vocabulary) and name <= vocabulary | _FILLERS

    return [c for c in columns if fits(set(words(c.name)))]


def _distinct(*columns: Column | None) -> int:
    key = np.zeros(1, np.int64)
    for column in filter(None, columns):
        names, index = column.labels()
        key = key * len(names) + index
    return len(np.unique(key))


def _is_in_blocks(column: Column) -> bool:
    names, index = column.labels()
    return int(np.count_nonzero(np.diff(index))) == len(names) - 1


def _mostly_rises(column: Column) -> bool:
    return bool((np.diff(column.numbers()) >= 0).mean() > 0.9)


def _counts_within(column: Column, machine: Column) -> bool:
    """Whether it rises in equal steps through each machine's rows, and is no count of the file's rows."""
    if column is machine or column.text_cells() or len(column.tally()[0]) > 0.9 * len(column):
        return False
    index = machine.labels()[1]
    order = np.argsort(index, kind="stable")
    steps = np.diff(column.numbers()[order])[np.diff(index[order]) == 0]
    return bool(len(steps) and (usual := np.median(steps)) > 0 and np.isclose(steps, usual).mean() > 0.9)
