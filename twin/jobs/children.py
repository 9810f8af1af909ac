"""Work in a child process, which can be stopped at any moment and never outlives its parent."""

import ctypes
import multiprocessing
import os
import signal
import sys
import tempfile
import threading
from collections.abc import Callable
from contextlib import ExitStack, suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, NamedTuple, Self

from twin.errors import InputError
from twin.store.scratch import scratch_folder

Send = Callable[[Any], None]
Receive = Callable[[], Any]
PR_SET_PDEATHSIG = 1
EXITS_WITHIN_S = 1.0
NICENESS = 5
"""On a busy core the server gets three times a child's share. Starved, SUMO would seem to hang."""


class ChildDied(InputError):
    """The child ended while a message was still expected of it."""

    def __init__(self, exit_code: int | None) -> None:
        self.was_terminated = exit_code == -signal.SIGTERM
        if self.was_terminated or exit_code == -9:
            super().__init__("Its process was killed, perhaps for lack of memory. Try again.")
        else:
            super().__init__("Its process crashed. The log may say why.")


class _Refusal(NamedTuple):
    reason: str


class Child:
    """Runs `work(send, *arguments)`, which must be a module's own function, until the `with` block ends.

    With `two_way` it runs `work(send, receive, *arguments)`, and receives what the parent sends.
    Its temporary files go with it, and an InputError that ends the work is raised again by `receive`.
    """

    def __init__(self, work: Callable[..., None], *arguments: object, two_way: bool = False) -> None:
        context = multiprocessing.get_context("spawn")
        self._pipe, far_end = context.Pipe()
        with ExitStack() as held, far_end:
            held.enter_context(self._pipe)
            scratch = held.enter_context(scratch_folder())
            self._process = context.Process(target=_live, args=(far_end, scratch, two_way), daemon=True)
            self._process.start()
            self._held = held.pop_all()
        # Not as arguments of the process: `start` would wait for ever if the child died before reading them.
        with suppress(ChildDied):
            self.send((work, arguments))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()
        self._process.join()
        self._held.close()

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
            raise self._death() from None

    def receive(self, timeout_s: float | None) -> Any:
        """The next thing that the child sent, or None if nothing came in time."""
        try:
            message = self._pipe.recv() if timeout_s is None or self._pipe.poll(timeout_s) else None
        except (EOFError, OSError):
            raise self._death() from None
        if isinstance(message, _Refusal):
            raise InputError(message.reason)
        return message

    def _death(self) -> ChildDied:
        self._process.join(EXITS_WITHIN_S)
        return ChildDied(self._process.exitcode)


def end_with_starting_thread() -> None:
    """For a child that may hang in native code, where it cannot notice that its parent has gone.

    Linux then kills it as soon as the thread that started it ends.
    """
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)


def _live(parent: Connection, scratch: Path, two_way: bool) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C is for the parent, which ends its child
    if sys.platform != "win32":
        os.setpgid(0, 0)  # so that what it starts can be killed with it
        os.nice(max(NICENESS - os.nice(0), 0))
    os.dup2(2, 1)  # what a library prints must not mix with the parent's results
    multiprocessing.current_process().daemon = False  # or it could have no children of its own
    threading.Thread(target=_end_with_parent, daemon=True).start()
    os.environ["TMPDIR"] = tempfile.tempdir = str(scratch)  # one that is killed cannot clear up
    ends = (parent.send, parent.recv) if two_way else (parent.send,)
    with suppress(BrokenPipeError, ConnectionResetError):  # the parent has gone
        try:
            work, arguments = parent.recv()
        except EOFError:
            return
        try:
            work(*ends, *arguments)
        except InputError as error:
            parent.send(_Refusal(str(error)))


def _end_with_parent() -> None:
    """A parent that is killed has no chance to end its children."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
