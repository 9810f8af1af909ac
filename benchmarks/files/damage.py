"""Seeded damage to a sample, and the verdict on what a reader makes of it."""

import gzip
import re
import traceback
from collections.abc import Iterator
from pathlib import Path
from random import Random
from zipfile import ZIP_DEFLATED, ZIP_STORED

from benchmarks.files.readers import Reader
from benchmarks.files.samples import unzipped, zipped
from twin.errors import InputError

ODD_VALUES = (
    *("", "0", "-1", "-0", "nan", "inf", "-inf", "1e308", "-1e308", "1e-320", "1e39", "1e15", "1e999"),
    *("4294967296", "9" * 19, "9" * 400, "9" * 5000, "1,5", "1.2.3", "٣", "²", "1_0", "0x10", "true", "=1+1"),
    *("0001-01-01", "9999-12-31 23:59:59", "2026-02-30", "25:61", "x" * 3000, "../..", "[]", "{}", "null"),
)
ODD_BYTES = (
    *(bytes([byte]) for byte in b"\0\xff\r\n\t\"',;:<>&#\\ -."),
    b"\xef\xbb\xbf",
    b"\xff\xff\xff\x7f",
)
_NUMBER = re.compile(rb"-?\d+(?:\.\d+)?")
_WORD = re.compile(rb"[\w.:-]+")
_NOT_FINITE = re.compile(r"'(?:\\.|[^'\\])*'|\"[^\"]*\"|\b(nan|inf)\b")
"""In a repr, outside its strings."""


def damaged(content: bytes, random: Random) -> bytes:
    """Mostly inside an archive, as its checksums would stop nearly all damage from the outside."""
    if content.startswith(b"PK") and random.random() < 0.75:
        members = unzipped(content)
        name = random.choice(sorted(members))
        members[name] = _changed(members[name], random)
        if random.random() < 0.05:
            del members[name]
        return zipped(members, ZIP_DEFLATED if content[8] else ZIP_STORED)
    if content.startswith(b"\x1f\x8b") and random.random() < 0.75:
        return gzip.compress(_changed(gzip.decompress(content), random), mtime=0)
    return _changed(content, random)


def cases(name: str, reader: Reader, count: int) -> Iterator[bytes]:
    """The same for the same name, and a shorter run is the start of a longer one."""
    sample = as_bytes(reader.sample())
    return (damaged(sample, Random(f"{name} {number}")) for number in range(count))


def verdict(reader: Reader, content: bytes | str, folder: Path) -> str:
    """It is "read", or starts with "refused" or with "fault"."""
    (path := folder / reader.file).write_bytes(as_bytes(content))
    try:
        result = reader.read(path)
    except InputError as error:
        return f"refused: {error}"
    except KeyboardInterrupt:
        raise
    except BaseException as error:  # a panic in Rust is no Exception
        place = traceback.extract_tb(error.__traceback__)[-1]
        return f"fault: {error!r:.200} in {Path(place.filename).name}, line {place.lineno}"
    return "fault: a number is not finite" if any(_NOT_FINITE.findall(repr(result))) else "read"


def as_bytes(content: bytes | str) -> bytes:
    return content.encode() if isinstance(content, str) else content


def _changed(content: bytes, random: Random) -> bytes:
    for _ in range(random.choice((1, 1, 1, 2, 4))):
        content = random.choice((_odd_value, _odd_value, _odd_bytes, _odd_lines))(content, random)
    return content


def _odd_value(content: bytes, random: Random) -> bytes:
    """In place of one number or word, or of all that are spelt like it."""
    found = list(random.choice((_NUMBER, _NUMBER, _WORD)).finditer(content))
    if not found:
        return content
    one, value = random.choice(found), random.choice((*ODD_VALUES, random.choice(found)[0].decode())).encode()
    if random.random() < 0.2:
        return one.re.sub(lambda each: value[:40] if each[0] == one[0] else each[0], content)
    return content[: one.start()] + value + content[one.end() :]


def _odd_bytes(content: bytes, random: Random) -> bytes:
    at = random.randint(0, random.choice((len(content), min(len(content), 200))))
    new = random.choice((random.choice(ODD_BYTES), random.randbytes(1)))
    before, after = content[:at], content[at:]
    overwritten = before + new + after[len(new) :]
    return random.choice((overwritten, overwritten, before + new + after, before + after[9:], before))


def _odd_lines(content: bytes, random: Random) -> bytes:
    lines = content.splitlines(keepends=True) or [b""]
    one, other = random.randrange(len(lines)), random.randrange(len(lines))
    before, line, after = lines[:one], lines[one], lines[one + 1 :]
    choices = before + after, [*before, line, line, *after], [*before, lines[other], *after], before, after
    return b"".join(random.choice(choices))
