"""Events that a sender repeats under the same `event_id`."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Sequence

from twin.production.events import MachineEvent
from twin.production.rules import name_key

IDS_KEPT = 100_000


class Retries:
    def __init__(self, stored_ids: Callable[[], Sequence[tuple[str, str]]]) -> None:
        """`stored_ids` gives machines and ids from before a restart, oldest first."""
        self._stored_ids, self._lock = stored_ids, threading.Lock()
        self._seen: OrderedDict[tuple[str, str], None] | None = None

    def store_new(
        self, events: Sequence[MachineEvent], store: Callable[[Sequence[MachineEvent]], None]
    ) -> None:
        """An id is noted only once its event is stored, so a failed write can be sent again."""
        if not any(each.event_id for each in events):
            store(events)
            return
        with self._lock:
            if self._seen is None:
                self._seen = OrderedDict.fromkeys((name_key(name), own) for name, own in self._stored_ids())
            named: dict[tuple[str, str], MachineEvent] = {}
            for each in events:
                if each.event_id and (key := (name_key(each.machine), each.event_id)) not in self._seen:
                    named.setdefault(key, each)
            if new := [*(each for each in events if not each.event_id), *named.values()]:
                store(new)
            self._seen.update(dict.fromkeys(named))
            while len(self._seen) > IDS_KEPT:
                self._seen.popitem(last=False)
