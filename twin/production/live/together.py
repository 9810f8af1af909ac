"""Group commit: what many threads bring while one of them writes is written in one go."""

import threading
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from typing import Generic, TypeVar

Item = TypeVar("Item")


class Together(Generic[Item]):
    def __init__(self, write: Callable[[list[Item]], None]) -> None:
        self._write, self._turn, self._is_writing = write, threading.Condition(), False
        self._waiting = deque[tuple[Sequence[Item], Future[None]]]()

    def add(self, items: Sequence[Item]) -> None:
        """Returns once they are written, and raises what the writing raised."""
        outcome = Future[None]()
        self._waiting.append((items, outcome))
        with self._turn:
            self._turn.wait_for(lambda: outcome.done() or not self._is_writing)
            if has_turn := not outcome.done():
                self._is_writing = True
        if has_turn:
            self._write_all()
            with self._turn:
                self._is_writing = False
                self._turn.notify_all()
        outcome.result()

    def _write_all(self) -> None:
        taken = [self._waiting.popleft() for _ in range(len(self._waiting))]
        try:
            self._write([item for items, _ in taken for item in items])
        except BaseException as error:  # each caller raises it, and none is left waiting
            for _, outcome in taken:
                outcome.set_exception(error)
        else:
            for _, outcome in taken:
                outcome.set_result(None)
