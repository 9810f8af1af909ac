"""The one thread that changes the live state."""

import logging
import queue
import threading
import time
from collections.abc import Callable
from concurrent.futures import CancelledError, Future
from contextlib import suppress
from typing import Any, TypeVar

from twin.access.acting import changing
from twin.errors import Unavailable

Clock = Callable[[], float]
"""Gives epoch seconds. It is passed in, so that tests can run faster than real time."""

Result = TypeVar("Result")
log = logging.getLogger(__name__)


class Repeater:
    """Runs `work` on a thread of its own. A failure is logged once, as is the recovery."""

    def __init__(self, name: str, work: Callable[[], None], period_s: float) -> None:
        self.name, self.work, self.period_s = name, work, period_s
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, name=name, daemon=True)

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        self._stopping.set()
        if self.running:
            self._thread.join()

    @property
    def running(self) -> bool:
        return self._thread.is_alive()

    def _run(self) -> None:
        failing = False
        due_s = time.monotonic()
        while not self._stopping.wait(due_s - time.monotonic()):
            # Late rounds are dropped, not made up for.
            due_s = max(due_s + self.period_s, time.monotonic())
            try:
                self.work()
            except Exception as error:
                if not failing and isinstance(error, Unavailable):
                    log.warning("The %s failed, and keeps trying. %s", self.name, error)
                elif not failing:
                    log.exception("The %s failed, and keeps trying.", self.name)
                failing = True
            else:
                if failing:
                    log.warning("The %s works again.", self.name)
                failing = False


class Loop:
    """Calls `step` at a steady rate and, between steps, runs the commands of other threads.

    `publish` follows every change, so whoever sent a command sees its effect once `call` returns.
    While the loop is not running, commands run on the caller's thread.
    """

    def __init__(self, step: Callable[[], None], publish: Callable[[], None], period_s: float) -> None:
        self._step, self._publish, self._period_s = step, publish, period_s
        # Callers wait for their result, so the queue holds one command for each thread at most.
        self._commands: queue.SimpleQueue[tuple[Callable[[], Any], Future[Any]]] = queue.SimpleQueue()
        self._standing_in = threading.RLock()
        self._stepped_s = time.monotonic()
        self.thread = Repeater("twin's loop", self._round, period_s=0)

    @property
    def lag_s(self) -> float:
        """Since a step last ended well."""
        return time.monotonic() - self._stepped_s

    def call(self, command: Callable[[], Result], unless: Callable[[], bool] = lambda: False) -> Result:
        """If `unless` comes true before the command's turn, it is dropped with a CancelledError."""
        if unless():
            raise CancelledError
        outcome: Future[Result] = Future()
        with changing():
            if self.thread.running:
                self._commands.put((command, outcome))
                while self.thread.running and not outcome.done():
                    with suppress(TimeoutError):
                        outcome.exception(self._period_s)
                    if unless():
                        outcome.cancel()
            if not outcome.done():  # the loop has not started, or has stopped without getting to it
                with self._standing_in:
                    self._obey(command, outcome)
            return outcome.result()

    def _round(self) -> None:
        step_due_s = time.monotonic() + self._period_s
        while (left_s := step_due_s - time.monotonic()) > 0:
            try:
                self._obey(*self._commands.get(timeout=left_s))
            except queue.Empty:
                break
        try:
            self._step()
        finally:
            self._publish()
        self._stepped_s = time.monotonic()

    def _obey(self, command: Callable[[], Result], outcome: Future[Result]) -> None:
        if not outcome.set_running_or_notify_cancel():
            return
        try:
            result = command()
            self._publish()
        except Exception as error:
            outcome.set_exception(error)
        else:
            outcome.set_result(result)
