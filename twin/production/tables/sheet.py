"""One of a shop's tables, with its columns known by the fields that they fill."""

from collections import defaultdict
from collections.abc import Callable, Container, Iterable
from difflib import get_close_matches

from twin.errors import InputError
from twin.export import unguarded
from twin.production.rules import name_key
from twin.production.tables.rows import Kind
from twin.production.tables.vocabulary import (
    LABELLED_RANK,
    Meaning,
    known_headings,
    meaning_of,
    spellings,
)
from twin.tables import Column, Heading, Table

Note = Callable[[str], None]
"""Is told what was left out or assumed."""

MOST_ROWS = 20_000


class Names(dict[str, str]):
    """Each name as it was first spelt, to be found in any letter case and spacing."""

    def __init__(self, names: Iterable[str] = ()) -> None:
        for name in names:
            self.adopt(name)

    def adopt(self, name: str) -> str:
        return self.setdefault(name_key(name), name)

    def spelling(self, name: str) -> str:
        return self.get(name_key(name), name)


class Sheet:
    def __init__(self, kind: Kind, table: Table, note: Note) -> None:
        require_few_rows(table)
        self.kind, self.table, self.note = kind, table, note
        self.rows = range(len(table))
        self.columns: dict[str, Column] = {}
        self.units: dict[str, str] = {}
        self._texts = defaultdict[str, list[str]](lambda: [""] * len(table))
        self._stated = defaultdict[str, list[str | None]](lambda: [None] * len(table))
        meanings = {each: meaning_of(kind, Heading(each.name, each.unit)) for each in table.columns}
        known = {column: meaning for column, meaning in meanings.items() if meaning}
        known |= _step_numbers(known)
        ranked = sorted(known, key=lambda column: known[column].rank)
        naming = [column for column in ranked if known[column].field == "name"]
        naming.sort(key=_tells_rows_apart, reverse=True)
        self._other_names = naming[1:]
        for column in dict.fromkeys(naming + ranked):
            meaning = known[column]
            if (first := self.columns.get(meaning.field)) is None:
                self._adopt(column, meaning)
            elif known[first].rank == meaning.rank:
                raise table.source.error(f"it has the column {column.name[:60]!r} twice. Remove one.")
        self._note_left_out(known)

    def __contains__(self, field: str) -> bool:
        return field in self.columns

    def require(self, *fields: str) -> None:
        for field in fields:
            if field not in self:
                found = ", ".join(repr(column.name[:40]) for column in self.table.columns[:12])
                raise self.table.source.error(
                    f"it has no column {spellings(self.kind, field)[0]!r}. Its columns are {found}."
                )

    def texts(self, field: str) -> list[str]:
        """As written, and empty where there is no such column."""
        return self._texts[field]

    def stated(self, field: str) -> list[str | None]:
        """None where a cell is empty or says that it has no value."""
        return self._stated[field]

    def names(self) -> Names:
        """Of its rows. Where a row has both a name and an ID, other tables may use either."""
        names = Names(filter(None, self.texts("name")))
        for column in filter(_tells_rows_apart, self._other_names):
            for other, name in zip(_texts(column), self.texts("name"), strict=True):
                names.setdefault(name_key(other), name)
        return names

    def error(self, row: int, field: str, cause: str) -> InputError:
        """`cause` continues a sentence about the cell: "is not a number."."""
        column = self.columns.get(field, self.columns.get(f"{field}_date"))
        if column is None:
            return self.row_error(row, f"the {field.removesuffix('_s').replace('_', ' ')} {cause}")
        if not column.spellings.texts[int(column.codes[row])]:
            return self.row_error(row, f"the column {column.name!r} is empty. Fill it in, or remove the row.")
        return column.error(row, cause)

    def row_error(self, row: int, cause: str) -> InputError:
        return self.table.source.error(cause, int(self.table.lines[row]))

    def _adopt(self, column: Column, meaning: Meaning) -> None:
        self.columns[meaning.field], self.units[meaning.field] = column, meaning.unit
        self._texts[meaning.field] = _texts(column)
        cells = zip(self._texts[meaning.field], column.is_missing().tolist(), strict=True)
        self._stated[meaning.field] = [None if is_missing else text for text, is_missing in cells]

    def _note_left_out(self, known: Container[Column]) -> None:
        for remark in self.table.notes:
            self.note(f"{self.table.source.name}: {remark}")
        for column in self.table.columns:
            if column not in (*self.columns.values(), *self._other_names):
                name = column.name[:60]
                near = get_close_matches(name.casefold(), known_headings(self.kind), n=1, cutoff=0.83)
                hint = f" Did you mean {near[0]!r}?" if near and column not in known else ""
                self.note(f"{self.table.source.name}: Left out the column {name!r}.{hint}")


def require_few_rows(table: Table) -> None:
    if len(table) > MOST_ROWS:
        raise table.source.error(f"it has more than {MOST_ROWS:,} rows, which is the limit.")


def _step_numbers(known: dict[Column, Meaning]) -> dict[Column, Meaning]:
    """Of two columns for the step, such as "Op" and "Operation", the one of numbers gives their order."""
    steps = [column for column, meaning in known.items() if meaning.field == "step"]
    numbered = [column for column in steps if not column.text_cells()]
    if len(steps) != 2 or len(numbered) != 1 or any(each.field == "sequence" for each in known.values()):
        return {}
    is_code = known[numbered[0]].rank >= LABELLED_RANK
    return {} if is_code else {numbered[0]: Meaning("sequence", 0, "")}


def _texts(column: Column) -> list[str]:
    names, index = column.labels()
    names = [" ".join(unguarded(name).split()) for name in names]
    return [names[at] for at in index.tolist()]


def _tells_rows_apart(column: Column) -> bool:
    return len(set(_texts(column)) - {""}) == len(column)
