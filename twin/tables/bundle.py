"""Tables that belong together: the sheets of a workbook, or the files of a folder or zip."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from io import BytesIO
from pathlib import Path, PurePosixPath
from typing import NamedTuple
from zipfile import ZipFile, is_zipfile

from twin.tables import limits
from twin.tables.read import parse_table
from twin.tables.rows import Source
from twin.tables.settings import Settings
from twin.tables.table import Table
from twin.tables.workbook import WORKBOOK_STARTS, filled_sheets, refusing_damage

_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".xls", ".ods")
_WORKBOOK_PARTS = {"[Content_Types].xml", "mimetype"}


class Member(NamedTuple):
    name: str
    """The sheet's, or the file's without its ending."""
    content: bytes
    file: str
    sheet: str | None = None

    def read(self, settings: Settings) -> Table:
        return parse_table(self.content, self.file, replace(settings, sheet=self.sheet))


class _File(NamedTuple):
    name: str
    size: int
    read: Callable[[], bytes]


def bundle_members(path: Path) -> list[Member]:
    """Leaves out what is hidden or empty. A zip is told from a workbook by its content."""
    source = Source(path.name or str(path))
    try:
        if path.is_dir():
            files = [each for each in sorted(path.iterdir()) if each.is_file()]
            return _members(
                [_File(each.name, each.stat().st_size, each.read_bytes) for each in files], source
            )
        with path.open("rb") as stream:
            content = stream.read(limits.MAX_BUNDLE_BYTES + 1)
    except OSError as error:
        raise Source(str(path)).error(f"it cannot be read: {error.strerror or error}.") from None
    _require_small([len(content)], source)
    if not content.startswith(WORKBOOK_STARTS):
        raise source.error("it is neither a workbook nor a zip. For CSV files, name their folder.")
    with refusing_damage(source):
        if is_zipfile(BytesIO(content)):
            archive = ZipFile(BytesIO(content))
            if _WORKBOOK_PARTS.isdisjoint(archive.namelist()):
                parts = archive.infolist()
                return _members(
                    [_File(p.filename, p.file_size, partial(archive.read, p)) for p in parts], source
                )
            _require_small([part.file_size for part in archive.infolist()], source)
        sheets = filled_sheets(BytesIO(content), source)
    return [Member(sheet, content, source.name, sheet) for sheet in sheets]


def _members(files: list[_File], source: Source) -> list[Member]:
    tables = {
        path: file
        for file in files
        if (path := PurePosixPath(file.name.replace("\\", "/"))).suffix.lower() in _SUFFIXES
        and not path.name.startswith((".", "~$"))
    }
    if len(tables) > limits.MAX_BUNDLE_TABLES:
        raise source.error(limits.too_large("tables", limits.MAX_BUNDLE_TABLES))
    _require_small([file.size for file in tables.values()], source)
    members = [Member(path.stem, file.read(), f"{source.name}/{path}") for path, file in tables.items()]
    return [member for member in members if member.content.strip(b"\xef\xbb\xbf \t\r\n,;")]


def _require_small(sizes: list[int], source: Source) -> None:
    if sum(sizes) > limits.MAX_BUNDLE_BYTES:
        raise source.error(limits.too_large("bytes when unpacked", limits.MAX_BUNDLE_BYTES))
