"""What several commands read from the terminal, and tell it."""

import sys
import tempfile
from pathlib import Path

from twin.errors import InputError

MAX_WHOLE_BYTES = 2**30


def tell_progress(share: float, doing: str) -> None:
    print(f"{share:4.0%} {doing}", file=sys.stderr)


def rewrite_line(text: str = "") -> None:
    """For progress that changes hundreds of times. Only a terminal gets it, and no text clears it."""
    if sys.stderr.isatty():
        print(f"\r\033[K{text}", end="", file=sys.stderr, flush=True)


def check_writable(path: Path | None) -> None:
    """Before the work, and not after it."""
    if path and path.is_dir():
        raise InputError(f"{path} is a folder. Name a file.")
    if path:
        try:
            tempfile.TemporaryFile(dir=path.parent).close()
        except OSError as error:
            raise InputError(f"{path} cannot be written: {error.strerror}.") from None


def content_of(path: Path) -> bytes:
    """Of a file that is read whole, such as a model."""
    from twin.unpacking import read_at_most, reading

    with reading(str(path)):
        return read_at_most(path, MAX_WHOLE_BYTES)


def moment_s(option: str, text: str, time_zone: str) -> float:
    from twin.production.kpis import periods

    try:
        return periods.moment_s(text, time_zone)
    except InputError as error:
        raise InputError(f"{option} {error}") from None
