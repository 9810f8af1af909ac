"""The row that each part of a shop came from, so that a broken rule is shown where it can be mended."""

from collections.abc import Sequence
from typing import TypeVar

from twin.errors import InputError
from twin.production.rules import BrokenRule
from twin.production.shop import Checked
from twin.production.tables.sheet import Sheet

Made = TypeVar("Made", bound=Checked)


class Origins:
    def __init__(self) -> None:
        self._rows: dict[int, tuple[Checked, Sheet, int]] = {}
        """By identity, as a duplicate equals its first."""

    def make(self, model: type[Made], sheet: Sheet, row: int, **fields: object) -> Made:
        """A field that is None takes its default."""
        try:
            part = model(**{name: value for name, value in fields.items() if value is not None})
        except BrokenRule as broken:
            raise self.located(broken) or sheet.error(row, broken.field, broken.cause) from None
        self._rows[id(part)] = part, sheet, row
        return part

    def make_each(self, model: type[Made], sheet: Sheet, **columns: Sequence[object]) -> tuple[Made, ...]:
        return tuple(
            self.make(model, sheet, row, **{name: cells[row] for name, cells in columns.items()})
            for row in sheet.rows
        )

    def located(self, broken: BrokenRule) -> InputError | None:
        if id(broken.part) not in self._rows:
            return None
        _, sheet, row = self._rows[id(broken.part)]
        return sheet.error(row, broken.field, broken.cause)
