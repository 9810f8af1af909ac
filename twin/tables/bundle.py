"""Tables that belong together: the sheets of a workbook, or the files of a folder or zip."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from io import BytesIO
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from twin.tables import limits
from twin.tables.read import parse_table
from twin.tables.settings import Settings
from twin.tables.table import Table
from twin.tables.workbook import WORKBOOK_STARTS, filled_sheets, is_workbook
from twin.unpacking import ZIP_START, Unreadable, member_bytes, open_zip, read_at_most, reading, too_large

_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".xls", ".ods")


class Member(NamedTuple):
    name: str
    """The sheet's, or the file's without its ending."""
    content: bytes
    file: str
    sheet: str | None = None

    def read(self, settings: Settings) -> Table:
        own = replace(settings, sheet=self.sheet)
        return parse_table(self.content, self.file, own, limits.MAX_BUNDLE_BYTES)


class _File(NamedTuple):
    name: str
    size: int
    read: Callable[[], bytes]


def bundle_members(path: Path) -> list[Member]:
    """Leaves out what is hidden or empty. A zip is told from a workbook by its content."""
    name = path.name or str(path)
    with reading(name):
        if path.is_dir():
            files = [each for each in sorted(path.iterdir()) if each.is_file()]
            return _members([_File(each.name, each.stat().st_size, each.read_bytes) for each in files], name)
        content = read_at_most(path, limits.MAX_BUNDLE_BYTES)
        if not content.startswith(WORKBOOK_STARTS):
            raise Unreadable("it is neither a workbook nor a zip. For CSV files, name their folder.")
        if content.startswith(ZIP_START):
            with open_zip(BytesIO(content)) as archive:
                if not is_workbook(archive):
                    read, parts = partial(member_bytes, archive), archive.infolist()
                    return _members([_File(p.filename, p.file_size, partial(read, p)) for p in parts], name)
        sheets = filled_sheets(BytesIO(content), limits.MAX_BUNDLE_BYTES)
    return [Member(sheet, content, name, sheet) for sheet in sheets]


def _members(files: list[_File], name: str) -> list[Member]:
    tables = {
        path: file
        for file in files
        if (path := PurePosixPath(file.name.replace("\\", "/"))).suffix.lower() in _SUFFIXES
        and not path.name.startswith((".", "~$"))
    }
    if len(tables) > limits.MAX_BUNDLE_TABLES:
        raise Unreadable(too_large("tables", limits.MAX_BUNDLE_TABLES))
    if sum(file.size for file in tables.values()) > limits.MAX_BUNDLE_BYTES:
        raise Unreadable(too_large("bytes when unpacked", limits.MAX_BUNDLE_BYTES))
    members = [Member(path.stem, file.read(), f"{name}/{path}") for path, file in tables.items()]
    return [member for member in members if member.content.strip(b"\xef\xbb\xbf \t\r\n,;")]
