"""What a job is, and what each kind of job must provide. `jobs.py` runs them."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Any

from twin.store.records import Record

Progress = Callable[[float, str], None]
"""Takes the share done, from 0 to 1, and what is being done."""
Work = Callable[[list[Path], dict[str, Any], Progress], Any]


class JobState(StrEnum):
    QUEUED = "queued"
    RUNNING = "running"
    DONE = "done"
    CANCELLED = "cancelled"
    FAILED = "failed"


class Job(Record):
    kind: str
    name: str
    file_ids: tuple[int, ...]
    """Let go when the job ends."""
    options: dict[str, Any]
    state: JobState = JobState.QUEUED
    progress: float = 0.0
    message: str = "Waiting for its turn"

    @property
    def ended(self) -> bool:
        return self.state not in (JobState.QUEUED, JobState.RUNNING)


@dataclass(frozen=True)
class JobKind:
    work: Work
    """Runs in the child, so it must be a module's own function. It returns a result, or yields parts."""
    store: Callable[[Job, Any], str]
    """Stores the result, in the same transaction that ends the job, and says what came of it."""
    apply: Callable[[], None] = lambda: None
    """Brings what was stored into the live twin."""
    store_part: Callable[[Job, Any], None] = lambda job, part: None
    """Stores what the work yields, as it comes. It stays, however the job ends."""
    lane: str = "uploads"
    """Uploads share one, so that a survey is checked against the plan that was sent before it."""
    cancelled: str = "Cancelled. Nothing was changed."
    most_s: float = math.inf
    """Work that takes longer fails, so that it cannot hold its lane for ever."""
