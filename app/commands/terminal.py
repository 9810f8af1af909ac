"""What several commands read from the terminal, and tell it."""

import sys
import tempfile
from datetime import datetime
from pathlib import Path
from zoneinfo import ZoneInfo

from twin.errors import InputError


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


def moment_s(option: str, text: str, time_zone: str) -> float:
    """Epoch seconds. A time that names no zone is in the given one."""
    try:
        moment = datetime.fromisoformat(text.strip())
    except ValueError:
        raise InputError(f"{option} {text}: write a time as 2027-01-31 14:05.") from None
    if not 1971 <= moment.year < 2100:
        raise InputError(f"{option} {text}: that is not between 1971 and 2099.")
    return moment.replace(tzinfo=moment.tzinfo or ZoneInfo(time_zone)).timestamp()
