"""Refuses a workbook that would fill the memory.

Calamine allocates every cell up to the farthest one, and aborts the process if it cannot.
"""

import re
from collections.abc import Iterator
from io import BytesIO
from typing import IO
from zipfile import ZipFile

from python_calamine import CalamineError, CalamineWorkbook

from twin.jobs import capped
from twin.tables import limits
from twin.unpacking import ZIP_START, Unreadable, open_zip, too_large

_CHUNK_BYTES = 2**22
_NAME = rb"<(?:\w+:)?"
_FILLED_CELL = re.compile(_NAME + rb"""c\s[^<>]*?\br=["']([A-Za-z]+)(\d+)[^<>/]*>""")
_ROW_WITHOUT_ADDRESSES = re.compile(rb"""row r=["'](\d{1,9})\D[^<>]*><(?:\w+:)?c(?![^<>]*\br=)""")
_SHARED_TEXT = re.compile(rb"""t=["']s["'][^<>]*>\s*<(?:\w+:)?v>(\d{1,9})<""")
_SHARED_END = re.compile(rb"(?<=[/:]si>)|(?<=<si/>)")
_SHARED_COUNT = re.compile(rb"""uniqueCount=["'](\d{1,20})""")
_SHORT_TEXT_BYTES = 100


def require_modest_size(stream: IO[bytes], max_bytes: int) -> None:
    """xlsx is measured as it goes by. The rarer formats are tried in a child process."""
    stream.seek(0)
    if stream.read(len(ZIP_START)) == ZIP_START:
        with open_zip(stream, max_bytes) as archive:
            if "xl/workbook.xml" in archive.namelist():
                _measure_xlsx(archive, max_bytes)
                return
            if {"content.xml", "xl/workbook.bin"}.isdisjoint(archive.namelist()):
                raise Unreadable("it is an archive, but no workbook. Unpack it, and give the table in it.")
    stream.seek(0)
    if (cells := capped.capped(_largest_sheet, stream.read())) is None or cells > limits.MAX_SHEET_CELLS:
        raise Unreadable(
            f"it is damaged, or a sheet spans more than {limits.MAX_SHEET_CELLS:,} cells, "
            "which is the limit. Delete any stray cell, or save it as CSV."
        )


def _largest_sheet(content: bytes) -> int:
    try:
        book = CalamineWorkbook.from_filelike(BytesIO(content))
        ends = [book.get_sheet_by_name(name).end or (0, 0) for name in book.sheet_names]
    except CalamineError:
        return 0  # the reader has words for that
    return max(((row + 1) * (column + 1) for row, column in ends), default=0)


def _measure_xlsx(archive: ZipFile, max_bytes: int) -> None:
    names = archive.namelist()
    long_texts: dict[bytes, int] = {}
    for name in names:
        if name.lower().endswith("sharedstrings.xml"):
            long_texts |= _long_texts(_chunks(archive, name, b"si>"))
    for name in names:
        if "sheet" in name.lower() and name.lower().endswith(".xml"):
            _measure_sheet(_chunks(archive, name, b"c>"), long_texts, max_bytes)


def _chunks(archive: ZipFile, name: str, ending: bytes) -> Iterator[bytes]:
    """Cut between elements."""
    with archive.open(name) as xml:
        rest = b""
        while chunk := xml.read(_CHUNK_BYTES):
            whole, found, rest = (rest + chunk).rpartition(ending)
            if len(rest) > _CHUNK_BYTES:  # rows that are formatted but empty
                whole, found, rest = whole + found + rest, b"", b""
            yield whole + found
        yield rest


def _long_texts(chunks: Iterator[bytes]) -> dict[bytes, int]:
    """The size of each shared text that is not short, by its index. Every cell that shows one gets a copy."""
    sizes, count = dict[bytes, int](), 0
    for chunk in chunks:
        if (stated := _SHARED_COUNT.search(chunk, 0, 2000)) and int(stated[1]) > limits.MAX_SHEET_CELLS:
            raise Unreadable(too_large("texts", limits.MAX_SHEET_CELLS))
        *texts, _ = _SHARED_END.split(chunk)
        sizes |= {
            b"%d" % at: len(text) for at, text in enumerate(texts, count) if len(text) > _SHORT_TEXT_BYTES
        }
        count += len(texts)
    return sizes


def _measure_sheet(chunks: Iterator[bytes], long_texts: dict[bytes, int], max_bytes: int) -> None:
    width, height, text_bytes = 1, 1, 0
    for chunk in chunks:
        cells = _FILLED_CELL.findall(chunk)
        rows = {row[:12] for _, row in cells}.union(_ROW_WITHOUT_ADDRESSES.findall(chunk))
        width = max([width, *map(_column_number, {letters[:7].upper() for letters, _ in cells})])
        height = max([height, *map(int, rows)])
        if width * height > limits.MAX_SHEET_CELLS:
            raise Unreadable(
                f"a sheet spans {height:,} rows and {width:,} columns, past the limit of "
                f"{limits.MAX_SHEET_CELLS:,} cells. Delete any stray cell, or save it as CSV."
            )
        if long_texts:
            text_bytes += sum(long_texts.get(index, 0) for index in _SHARED_TEXT.findall(chunk))
        if text_bytes > max_bytes:
            raise Unreadable(too_large("bytes of text in a sheet", max_bytes))


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters)))
