"""Rows of a text file, whichever separator it uses."""

import csv
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import IO

from twin.tables import limits
from twin.tables.header import ROWS_SEARCHED, Header, find_header
from twin.tables.rows import NO_HEADER, RawRows, Source
from twin.tables.settings import Settings
from twin.unpacking import decoded, too_large

_COMMENT_MARK = re.compile(r"^[#%] (?=\w)")
"""NumPy and MATLAB put one before the header."""

UNDECODABLE = "\ufffd"
"""Stands for bytes outside the encoding. They matter only in a cell that is used."""
ENCODING_ADVICE = "Save it as CSV UTF-8, or set the option encoding (such as cp1252 or utf-16)."


def delimited_rows(stream: IO[bytes], source: Source, settings: Settings, max_bytes: int) -> RawRows:
    lines = _bounded_lines(decoded(stream, settings.encoding), source, max_bytes)
    head = list(islice(lines, ROWS_SEARCHED))
    _require_text("".join(head), source)
    head[0] = _COMMENT_MARK.sub("", head[0])
    separator, header = _separator_and_header(head, source, settings)
    above = csv.reader(head, delimiter=separator, skipinitialspace=True)
    list(islice(above, header.rows_used))  # a quoted name may run over several lines
    body = chain(head[above.line_num :], lines)
    return RawRows(source, header, _numbered_rows(body, separator, above.line_num, source), separator)


def _bounded_lines(text: IO[str], source: Source, max_bytes: int) -> Iterator[str]:
    size = 0
    with text:
        while line := text.readline(limits.MAX_LINE_CHARACTERS):
            size += len(line)
            if len(line) == limits.MAX_LINE_CHARACTERS:
                raise source.error(too_large("characters in one line", limits.MAX_LINE_CHARACTERS))
            if size > max_bytes:
                raise source.error(too_large("bytes", max_bytes))
            yield line


def _require_text(head: str, source: Source) -> None:
    if not head.strip():
        raise source.error("the file is empty.")
    if head.count("\0") + head.count(UNDECODABLE) > len(head) / 5:
        raise source.error(f"it is neither a workbook nor text in the expected encoding. {ENCODING_ADVICE}")
    if head.lstrip().startswith(("{", "[{", "[\n", "<")):
        raise source.error("it looks like JSON, XML or a web page, not a table. Save it as CSV or xlsx.")


def _separator_and_header(head: list[str], source: Source, settings: Settings) -> tuple[str, Header]:
    """The separator that gives the most convincing header."""
    found: list[tuple[str, Header]] = []
    for separator in settings.separators:
        if separator != "," and not any(separator in line for line in head):
            continue
        # Titles are full of spaces, so these separate only where nothing else does.
        if separator == " " and any(len(header.headings) > 1 for _, header in found):
            continue
        rows = _leading_rows(head, separator)
        if max(map(len, rows), default=0) > limits.MAX_COLUMNS:
            raise source.error(too_large("columns", limits.MAX_COLUMNS))
        if header := find_header(rows, settings.familiarity, settings.cell_units):
            found.append((separator, header))
    if not found:
        raise source.error(NO_HEADER)
    # Split wrongly, a row of numbers is one long word, which must not pass for a header.
    separator, header = max(found, key=lambda pair: (len(pair[1].headings) > 1, pair[1].score))
    return separator, header


def _leading_rows(head: list[str], separator: str) -> list[list[str]]:
    rows: list[list[str]] = []
    with suppress(csv.Error):  # with the wrong separator, a whole line is one overlong cell
        rows.extend(csv.reader(head, delimiter=separator, skipinitialspace=True))
    return rows


def _numbered_rows(
    lines: Iterable[str], separator: str, lines_before: int, source: Source
) -> Iterator[tuple[int, list[str]]]:
    line, row_size = lines_before + 1, 0

    def bounded() -> Iterator[str]:
        """With line breaks in its cells, one row could go on for ever."""
        nonlocal row_size
        for text in lines:
            if (row_size := row_size + len(text)) > limits.MAX_LINE_CHARACTERS:
                raise source.error(too_large("characters in one row", limits.MAX_LINE_CHARACTERS), line)
            yield text

    reader = csv.reader(bounded(), delimiter=separator, skipinitialspace=True, strict=True)
    try:
        for row in reader:
            yield line, row
            line, row_size = lines_before + reader.line_num + 1, 0
    except csv.Error:
        cause = "a quotation mark is not closed at the end of its cell, or the cell is absurdly long."
        raise source.error(cause, line) from None
