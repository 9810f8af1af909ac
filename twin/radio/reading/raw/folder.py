"""The files of a folder, of a zip of one, or of one scan file. Nothing is unpacked to disk."""

import io
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import IO

from twin.radio.reading.raw.output import is_tool_output
from twin.tables import limits
from twin.tables.rows import Source

MAX_FILES = 100_000
MAX_BYTES = 300_000_000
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
    more = f" and {len(names) - 5:,} more" if len(names) > 5 else ""
    return ", ".join(repr(str(name)) for name in names[:5]) + more


def open_folder(path: Path, encoding: str | None) -> Folder | None:
    """None for a file that is to be read as a table."""
    source = Source(path.resolve().name if path.is_dir() else path.name)
    try:
        if path.is_dir():
            found = (each for each in path.rglob("*") if each.is_file())
            files = ((each.relative_to(path).as_posix(), partial(io.FileIO, each)) for each in found)
            return _sort_files(Folder(source, source.name), files, encoding)
        if not path.is_file():
            return None
        with path.open("rb") as stream:
            head = stream.read(_HEAD_BYTES)
        if head.startswith(b"PK") and zipfile.is_zipfile(path):
            return _open_zip(path, source, encoding)
        if not is_tool_output(_text(head, encoding)):
            return None
        return _sort_files(Folder(source, ""), iter([(path.name, partial(io.FileIO, path))]), encoding)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError):
        raise source.error(
            "the archive is damaged or locked. Zip the folder again, with no password."
        ) from None
    except LookupError:
        raise source.error(f"the option encoding names no known encoding: {encoding!r}.") from None
    except OSError as error:
        raise Source(str(error.filename or path)).error(f"it cannot be read: {error.strerror}.") from None


def _open_zip(path: Path, source: Source, encoding: str | None) -> Folder | None:
    with zipfile.ZipFile(path) as archive:
        if {"[Content_Types].xml", "xl/workbook.xml", "mimetype"}.intersection(archive.namelist()):
            return None  # a workbook
        members = [each for each in archive.infolist() if not each.filename.endswith(("/", "\\"))]
        # Only these two can be unpacked a bounded piece at a time.
        if any(each.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for each in members):
            raise source.error("the archive uses a rare compression. Zip it again with the usual settings.")
        files = ((each.filename.replace("\\", "/"), partial(archive.open, each)) for each in members)
        return _sort_files(Folder(source, re.sub(r"(?i)\.zip$", "", path.name)), files, encoding)


def _sort_files(folder: Folder, found: Iterator[tuple[str, Opener]], encoding: str | None) -> Folder:
    files = sorted(islice(found, MAX_FILES + 1), key=lambda file: _natural_order(file[0]))
    if len(files) > MAX_FILES:
        raise folder.source.error(limits.too_large("files", MAX_FILES))
    bytes_left = MAX_BYTES
    for name, open_file in files:
        path = PurePosixPath(name)
        if folder.own_name and any(map(_STRAY.fullmatch, path.parts)):
            folder.strays.append(path)
            continue
        with open_file() as stream:
            content = stream.read(_HEAD_BYTES)
            head = _text(content, encoding)
            is_output = is_tool_output(head) or not (head.strip() or _TABLE.fullmatch(path.name))
            if is_output or _TABLE.fullmatch(path.name):
                content += stream.read(bytes_left if is_output else MAX_TABLE_BYTES)
        bytes_left -= len(content)
        if bytes_left <= 0:
            raise folder.source.error(limits.too_large("bytes", MAX_BYTES))
        is_index = re.fullmatch(_INDEX, path.stem.lower())  # an empty one is a fault, not a stray
        if is_output:
            folder.outputs[path] = _text(content, encoding)
        elif _TABLE.fullmatch(path.name) and (head.strip() or is_index) and len(content) < MAX_TABLE_BYTES:
            folder.tables[path] = content
        else:
            folder.strays.append(path)
    return folder


def _text(content: bytes, encoding: str | None) -> str:
    return io.TextIOWrapper(io.BytesIO(content), encoding or "utf-8-sig", errors="replace").read()


def _natural_order(name: str) -> list[str]:
    return [re.sub(r"\d+", lambda digits: digits[0].zfill(20), part) for part in name.casefold().split("/")]
