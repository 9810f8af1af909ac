"""A history's file as a table, with or without a row of names, and its columns by name."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from models.locating.readings import Indices
from twin.production.forecasts.options import FileOptions
from twin.tables import Column, Heading, Settings, Table, parse_table, read_table
from twin.unpacking import Unreadable, reading, too_large, unpacked
from twin.wording import listed

MOST_COLUMNS = 300
MOST_CELLS = 30_000_000
MOST_HEADLESS_BYTES = 250_000_000

_NUMBER = re.compile(rb"(?i)[-+]?(?:\d+[.,]?\d*|\.\d+)(?:e[-+]?\d+)?|nan")


def open_table(path: Path, options: FileOptions, expected: Sequence[str]) -> Table:
    """`expected` holds names and words that point to the header and the sheet."""
    known = {plain(name) for name in expected}

    def familiarity(headings: Sequence[Heading]) -> int:
        return sum(plain(name) in known or not known.isdisjoint(words(name)) for name, _ in headings)

    settings = Settings(
        familiarity=familiarity, sheet=options.sheet, encoding=options.encoding, decimal=options.decimal
    )
    if headed := _with_header(path):
        content, separator = headed
        table = parse_table(content, path.name, replace(settings, separators=separator))
        table = _cut(table, 0, table.lines - 1)
    else:
        table = read_table(path, settings)
    if not len(table):
        raise table.source.error("it has no readings below its header.")
    if len(table.columns) > MOST_COLUMNS:
        raise table.source.error(too_large("columns", MOST_COLUMNS))
    if len(table.columns) * len(table) > MOST_CELLS:
        raise table.source.error(too_large("cells", MOST_CELLS))
    if len(table) > 1 and not _has_numbers(table, 0) and _has_numbers(table, 1):
        note = f"Left out {table.mention(table.lines[:1])}, which has no numbers and may hold units."
        table = replace(_cut(table, 1, table.lines[1:]), notes=(*table.notes, note))
    names = [plain(title(column)) for column in table.columns if column.name]
    if twice := [c for c in table.columns if c.name and names.count(plain(title(c))) > 1]:
        raise table.source.error(f"two columns are named {title(twice[0])!r}. Rename one.")
    return replace(table, columns=tuple(column for column in table.columns if column.name))


def title(column: Column) -> str:
    return f"{column.name} [{column.unit}]" if column.unit else column.name


def words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())


def plain(name: str) -> str:
    """A name without its case, spaces and brackets."""
    return re.sub(r"[\s_()\[\]]+", "", name).casefold()


def find(table: Table, name: str) -> Column | None:
    for spelt in (title, lambda column: column.name):
        for column in table.columns:
            if plain(spelt(column)) == plain(name):
                return column
    return None


def named(table: Table, name: str) -> Column:
    if (column := find(table, name)) is None:
        raise table.source.error(
            f"it has no column {name.strip()!r}. Its columns are {titles(table.columns)}."
        )
    return column


def titles(columns: Sequence[Column]) -> str:
    return listed([repr(title(column)) for column in columns], 30)


def _cut(table: Table, start: int, lines: Indices) -> Table:
    columns = tuple(replace(column, codes=column.codes[start:], lines=lines) for column in table.columns)
    return replace(table, lines=lines, columns=columns)


def _has_numbers(table: Table, row: int) -> bool:
    return any(len(replace(column, codes=column.codes[row : row + 1]).tally()[0]) for column in table.columns)


def _with_header(path: Path) -> tuple[bytes, str] | None:
    """A file that starts with a row of numbers, under the names "column 1" and so on; and its separator."""
    with reading(path.name), path.open("rb") as file:
        stream = unpacked(file)
        start = stream.read(10_000).removeprefix(b"\xef\xbb\xbf")
        first = start.lstrip().split(b"\n")[0].split(b"\r")[0].strip()
        separator = b";" if b";" in first else b"," if re.search(rb", |^\S*$", first) else None
        cells = [cell.strip() for cell in first.rstrip(b";,").split(separator)]
        if len(cells) < 3 or not all(map(_NUMBER.fullmatch, cells)) or _are_counted(cells):
            return None
        content = start + stream.read(MOST_HEADLESS_BYTES)
        if stream.read(1):
            raise Unreadable(too_large("bytes", MOST_HEADLESS_BYTES))
    if separator is None:
        separator, content = b" ", content.replace(b"\t", b" ")
    names = separator.join(b'"column %d"' % (at + 1) for at in range(len(cells)))
    return names + b"\n" + content, separator.decode()


def _are_counted(cells: list[bytes]) -> bool:
    """Columns may be named 0, 1, 2."""
    return any(cells == [b"%d" % (start + at) for at in range(len(cells))] for start in (0, 1))
