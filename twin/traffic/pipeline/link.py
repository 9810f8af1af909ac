"""The server's end of the child process. Nothing here waits for the child, which may hang at any moment."""

import queue
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from twin.jobs.children import Child, ChildDied
from twin.traffic.pipeline.orders import Fault, StillWorking
from twin.traffic.pipeline.simulation import serve

Hear = Callable[[Any], None]


class Link:
    """Calls back on a thread of its own, with `lock` held. Call it with `lock` held too."""

    def __init__(self, lock: threading.Condition, on_fault: Callable[[Fault], None]) -> None:
        self._lock, self._on_fault = lock, on_fault
        self._orders: queue.SimpleQueue[object] = queue.SimpleQueue()
        self._listeners: deque[Hear] = deque()
        self._heard_s = time.monotonic()
        self._child: Child | None = None
        self.closed = False
        self.thread = threading.Thread(target=self._listen, name="road broker", daemon=True)
        self.thread.start()

    @property
    def unanswered(self) -> int:
        return len(self._listeners)

    @property
    def silent_s(self) -> float:
        """How long an answer has been owed."""
        return time.monotonic() - self._heard_s if self._listeners else 0.0

    def ask(self, order: object, hear: Hear = lambda _: None) -> None:
        if not self._listeners:
            self._heard_s = time.monotonic()
        self._listeners.append(hear)
        self._orders.put(order)

    def close(self) -> None:
        self.closed = True
        if self._child:
            self._child.kill()

    def _listen(self) -> None:
        try:
            with Child(serve, two_way=True) as child, suppress(ChildDied):
                with self._lock:
                    self._child = child
                threading.Thread(target=self._speak, args=(child,), name="road reactor", daemon=True).start()
                while not self.closed:
                    self._hear(child.receive(None))
        finally:
            self._orders.put(ChildDied)
            self._hear(ChildDied)

    def _speak(self, child: Child) -> None:
        with suppress(ChildDied):
            while (order := self._orders.get()) is not ChildDied:
                child.send(order)

    def _hear(self, answer: object) -> None:
        with self._lock:
            if self.closed:
                return
            self._heard_s = time.monotonic()
            if answer is ChildDied:
                self.closed, answer = True, Fault("SUMO stopped unexpectedly.")
            if isinstance(answer, Fault):
                self._listeners.clear()
                self._on_fault(answer)
            elif not isinstance(answer, StillWorking):
                self._listeners.popleft()(answer)
            self._lock.notify_all()
