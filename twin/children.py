"""Work in a child process, which can be stopped at any moment and never outlives its parent."""

import ctypes
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any, Self

Send = Callable[[Any], None]
Receive = Callable[[], Any]
PR_SET_PDEATHSIG = 1


class ChildDied(Exception):
    """The child ended while a message was still expected of it."""


class Child:
    """Runs `work(send, *arguments)`, which must be a module's own function, until the `with` block ends.

    With `two_way` it runs `work(send, receive, *arguments)`, and receives what the parent sends.
    """

    def __init__(self, work: Callable[..., None], *arguments: object, two_way: bool = False) -> None:
        context = multiprocessing.get_context("spawn")
        self._pipe, far_end = context.Pipe(duplex=two_way)
        self._process = context.Process(target=_live, args=(work, far_end, arguments), daemon=True)
        self._process.start()
        far_end.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()
        self._process.join()
        self._pipe.close()

    @property
    def ended(self) -> bool:
        return not self._process.is_alive()

    def kill(self) -> None:
        """From any thread. One that waits in `receive` or `send` gets ChildDied."""
        if sys.platform != "win32" and self._process.pid and not self.ended:
            # A grandchild that is only half started would print a traceback.
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, signal.SIGKILL)
        self._process.kill()

    def send(self, message: object) -> None:
        try:
            self._pipe.send(message)
        except OSError:
            raise ChildDied from None

    def receive(self, timeout_s: float | None) -> Any:
        """The next thing that the child sent, or None if nothing came in time."""
        try:
            return self._pipe.recv() if timeout_s is None or self._pipe.poll(timeout_s) else None
        except (EOFError, OSError):
            raise ChildDied from None


def end_with_starting_thread() -> None:
    """For a child that may hang in native code, where it cannot notice that its parent has gone.

    Linux then kills it as soon as the thread that started it ends.
    """
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)


def _live(work: Callable[..., None], parent: Connection, arguments: tuple[object, ...]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C is for the parent, which ends its child
    if sys.platform != "win32":
        os.setpgid(0, 0)  # so that what it starts can be killed with it
    os.dup2(2, 1)  # what a library prints must not mix with the parent's results
    multiprocessing.current_process().daemon = False  # or it could have no children of its own
    threading.Thread(target=_end_with_parent, daemon=True).start()
    ends = (parent.send, parent.recv) if parent.readable else (parent.send,)
    with suppress(BrokenPipeError):  # the parent has gone
        work(*ends, *arguments)


def _end_with_parent() -> None:
    """A parent that is killed has no chance to end its children."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
