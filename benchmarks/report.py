"""What every benchmark shares: where the real data is, a stopwatch and a row of the table."""

import os
import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

DATA = Path(os.environ.get("FLOORTWIN_DATA", Path(__file__).parents[2] / "shared" / "data"))


@dataclass(frozen=True)
class Row:
    what: str
    ours: str
    peer: str = ""
    target: str = ""
    met: bool | None = None


def median_seconds(work: Callable[[], object], repeats: int = 5) -> float:
    times_s = []
    for _ in range(repeats):
        started = time.perf_counter()
        work()
        times_s.append(time.perf_counter() - started)
    return statistics.median(times_s)
