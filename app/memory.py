"""Keeps glibc from holding on to memory that the server has freed."""

import ctypes
import platform

from twin.loop import Repeater

M_ARENA_MAX = -8
ARENAS = 2
"""It would make eight a core, and each keeps what it once needed. With 200 viewers, all this saves 30 MB."""
TRIM_S = 10.0
"""A round takes about a millisecond."""


def hand_back_freed_memory() -> None:
    """Call it before any thread starts."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(M_ARENA_MAX, ARENAS)
        Repeater("trimming of memory", lambda: libc.malloc_trim(0), TRIM_S).start()
