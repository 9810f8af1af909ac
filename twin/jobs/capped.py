"""A child process with limits, for a library that would follow a small file into endless work."""

import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from twin.jobs.children import Child, ChildDied, Send

MAX_MEMORY_BYTES = 2_000_000_000
MAX_TIME_S = 120

Result = TypeVar("Result")


def capped(work: Callable[..., Result], *arguments: object) -> Result | None:
    """The result of a module's own function, or None if it ran out of memory or time, or crashed."""
    with Child(_work_capped, MAX_MEMORY_BYTES, work, arguments) as child:
        try:
            result: Result | Exception | None = child.receive(MAX_TIME_S)
        except ChildDied:
            return None
    if isinstance(result, Exception):
        raise result
    return result


def limit_memory(more_bytes: int) -> None:
    """On Linux, this process may then grow by so much. What libraries have reserved already varies widely."""
    if sys.platform == "linux":
        import resource

        held_bytes = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
        _, hard = resource.getrlimit(resource.RLIMIT_AS)
        most = held_bytes + more_bytes
        resource.setrlimit(resource.RLIMIT_AS, (most if hard < 0 else min(most, hard), hard))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


def _work_capped(
    send: Send, memory_bytes: int, work: Callable[..., object], arguments: tuple[object, ...]
) -> None:
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)  # a library's last words would only confuse
    limit_memory(memory_bytes)
    try:
        send(work(*arguments))
    except MemoryError:
        send(None)
    except Exception as error:
        send(error)
