"""The broker's queue of one event type, and its density."""

from collections import deque
from collections.abc import Callable

from twin.traffic.state import EventType, QueueState

CAPACITY = 100_000
WINDOW_TICKS = 10
THRESHOLD = 1.0


class EventQueue:
    """Holds events in batches, each with the call that turns it into instances."""

    def __init__(self, event_type: EventType) -> None:
        self._type = event_type
        self._batches: deque[tuple[int, Callable[[], None]]] = deque()
        self._occurrences = deque([0], maxlen=WINDOW_TICKS)
        self.waiting = self.taken = self.dropped = 0

    def put(self, count: int, apply: Callable[[], None]) -> None:
        self._batches.append((count, apply))
        self.waiting += count

    def take(self, budget: int) -> None:
        while self._batches and budget > 0:
            count, apply = self._batches.popleft()
            self.waiting, self.taken, budget = self.waiting - count, self.taken + count, budget - count
            self._occurrences[-1] += max(count, 1)  # that nothing has changed is news too
            apply()

    def tick(self) -> None:
        self._occurrences.append(0)

    @property
    def density(self) -> float:
        """Occurrences in the window over one more than those waiting, so an empty queue has one too."""
        return sum(self._occurrences) / (1 + self.waiting)

    @property
    def state(self) -> QueueState:
        return QueueState(
            self._type, self.waiting, CAPACITY, self.taken, self.dropped, self.density, THRESHOLD
        )
