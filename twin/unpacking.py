"""The one way to open an archive, to bound a read, and to decode text.

They raise `Unreadable`, which knows the cause but not the file. Use them inside `with reading(name)`.
"""

import bz2
import gzip
import io
import math
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, cast
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from twin.errors import InputError

MAX_ZIP_ENTRIES = 200_000
ZIP_START = b"PK\x03\x04"
_PACKED_START = re.compile(rb"\x1f\x8b|BZh\d1AY&SY")
_ENDLESS_WORD = re.compile(r"(\S{200})\S+")


class Unreadable(Exception):
    """Its message follows the file's name."""


def refusal(place: str, cause: str) -> InputError:
    """A cause may quote the file, but not without end."""
    return InputError(f"{place}: " + _ENDLESS_WORD.sub(r"\1…", cause))


def too_large(what: str, limit: float) -> str:
    return f"it has more than {limit:,} {what}, which is the limit. Split the file or thin it out."


@contextmanager
def reading(name: str) -> Iterator[None]:
    try:
        yield
    except Unreadable as error:
        raise refusal(name, str(error)) from None
    except (BadZipFile, gzip.BadGzipFile, EOFError, zlib.error):
        raise refusal(name, "the archive is damaged or cut short. Save or copy it again.") from None
    except OSError as error:
        raise refusal(name, f"it cannot be read: {error.strerror or error}.") from None


def open_zip(file: Path | IO[bytes], max_bytes: float = math.inf) -> ZipFile:
    """Nothing is extracted, so no name or link in it can reach the disk."""
    try:
        archive = ZipFile(file)
        try:
            _require_plain(archive, max_bytes)
        except BaseException:
            archive.close()
            raise
    except (BadZipFile, NotImplementedError, OverflowError, ValueError):
        raise Unreadable("it is not a zip, or is damaged or cut short. Save or copy it again.") from None
    return archive


def member_bytes(archive: ZipFile, member: ZipInfo) -> bytes:
    """`ZipFile.read` would unpack a gigabyte before it saw that the stated size is false."""
    with archive.open(member) as stream:
        return stream.read(member.file_size + 1)


def unpacked(stream: IO[bytes]) -> IO[bytes]:
    """The content of gzip or bzip2, and anything else as it is."""
    start = _peek(stream)
    if not _PACKED_START.match(start):
        return stream
    inner = cast("IO[bytes]", bz2.BZ2File(stream) if start[0] == ord("B") else gzip.GzipFile(fileobj=stream))
    if _PACKED_START.match(start := _peek(inner)) or start.startswith(ZIP_START):
        raise Unreadable("it is an archive in an archive. Unpack it first.")
    return inner


def read_at_most(path: Path, max_bytes: int) -> bytes:
    with path.open("rb") as stream:
        content = stream.read(max_bytes + 1)
    if len(content) > max_bytes:
        raise Unreadable(too_large("bytes", max_bytes))
    return content


def decoded(stream: IO[bytes], encoding: str | None = None) -> IO[str]:
    """Every line ends in \\n. A byte outside the encoding becomes U+FFFD, which matters only where used."""
    try:
        return io.TextIOWrapper(stream, encoding or "utf-8-sig", errors="replace")
    except (LookupError, ValueError):
        raise Unreadable(f"the option encoding names no known encoding: {encoding!r}.") from None


def text_of(content: bytes, encoding: str | None = None) -> str:
    try:
        return decoded(io.BytesIO(content), encoding).read()
    except UnicodeError as error:
        raise Unreadable(f"it is not in the encoding that the option names: {error}.") from None


def _peek(stream: IO[bytes]) -> bytes:
    """Files and a zip's members can, and a pipe could not seek back."""
    return cast("io.BufferedReader", stream).peek(10)


def _require_plain(archive: ZipFile, max_bytes: float) -> None:
    members = archive.infolist()
    if len(members) > MAX_ZIP_ENTRIES:
        raise Unreadable(too_large("files", MAX_ZIP_ENTRIES))
    if sum(member.file_size for member in members) > max_bytes:
        raise Unreadable(too_large("bytes when unpacked", max_bytes))
    for member in members:
        if member.flag_bits & 1:
            raise Unreadable("the archive is locked with a password. Zip it again without one.")
        if member.compress_type not in (ZIP_STORED, ZIP_DEFLATED):  # others unpack with no bound on memory
            raise Unreadable("the archive uses a rare compression. Zip it again, with Deflate.")
        if member.header_offset < 0:
            raise BadZipFile
        archive.open(member).close()  # which checks its header
