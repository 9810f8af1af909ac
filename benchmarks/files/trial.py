"""Reads files in a child process under a cap on memory and time, which a crash or a hang cannot take down."""

import os
import re
import signal
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from benchmarks.files.damage import verdict
from benchmarks.files.readers import READERS
from twin.jobs.capped import limit_memory
from twin.jobs.children import Child, ChildDied, Receive, Send

MAX_MEMORY_BYTES = 2_500_000_000
MAX_CPU_S = 20
MAX_WAIT_S = 180


class Outcome(NamedTuple):
    verdict: str
    cpu_s: float = 0.0
    grown_mb: float = 0.0
    """How far the resident memory rose, in the reading process alone."""


def outcomes(files: Iterable[tuple[str, bytes | str]]) -> Iterator[Outcome]:
    """Each file comes with the name of its reader."""
    waiting = iter(files)
    with TemporaryDirectory() as folder:
        while True:
            with Child(_read_each, Path(folder), two_way=True) as child:
                for file in waiting:
                    child.send(file)
                    try:
                        outcome = child.receive(MAX_WAIT_S)
                    except ChildDied:
                        outcome = None
                    yield outcome or Outcome(f"fault: it crashed, or took over {MAX_CPU_S} s")
                    if not outcome:
                        break
                else:
                    return


def _read_each(send: Send, receive: Receive, folder: Path) -> None:
    limit_memory(MAX_MEMORY_BYTES)
    while True:
        name, content = receive()
        Path("/proc/self/clear_refs").write_text("5")  # the peak starts afresh
        before_mb, started_s = _peak_mb(), _cpu_s()
        signal.setitimer(signal.ITIMER_PROF, MAX_CPU_S)  # its signal ends the process, even in native code
        found = verdict(READERS[name], content, folder)
        signal.setitimer(signal.ITIMER_PROF, 0)
        send(Outcome(found, _cpu_s() - started_s, max(_peak_mb() - before_mb, 0)))


def _cpu_s() -> float:
    """With that of its children."""
    return time.process_time() + sum(os.times()[2:4])


def _peak_mb() -> float:
    return int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1000
