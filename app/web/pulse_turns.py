"""Pages' pulses take turns. Python runs one thread at a time, so a hundred pulses at once would be no
quicker, and each frame and scan would wait behind them all. A page that is refused asks at its next pulse."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from flask import Flask, request

from app.api.inputs import MAX_JSON_BYTES
from layouts.pulses import CALLBACKS, posted_call
from twin.errors import Busy

AT_ONCE, WAITING = 2, 16
"""More than one, so that a page with slow figures does not stop the others."""


class Turns:
    def __init__(self, at_once: int, waiting: int) -> None:
        self._room, self._turn = threading.Semaphore(at_once + waiting), threading.Semaphore(at_once)

    @contextmanager
    def taking(self) -> Iterator[None]:
        if not self._room.acquire(blocking=False):
            raise Busy("The server is refreshing all the pages that it can.")
        try:
            with self._turn:
                yield
        finally:
            self._room.release()


def make_pulses_take_turns(server: Flask) -> None:
    view, turns = server.view_functions[CALLBACKS], Turns(AT_ONCE, WAITING)

    def in_turn() -> Any:
        request.max_content_length = MAX_JSON_BYTES  # and not a file's, as it is read whole
        if "calls" not in posted_call():
            return view()
        with turns.taking():
            return view()

    server.view_functions[CALLBACKS] = in_turn
