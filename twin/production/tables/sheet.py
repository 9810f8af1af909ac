"""One of a shop's tables, with its columns known by the fields that they fill."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from difflib import get_close_matches

from twin.errors import InputError
from twin.production.rules import name_key
from twin.production.tables.vocabulary import Kind, Meaning, known_headings, meaning_of, spellings
from twin.tables import Column, Heading, Table

Note = Callable[[str], None]
"""Is told what was left out or assumed."""

MOST_ROWS = 20_000
_FORMULA_GUARD = re.compile(r"^'(?=[-=+@])")


class Sheet:
    def __init__(self, kind: Kind, table: Table, note: Note) -> None:
        if len(table) > MOST_ROWS:
            raise table.source.error(f"it has more than {MOST_ROWS:,} rows, which is the limit.")
        self.kind, self.table, self.note = kind, table, note
        self.rows = range(len(table))
        self.columns: dict[str, Column] = {}
        self.units: dict[str, str] = {}
        self._texts = defaultdict[str, list[str]](lambda: [""] * len(table))
        self._stated = defaultdict[str, list[str | None]](lambda: [None] * len(table))
        meanings = {each: meaning_of(kind, Heading(each.name, each.unit)) for each in table.columns}
        known = {column: meaning for column, meaning in meanings.items() if meaning}
        for column, meaning in sorted(known.items(), key=lambda pair: pair[1].rank):
            if (first := self.columns.get(meaning.field)) is None:
                self._adopt(column, meaning)
            elif known[first].rank == meaning.rank:
                raise table.source.error(f"it has the column {column.name[:60]!r} twice. Remove one.")
        for remark in table.notes:
            note(f"{table.source.name}: {remark}")
        for column in table.columns:
            if column not in self.columns.values():
                near = [] if column in known else self._like(column.name, known_headings(kind))
                hint = f" Did you mean {near[0]!r}?" if near else ""
                note(f"{table.source.name}: Left out the column {column.name[:60]!r}.{hint}")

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
        names, index = column.labels()
        names = [" ".join(_FORMULA_GUARD.sub("", name).split()) for name in names]
        self.columns[meaning.field], self.units[meaning.field] = column, meaning.unit
        self._texts[meaning.field] = [names[at] for at in index.tolist()]
        cells = zip(self._texts[meaning.field], column.is_missing().tolist(), strict=True)
        self._stated[meaning.field] = [None if is_missing else text for text, is_missing in cells]

    @staticmethod
    def _like(name: str, known: list[str]) -> list[str]:
        return get_close_matches(name[:60].casefold(), known, n=1, cutoff=0.8)


class Names(dict[str, str]):
    """Each name as it was first spelt, to be found in any letter case and spacing."""

    def __init__(self, names: Iterable[str] = ()) -> None:
        for name in names:
            self.adopt(name)

    def adopt(self, name: str) -> str:
        return self.setdefault(name_key(name), name)

    def spelling(self, name: str) -> str:
        return self.get(name_key(name), name)
