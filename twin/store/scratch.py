"""Temporary folders that do not pile up, even if their process is killed."""

import errno
import secrets
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import filelock

from twin.errors import Unavailable

PREFIX = "floortwin-scratch-"
NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
NEW_LOCK_S = 60.0
"""A lock without a folder is left alone for this long, as its maker may be just about to take it."""


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """An empty folder that is locked while in use. Making one clears away those that nobody holds."""
    temporary = Path(tempfile.gettempdir())
    for other in temporary.glob(f"{PREFIX}*"):
        with suppress(OSError):  # it is in use, or another user's
            if other.is_dir() or other.stat().st_mtime < time.time() - NEW_LOCK_S:
                with _holding(other.with_suffix("")):
                    pass
    folder = temporary / f"{PREFIX}{secrets.token_hex(6)}"
    with needing_room(), _holding(folder):
        folder.mkdir(mode=0o700)
        yield folder


@contextmanager
def needing_room() -> Iterator[None]:
    """Surrounds the writing of temporary files, as a scratch folder does."""
    try:
        yield
    except OSError as error:
        if error.errno not in NO_ROOM:
            raise
        raise Unavailable(
            f"The disk for temporary files is full: {error.strerror}. Free some space, or set TMPDIR."
        ) from None


@contextmanager
def _holding(folder: Path) -> Iterator[None]:
    """Deletes the folder afterwards. The system frees the lock when its process ends, however it does."""
    lock = folder.with_suffix(".lock")
    held = filelock.FileLock(lock, timeout=0, mode=0o600, thread_local=False).acquire()
    try:
        with held:
            try:
                yield
            finally:
                shutil.rmtree(folder, ignore_errors=True)
    finally:
        lock.unlink(missing_ok=True)
