"""Rows on their way into the site. They wait here while it cannot be written."""

import logging
from collections import deque
from collections.abc import Callable

import polars as pl

MOST_ROWS, ROWS_A_WRITE = 500_000, 10_000

log = logging.getLogger(__name__)


class Backlog:
    """One thread at a time. Past its limit the oldest rows are lost."""

    def __init__(self) -> None:
        self.parts = deque[pl.DataFrame]()
        self._has_lost = False

    def add(self, rows: pl.DataFrame) -> None:
        if self.parts and len(self.parts[-1]) < ROWS_A_WRITE:
            rows = pl.concat([self.parts.pop(), rows], rechunk=True)
        self.parts.append(rows)
        while sum(map(len, self.parts)) > MOST_ROWS:
            self.parts.popleft()
            if not self._has_lost:
                log.warning("Too much history waits to be stored. The oldest of it is being lost.")
            self._has_lost = True

    def write(self, store: Callable[[pl.DataFrame], None]) -> None:
        while self.parts:
            store(self.parts[0])
            self.parts.popleft()
        self._has_lost = False

    def forget(self, asset_id: str) -> None:
        self.parts = deque(part.filter(pl.col("asset") != asset_id) for part in self.parts)
