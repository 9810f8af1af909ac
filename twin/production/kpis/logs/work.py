"""What a job's child does with an uploaded log: look into it, and read it unless a person looks first."""

import hashlib
from pathlib import Path
from typing import Any, NamedTuple

from twin.errors import InputError
from twin.jobs.jobs import Progress
from twin.production.events import Events
from twin.production.kpis.logs.contents import Contents, FoundValue, Log, look_into, values_of
from twin.production.kpis.logs.options import LogOptions
from twin.production.kpis.logs.overlap import closed
from twin.production.kpis.logs.read import events_of
from twin.production.kpis.report import MOST_MACHINES, MOST_YEARS
from twin.production.shop import Part, Shop
from twin.tables import Column
from twin.units import DAY_S

MOST_OFFERED_VALUES = 60
_YEAR_S = 366 * DAY_S


class Survey(Part):
    """All that a person needs to map a log."""

    options: LogOptions
    contents: Contents
    values: dict[str, list[FoundValue]]
    """Of each column that has few enough to hold states."""
    mapped_as: str | None
    """The earlier log whose mapping was taken over."""


class Remembered(Part):
    log: str
    columns: list[str]
    options: LogOptions


class Task(Part):
    options: LogOptions
    imports: bool
    remembered: tuple[Remembered, ...] = ()
    """The newest first."""


class Outcome(NamedTuple):
    survey: Survey
    digest: str
    events: Events | None
    notes: list[str]


def look_and_read(paths: list[Path], options: dict[str, Any], progress: Progress) -> Outcome:
    """The paths are the log and the shop."""
    task, path = Task.model_validate(options["task"]), paths[0]
    progress(0.2, "Looking into the log")
    chosen, log = task.options, look_into(path, task.options)
    names = {each.name for each in log.contents.columns}
    earlier = next((each for each in task.remembered if set(each.columns) == names), None)
    if earlier:
        chosen = _over(earlier.options, chosen)
        log = look_into(path, chosen)
    offered = {} if task.imports else _offered_values(log)
    mapped_as = earlier.log if earlier else None
    survey = Survey(options=chosen, contents=log.contents, values=offered, mapped_as=mapped_as)
    with path.open("rb") as stream:
        digest = hashlib.file_digest(stream, "sha256").hexdigest()
    if not task.imports:
        return Outcome(survey, digest, None, [])
    progress(0.6, "Reading its rows")
    events, notes = events_of(log, chosen, Shop.model_validate_json(paths[1].read_bytes()))
    _check(events, log, options["now_s"])
    return Outcome(survey, digest, closed(events), notes)


def _over(earlier: LogOptions, given: LogOptions) -> LogOptions:
    """What is given holds. A file of the same shape may well be another machine's, or on another sheet."""
    of_one_file = {"sheet", "encoding", *(("machine", "ideal_cycle_s") if earlier.machine else ())}
    families = {role.split("_")[0] for role in given.columns}
    columns = {
        role: name
        for role, name in earlier.columns.items()
        if role.split("_")[0] not in families and not (name and name in given.columns.values())
    }
    return LogOptions.model_validate(
        earlier.model_dump(exclude=of_one_file)
        | given.model_dump(exclude_none=True)
        | {"columns": columns | given.columns, "states": earlier.states | given.states}
    )


def _offered_values(log: Log) -> dict[str, list[FoundValue]]:
    return {
        found.name: _undamaged_values(column)
        for found, column in zip(log.contents.columns, log.table.columns, strict=True)
        if len(column.texts()[0]) <= MOST_OFFERED_VALUES
    }


def _undamaged_values(column: Column) -> list[FoundValue]:
    try:
        return values_of(column)
    except InputError:  # a damaged column matters only once it has a role, and the import then says so
        return []


def _check(events: Events, log: Log, now_s: float) -> None:
    """What would spoil the reports on everything else in the site."""
    (first_s, last_s), error = events.span_s, log.table.source.error
    if first_s < _YEAR_S:
        raise error("its times have no dates, or lie before 1971. Add a column of dates.")
    if last_s > now_s + _YEAR_S:
        raise error("it has times over a year ahead. Correct those rows.")
    if last_s - first_s > MOST_YEARS * _YEAR_S:
        raise error(f"it spans over {MOST_YEARS} years, which is the limit. Look for a mistyped date.")
    if (machines := events.rows["machine"].n_unique()) > MOST_MACHINES:
        raise error(f"it names {machines:,} machines, and the limit is {MOST_MACHINES:,}.")
