"""Columns of numbers with units, which stand in the cell, in a column of their own or in the heading."""

import math
import re

from twin.production.tables.sheet import Sheet
from twin.production.tables.vocabulary import COUNTS, SECONDS_IN, SHARE_IN
from twin.tables import Column
from twin.tables.numbers import Kind

Values = list[float | None]

_UNIT = re.compile(r"[\d.,]\s*([a-z%]+)$")
_FAILED = re.compile(r"[-+]?(?:nan|inf|infinity|∞)|#(?!n/a).*")
"""What a calculation that went wrong leaves behind. Unlike an empty cell, nobody meant it."""
_ENDLESS = ("inf", "infinity", "infinite", "∞", "unlimited", "no limit", "any", "never")
_STOPWATCH = re.compile(r"(?:(\d{1,4}) days?, )?(\d{1,6}):([0-5]\d)(?::([0-5]\d(?:[.,]\d+)?))?")
_TERM = re.compile(r"(\d{1,9}(?:[.,]\d\d?)?) ?([a-z]+)\.? ?")
_PERIODS = {"hourly": 3600.0, "daily": 86_400.0, "weekly": 7 * 86_400.0}
_LIKELY_SHARE = 0.2


def amounts(sheet: Sheet, field: str, units: dict[str, float], *, endless: bool = False) -> Values:
    """A number without a unit is in the first of `units`. With `endless`, "unlimited" is no value."""
    values: Values = []
    for row, (text, number) in enumerate(_cells(sheet, field, endless)):
        unit = _own_unit(text) or sheet.units.get(field) or next(iter(units))
        values.append(_scaled(sheet, row, field, number, unit, units) if text else None)
    return values


def counts(sheet: Sheet, field: str, units: dict[str, float] = COUNTS, *, endless: bool = False) -> Values:
    if field in sheet:
        require_plain_counts(sheet.columns[field])
    return amounts(sheet, field, units, endless=endless)


def require_plain_counts(column: Column) -> None:
    """Elsewhere 1.000 is taken for 1, but a count is as likely to have thousands as decimals."""
    kinds = column.spellings.numbers.kind[column.codes]
    if column.spellings.stated_decimal or (kinds == Kind.POINT).any():
        return
    if (is_either := (kinds == Kind.EITHER_POINT) & (column.numbers_among_text() < 1000)).any():
        raise column.error(
            int(is_either.argmax()),
            "may hold decimals or thousands. Set the option decimal to point or comma.",
        )


def durations_s(sheet: Sheet, field: str, *, endless: bool = False) -> Values:
    values: Values = []
    for row, ((text, number), beside) in enumerate(
        zip(_cells(sheet, field, endless), sheet.stated("unit"), strict=True)
    ):
        unit = _own_unit(text) or sheet.units.get(field) or (beside or "").casefold()
        if not text or number == 0:
            values.append(0.0 if text else None)
        elif math.isnan(number):
            values.append(_spelt_out_s(sheet, row, field, text, sheet.units[field] or unit))
        elif unit or number < 0:
            values.append(_scaled(sheet, row, field, number, unit or "s", SECONDS_IN))
        else:
            raise sheet.error(
                row,
                field,
                "has no unit, so it may be seconds, minutes or hours. "
                f"Write it as '{text} min', or head the column '{sheet.columns[field].name} (min)'.",
            )
    return values


def shares(sheet: Sheet, field: str) -> Values:
    """Without a unit, 2 is 2%, and so is 0.02 if no other number in the column is larger than 0.2."""
    cells = _cells(sheet, field, endless=False)
    bare = {row: number for row, (text, number) in enumerate(cells) if number > 0 and not _own_unit(text)}
    if sheet.units.get(field) or not bare or max(bare.values()) >= 1:
        return amounts(sheet, field, SHARE_IN)
    largest = max(bare, key=bare.__getitem__)
    if bare[largest] > _LIKELY_SHARE:
        raise sheet.error(largest, field, "may be a share or a percentage. Put % in the cell or the heading.")
    sheet.note(f"{sheet.table.source.name}: Took {bare[largest]:g} of scrap as {bare[largest]:.1%}.")
    return amounts(sheet, field, {"share": 1} | SHARE_IN)


def _cells(sheet: Sheet, field: str, endless: bool) -> list[tuple[str, float]]:
    """The text in lower case, empty for no value, and its number, NaN if it is not a plain one."""
    if field not in sheet:
        return [("", math.nan)] * len(sheet.rows)
    texts = []
    for row, (written, stated) in enumerate(zip(sheet.texts(field), sheet.stated(field), strict=True)):
        is_endless = endless and written.casefold() in _ENDLESS
        if not is_endless and _FAILED.fullmatch(written.casefold()):
            raise sheet.error(row, field, "is not a number. Correct the cell or empty it.")
        texts.append("" if is_endless else (stated or "").casefold())
    return list(zip(texts, sheet.columns[field].numbers_among_text().tolist(), strict=True))


def _own_unit(text: str) -> str:
    return match[1] if (match := _UNIT.search(text)) else ""


def _scaled(sheet: Sheet, row: int, field: str, number: float, unit: str, units: dict[str, float]) -> float:
    if math.isnan(number):
        raise sheet.error(row, field, "is not a number. Correct the cell or empty it.")
    if unit not in units:
        usual = {size: name for name, size in reversed(units.items())}
        choices = ", ".join(reversed(usual.values()))
        raise sheet.error(row, field, f"is in {unit[:30]!r}, which is no unit for it. Use {choices}.")
    return float(f"{number * units[unit]:.12g}")


def _spelt_out_s(sheet: Sheet, row: int, field: str, text: str, unit: str) -> float:
    """Such as 0:01:30, "1 h 30 min" or "daily"."""
    if text in _PERIODS:
        return _PERIODS[text]
    if match := _STOPWATCH.fullmatch(text):
        days, first, second, third = (float(part.replace(",", ".")) for part in match.groups("0"))
        first_s = (
            3600 if match[4] else {"hmm": 3600, "hhmm": 3600, "mmss": 60}.get(unit, SECONDS_IN.get(unit))
        )
        if first_s not in (60, 3600):
            raise sheet.error(row, field, "may be hours and minutes, or minutes and seconds. Write 0:01:30.")
        return days * 86_400 + (first + second / 60) * first_s + third
    terms = _TERM.findall(text)
    if terms and not _TERM.sub("", text) and all(name in SECONDS_IN for _, name in terms):
        return sum(float(count.replace(",", ".")) * SECONDS_IN[name] for count, name in terms)
    raise sheet.error(row, field, "is not a length of time. Write it as 90 s, 1.5 min or 2 h.")
