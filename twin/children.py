"""Work in a child process, which can be stopped at any moment and never outlives its parent."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from multiprocessing.connection import Connection
from typing import Any, Self

Send = Callable[[Any], None]


class ChildDied(Exception):
    """The child ended while a message was still expected of it."""


class Child:
    """Runs `work(send, *arguments)`, which must be a module's own function, until the `with` block ends."""

    def __init__(self, work: Callable[..., None], *arguments: object) -> None:
        context = multiprocessing.get_context("spawn")
        self._receiver, sender = context.Pipe(duplex=False)
        self._process = context.Process(target=_live, args=(work, sender, arguments), daemon=True)
        self._process.start()
        sender.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._process.kill()
        self._process.join()
        self._receiver.close()

    @property
    def ended(self) -> bool:
        return not self._process.is_alive()

    def receive(self, timeout_s: float) -> Any:
        """The next thing that the child sent, or None if nothing came in time."""
        try:
            return self._receiver.recv() if self._receiver.poll(timeout_s) else None
        except (EOFError, OSError):
            raise ChildDied from None


def _live(work: Callable[..., None], parent: Connection, arguments: tuple[object, ...]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C is for the parent, which ends its child
    os.dup2(2, 1)  # what a library prints must not mix with the parent's results
    multiprocessing.current_process().daemon = False  # or it could have no children of its own
    threading.Thread(target=_end_with_parent, daemon=True).start()
    work(parent.send, *arguments)


def _end_with_parent() -> None:
    """A parent that is killed has no chance to end its children."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
