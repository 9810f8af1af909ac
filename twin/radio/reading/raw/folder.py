"""The files of a folder, of a zip of one, or of one scan file. Nothing is unpacked to disk."""

import io
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import IO

from twin import wording
from twin.radio.reading.raw.output import is_tool_output
from twin.tables.rows import Source
from twin.tables.workbook import is_workbook
from twin.unpacking import ZIP_START, open_zip, reading, text_of, too_large

MAX_FILES = 100_000
MAX_BYTES = 300_000_000
MAX_LINES = 10_000_000
MAX_TABLE_BYTES = 20_000_000
_HEAD_BYTES = 16_384
_INDEX = r"(?:index|positions|points|locations|coord\w*)"
_TABLE = re.compile(rf"(?i).*\.(?:csv|tsv|xlsx?|ods)|{_INDEX}\.txt")
_STRAY = re.compile(r"(?i)\..*|__MACOSX|read_?me.*|thumbs\.db|desktop\.ini|~\$.*|.*(?:~|\.bak)")

Opener = Callable[[], IO[bytes]]


@dataclass
class Folder:
    source: Source
    own_name: str
    """The folder's name, which may tell a floor or a position. Empty for a single file."""
    outputs: dict[PurePosixPath, str] = field(default_factory=dict)
    """In natural order, with scan2 before scan10. A scan that found nothing may be empty."""
    tables: dict[PurePosixPath, bytes] = field(default_factory=dict)
    strays: list[PurePosixPath] = field(default_factory=list)


def listed(names: list[PurePosixPath] | list[str]) -> str:
    return wording.listed([repr(str(name)) for name in names], 5)


def open_folder(path: Path, encoding: str | None) -> Folder | None:
    """None for a file that is to be read as a table."""
    source = Source(path.resolve().name if path.is_dir() else path.name)
    with reading(source.name):
        if path.is_dir():
            found = (each for each in path.rglob("*") if each.is_file())
            files = ((each.relative_to(path).as_posix(), partial(io.FileIO, each)) for each in found)
            return _sort_files(Folder(source, source.name), files, encoding)
        if not path.is_file():
            return None
        with path.open("rb") as stream:
            head = stream.read(_HEAD_BYTES)
        if head.startswith(ZIP_START):
            return _open_zip(path, source, encoding)
        if not is_tool_output(text_of(head, encoding)):
            return None
        return _sort_files(Folder(source, ""), iter([(path.name, partial(io.FileIO, path))]), encoding)


def _open_zip(path: Path, source: Source, encoding: str | None) -> Folder | None:
    with open_zip(path) as archive:
        if is_workbook(archive):
            return None
        members = [each for each in archive.infolist() if not each.filename.endswith(("/", "\\"))]
        files = ((each.filename.replace("\\", "/"), partial(archive.open, each)) for each in members)
        return _sort_files(Folder(source, re.sub(r"(?i)\.zip$", "", path.name)), files, encoding)


def _sort_files(folder: Folder, found: Iterator[tuple[str, Opener]], encoding: str | None) -> Folder:
    files = sorted(islice(found, MAX_FILES + 1), key=lambda file: _natural_order(file[0]))
    if len(files) > MAX_FILES:
        raise folder.source.error(too_large("files", MAX_FILES))
    bytes_left, lines_left = MAX_BYTES, MAX_LINES
    for name, open_file in files:
        path = PurePosixPath(name)
        if folder.own_name and any(map(_STRAY.fullmatch, path.parts)):
            folder.strays.append(path)
            continue
        with open_file() as stream:
            content = stream.read(_HEAD_BYTES)
            head = text_of(content, encoding)
            is_output = is_tool_output(head) or not (head.strip() or _TABLE.fullmatch(path.name))
            if is_output or _TABLE.fullmatch(path.name):
                content += stream.read(bytes_left if is_output else MAX_TABLE_BYTES)
        bytes_left -= len(content)
        if bytes_left <= 0:
            raise folder.source.error(too_large("bytes", MAX_BYTES))
        is_index = re.fullmatch(_INDEX, path.stem.lower())  # an empty one is a fault, not a stray
        if is_output:
            folder.outputs[path] = text_of(content, encoding)
            if (lines_left := lines_left - folder.outputs[path].count("\n")) < 0:
                raise folder.source.error(too_large("lines", MAX_LINES))
        elif _TABLE.fullmatch(path.name) and (head.strip() or is_index) and len(content) < MAX_TABLE_BYTES:
            folder.tables[path] = content
        else:
            folder.strays.append(path)
    return folder


def _natural_order(name: str) -> list[str]:
    return [re.sub(r"\d+", lambda digits: digits[0].zfill(20), part) for part in name.casefold().split("/")]
