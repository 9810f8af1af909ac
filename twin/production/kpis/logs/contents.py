"""What is in a log, and a guess at what it means. Nothing here is refused for being unclear."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from twin.production.events import STATES, State
from twin.production.kpis.logs.options import LogOptions
from twin.production.kpis.logs.vocabulary import ROLE_NAMES, familiarity, key_of, plain, state_named
from twin.production.shop import Part
from twin.tables import Column, Heading, Settings, Table, read_table

MOST_STATE_VALUES = 500
DURATIONS = ("duration_s", "duration_min", "duration_h", "duration")


class FoundColumn(Part):
    name: str
    examples: list[str]
    role: str | None


class FoundValue(Part):
    value: str
    rows: int
    state: State | None


class Contents(Part):
    rows: int
    columns: list[FoundColumn]
    values: list[FoundValue]
    """Of the state column, or else of the reasons in a list of stops. The most common first."""
    questions: list[str]
    """What must be settled before the log can be read, each with the option that settles it."""


class Log(NamedTuple):
    table: Table
    contents: Contents

    @property
    def roles(self) -> dict[str, Column]:
        pairs = zip(self.contents.columns, self.table.columns, strict=True)
        return {found.role: column for found, column in pairs if found.role}


def look_into(path: Path, options: LogOptions) -> Log:
    """The options stand, and the rest is guessed where names make it plain."""
    named = {plain(name) for name in options.columns.values() if name}

    def expected(headings: Sequence[Heading]) -> int:
        return familiarity(headings) + len(named & {plain(each.name) for each in headings})

    settings = Settings(
        familiarity=expected, sheet=options.sheet, encoding=options.encoding, decimal=options.decimal
    )
    table = read_table(path, settings)
    if not len(table):
        raise table.source.error("it has column names, but no rows.")
    roles = _roles(table, options)
    values = _values(roles, options)
    role_of = {column: role for role, column in roles.items()}
    columns = [
        FoundColumn(
            name=_title(column),
            examples=[text[:40] for text in column.texts()[0].head(4) if text][:3],
            role=role_of.get(column),
        )
        for column in table.columns
    ]
    questions = [*_column_questions(roles, columns, options), *_state_questions(roles, values)]
    return Log(table, Contents(rows=len(table), columns=columns, values=values, questions=questions))


def has_ends(roles: dict[str, Column]) -> bool:
    return any(role in roles for role in ("end", *DURATIONS))


def values_of(column: Column) -> list[FoundValue]:
    """The most common first, each with the state that it plainly names."""
    labels, index = column.labels()
    rows = np.bincount(index, minlength=len(labels)).tolist()
    return [
        FoundValue(value=label, rows=count, state=state_named(label))
        for label, count in sorted(zip(labels, rows, strict=True), key=lambda pair: -pair[1])
        if label
    ]


def _title(column: Column) -> str:
    return f"{column.name} ({column.unit})" if column.unit else column.name


def _roles(table: Table, options: LogOptions) -> dict[str, Column]:
    roles: dict[str, Column] = {}
    for role, name in options.columns.items():
        if role not in ROLE_NAMES:
            raise table.source.error(f"--column {role}={name}: the roles are {', '.join(ROLE_NAMES)}.")
        if name:
            column = _column_named(table, name)
            if column in roles.values():
                raise table.source.error(f"the column {name!r} is given two roles. Choose one.")
            roles[role] = column
    free = {
        key_of(Heading(each.name, each.unit)): each
        for each in table.columns[::-1]
        if each not in roles.values()
    }
    # A role that is given also settles its other forms, as good does good_counter.
    settled = {role.split("_")[0] for role in options.columns if role != "end_date"}
    for role, names in ROLE_NAMES.items():
        is_settled = role in options.columns or (role.split("_")[0] in settled and role != "end_date")
        if not is_settled and (found := next((name for name in names if name in free), None)):
            roles[role] = free.pop(found)
    for clock, day in (("time", "date"), ("end", "end_date")):
        if clock not in roles and day in roles:
            roles[clock] = roles.pop(day)
    return roles


def _column_named(table: Table, name: str) -> Column:
    for column in sorted(table.columns, key=lambda each: name != _title(each)):
        if plain(name) in (plain(column.name), plain(_title(column))):
            return column
    titles = ", ".join(repr(_title(each)) for each in table.columns[:50])
    raise table.source.error(f"it has no column {name!r}. Its columns are {titles}.")


def _values(roles: dict[str, Column], options: LogOptions) -> list[FoundValue]:
    column = roles.get("state", roles.get("reason") if has_ends(roles) else None)
    if column is None:
        return []
    chosen = {}
    for value, name in options.states.items():
        if plain(name) not in STATES:
            raise column.source.error(f"--state {value}={name}: the states are {', '.join(STATES)}.")
        chosen[_value_key(value)] = state_named(name)
    otherwise: State | None = None if "state" in roles else "down"
    return [
        each.model_copy(update={"state": chosen.get(_value_key(each.value)) or each.state or otherwise})
        for each in values_of(column)
    ]


def _value_key(value: str) -> str:
    return value.strip().casefold().removesuffix(".0")


def _column_questions(
    roles: dict[str, Column], columns: list[FoundColumn], options: LogOptions
) -> Iterator[str]:
    free = [each for each in columns if not each.role]
    listed = ", ".join(f"{each.name!r} ({', '.join(each.examples)})" for each in free[:30]) or "none"
    unclear = []
    if "time" not in roles:
        unclear.append("no column is plainly the time: give --column time=NAME")
    if "machine" not in roles and free and not options.machine:
        unclear.append(
            "no column is plainly the machine: give --column machine=NAME, "
            "or --machine NAME if all rows are of one"
        )
    # With a column to spare, rows that name no state are not plainly stops or runs.
    is_list = has_ends(roles) and ("reason" in roles or not free)
    is_wanted = "state" not in options.columns and (free or not _has_counts(roles))
    if "state" not in roles and not is_list and is_wanted:
        unclear.append(
            "no column is plainly the state: give --column state=NAME, or --column state= if there is none"
        )
    if unclear:
        yield f"{'; '.join(unclear)}. Columns with no role: {listed}."
    duration = roles.get("duration")
    if duration and "end" not in roles and not duration.text_cells():
        choices = " or ".join(f"--column '{role}={duration.name}'" for role in DURATIONS[:3])
        yield f"the column {duration.name!r} has no unit. Give {choices}."


def _has_counts(roles: dict[str, Column]) -> bool:
    return any(role.startswith(("made", "good", "scrap")) for role in roles)


def _state_questions(roles: dict[str, Column], values: list[FoundValue]) -> Iterator[str]:
    unclear = [each for each in values if each.state is None]
    if len(unclear) > MOST_STATE_VALUES:
        yield (
            f"the column {roles['state'].name!r} has {len(values):,} values, too many for states. "
            "Give --column state=NAME."
        )
    elif unclear:
        listed = ", ".join(f"{each.value[:60]!r} ({each.rows:,} of the rows)" for each in unclear[:30])
        yield (
            f"the column {roles['state'].name!r} has values that are not plainly states: {listed}. Map each, "
            f"as in --state '{unclear[0].value[:60]}=STATE'. The states are {', '.join(STATES)}."
        )
