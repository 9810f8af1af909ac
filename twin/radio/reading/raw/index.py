"""Where each scan was taken, from a table in the folder with a row for each file or subfolder."""

import re
import unicodedata
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from twin.radio.reading.layout import Layout, find_layout, table_settings
from twin.radio.reading.options import SurveyOptions
from twin.radio.reading.positions import find_positions
from twin.radio.reading.raw.folder import MAX_TABLE_BYTES, Folder
from twin.radio.reading.raw.naming import Spot
from twin.tables import Column, parse_table

_FILE_COLUMN = re.compile(r"(?i)(?:scan.?)?(?:file|path|folder).?(?:name)?")

FilesByName = dict[str, list[PurePosixPath]]


@dataclass
class Index:
    spots: dict[PurePosixPath, Spot] = field(default_factory=dict)
    tables: list[PurePosixPath] = field(default_factory=list)
    """Those that turned out to be an index."""
    notes: list[str] = field(default_factory=list)


def read_index(folder: Folder, options: SurveyOptions) -> Index:
    """A table is an index if one of its columns names the files beside or below it."""
    index = Index()
    for path, content in folder.tables.items():
        table = parse_table(content, f"{folder.source.name}/{path}", table_settings(options), MAX_TABLE_BYTES)
        layout = find_layout(table, options)
        nearby = [file for file in folder.outputs if file.is_relative_to(path.parent)]
        files_by_name = _files_by_name(nearby or list(folder.outputs))
        if (column := _file_column(layout, files_by_name)) is not None:
            index.tables.append(path)
            _enter_rows(index, layout, column, files_by_name, options)
    if len({spot.level.place is None for spot in index.spots.values()}) > 1:
        raise folder.source.error("one index table names places and another gives x and y. Make them alike.")
    return index


def _key(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold().replace("\\", "/").removeprefix("./").strip("/")


def _files_by_name(files: list[PurePosixPath]) -> FilesByName:
    """Each file under the names that a person may list it by: its path or a folder's, from any level."""
    by_name: FilesByName = defaultdict(list)
    for file in files:
        paths = [file, file.with_suffix(""), *file.parents]
        for name in {_key("/".join(path.parts[at:])) for path in paths for at in range(len(path.parts))}:
            by_name[name].append(file)
    return dict(by_name)


def _named_files(label: str, files_by_name: FilesByName) -> list[PurePosixPath]:
    """A listed path may start further out than the folder does."""
    parts = _key(label).split("/")
    tails = ("/".join(parts[at:]) for at in range(len(parts)))
    return next((files_by_name[tail] for tail in tails if tail in files_by_name), [])


def _file_column(layout: Layout, files_by_name: FilesByName) -> Column | None:
    if layout.is_long:
        return None
    candidates = [*layout.others, *layout.roles.get("scan", ()), *layout.roles.get("place", ())]
    if by_name := [column for column in candidates if _FILE_COLUMN.fullmatch(column.name)]:
        return by_name[0]

    def share_found(column: Column) -> float:
        labels = column.texts()[0].to_list()
        return sum(bool(_named_files(label, files_by_name)) for label in labels) / max(len(labels), 1)

    best = max((column for column in candidates if column.name), key=share_found, default=None)
    return best if best is not None and share_found(best) >= 0.5 else None


def _enter_rows(
    index: Index, layout: Layout, column: Column, files_by_name: FilesByName, options: SurveyOptions
) -> None:
    table = layout.table
    if not len(table):
        raise table.source.error("it has column names but no rows below them.")
    positions = find_positions(layout, options.unit)
    labels, label_of_row = column.labels()
    lacking = []
    for row, (x, y) in enumerate(positions.xy.tolist()):
        files = _named_files(labels[label_of_row[row]], files_by_name)
        if not files or not positions.known[row]:
            lacking.append(row)
            continue
        if len({file.parent for file in files if _key(file.stem) == _stem(labels[label_of_row[row]])}) > 1:
            raise column.error(row, "fits files in several folders. Put the folder before it.")
        spot = Spot((x, y), positions.levels[positions.level[row]], positions.names_floors)
        if any(index.spots.setdefault(file, spot) != spot for file in files):
            raise column.error(row, "is listed before, at another position. Remove one of the rows.")
    if len(lacking) == len(table):
        raise column.error(
            0, "is no scan file with a position, and neither is any other row. Check the names."
        )
    index.notes += [f"{table.source.name} tells where each file was scanned.", *table.notes, *positions.notes]
    if lacking:
        index.notes.append(
            f"Left out its {table.mention(table.lines[lacking])}: no such file, or no position."
        )


def _stem(label: str) -> str:
    return PurePosixPath(_key(label)).stem
