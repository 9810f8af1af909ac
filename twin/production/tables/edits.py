"""Edits to rows, laid over the tables as they are now, which others may have changed meanwhile."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Annotated

from pydantic import ConfigDict, StringConstraints

from twin.errors import InputError
from twin.messages import Message
from twin.production.rules import name_key
from twin.production.tables.rows import HEADINGS, Kind, TextRow

Cells = tuple[Annotated[str, StringConstraints(max_length=500)], ...]
Texts = dict[Kind, list[TextRow]]

_TELLING_COLUMNS: dict[Kind, tuple[int, ...]] = {
    "routings": (0, 1, 3),
    "shifts": (0, 2),
    "maintenance": (0, 1),
}
"""By which a row is known again. In the other tables, that is the first."""
_NAMED_IN: dict[Kind, tuple[str, tuple[Kind, ...]]] = {
    "machines": ("Machine", ("routings", "maintenance")),
    "products": ("Product", ("routings", "orders")),
    "materials": ("Material", ("products",)),
}


class Edit(Message):
    model_config = ConfigDict(extra="forbid")

    table: Kind
    was: Cells | None = None
    """The row as its editor saw it. Without one, the row is new."""
    now: Cells | None = None
    """Without one, the row is deleted."""
    after: Cells | None = None
    """The row that a new one follows. Without one, it comes last."""


class Edits(Message):
    edits: tuple[Edit, ...]


class RefusedRow(InputError):
    """Says enough for a page to find the row, wherever it has it."""

    def __init__(self, table: Kind, row: int, cells: TextRow, cause: str) -> None:
        super().__init__(f"{table.title()}, row {row}: {cause}")
        self.table, self.row, self.cells, self.cause = table, row, cells, cause


class Conflict(RefusedRow):
    def __init__(self, table: Kind, row: int, cells: TextRow, cause: str, theirs: TextRow | None) -> None:
        super().__init__(table, row, cells, f"someone else has meanwhile {cause}")
        self.theirs = theirs
        """What the row has become. An edit that names this as `was` replaces it."""


def edited(present: Mapping[Kind, list[TextRow]], edits: Sequence[Edit]) -> Texts:
    for edit in edits:
        if any(len(row) != len(HEADINGS[edit.table]) for row in (edit.was, edit.now) if row is not None):
            raise InputError(f"A row of the {edit.table} has the cells {', '.join(HEADINGS[edit.table])}.")
    return {
        kind: _edited_rows(rows, [edit for edit in edits if edit.table == kind])
        for kind, rows in present.items()
    }


def _edited_rows(present: list[TextRow], edits: list[Edit]) -> list[TextRow]:
    places = defaultdict[TextRow | None, list[int]](list)
    for at, row in enumerate(present):
        places[row].append(at)
    first_place = {row: ats[0] for row, ats in places.items()}
    slots: list[list[TextRow | None]] = [[row] for row in (*present, None)]
    for edit in edits:
        if edit.was is None:
            slots[first_place.get(edit.after, -1)].append(edit.now)
        elif places[edit.was]:
            slots[places[edit.was].pop(0)][0] = edit.now
        elif edit.now not in first_place:  # or both made the same change
            _refuse_overwriting(edit, edit.was, present)
    return [row for slot in slots for row in slot if row]


def _refuse_overwriting(edit: Edit, was: TextRow, present: list[TextRow]) -> None:
    telling = _TELLING_COLUMNS.get(edit.table, (0,))
    at = next((at for at, row in enumerate(present) if all(row[c] == was[c] for c in telling)), None)
    if at is not None:
        cells = zip(HEADINGS[edit.table], was, present[at], strict=True)
        changes = ", ".join(f"{heading} to {new!r}" for heading, old, new in cells if old != new)
        raise Conflict(edit.table, at + 1, was, f"set {changes}.", present[at])
    if edit.now is not None:
        raise Conflict(edit.table, len(present) + 1, was, f"removed or renamed {was[0]!r}.", None)


def follow_renames(texts: Texts, present: Mapping[Kind, list[TextRow]], edits: Sequence[Edit]) -> list[str]:
    """Gives a renamed machine, product or material its new name in the other tables, and says so."""
    said = []
    for kind, (heading, others) in _NAMED_IN.items():
        before, after = ({name_key(row[0]) for row in each[kind]} for each in (present, texts))
        renames = {
            edit.was[0]: edit.now[0]
            for edit in edits
            if edit.table == kind and edit.was and edit.now and edit.now[0].strip()
            if name_key(edit.was[0]) not in after and name_key(edit.now[0]) not in before
        }
        for other in others:
            at = HEADINGS[other].index(heading)
            named = sorted({row[at] for row in texts[other]} & renames.keys())
            said += [f"{name!r} is now {renames[name]!r} in the {other} too." for name in named]
            texts[other] = [
                (*row[:at], renames.get(row[at], row[at]), *row[at + 1 :]) for row in texts[other]
            ]
    return said
