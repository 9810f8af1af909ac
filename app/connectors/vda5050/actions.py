"""Instant actions over a link that loses messages: each is repeated until the state shows its effect."""

import math
import uuid
from collections.abc import Collection
from dataclasses import dataclass

from app.connectors.vda5050.incoming import State
from app.connectors.vda5050.outgoing import OURS, Outbox

REPEAT_S = 1.0
LONGEST_REPEAT_S = 30.0
EAGER_REPEATS = 10
"""After these the gaps double, since a robot lists every action in its state until its next order."""


def new_action_id(kind: str) -> str:
    return f"{OURS}{kind}-{uuid.uuid4().hex[:12]}"


def is_ours(action_id: str, *kinds: str) -> bool:
    return action_id.startswith(tuple(f"{OURS}{kind}-" for kind in kinds))


@dataclass
class Asking:
    action_id: str
    since_s: float
    sent_s: float = -math.inf
    times: int = 0

    def due(self, now_s: float) -> bool:
        doublings = min(max(self.times - EAGER_REPEATS, 0), 10)
        return now_s - self.sent_s >= min(REPEAT_S * 2.0**doublings, LONGEST_REPEAT_S)


class Actions:
    def __init__(self, outbox: Outbox) -> None:
        self._outbox = outbox
        self._asking: dict[str, Asking] = {}

    def waited_s(self, kind: str, now_s: float) -> float:
        return now_s - self._asking[kind].since_s if kind in self._asking else 0.0

    def insist(self, kinds: Collection[str], state: State | None, now_s: float) -> bool:
        """Asks for these and no others. Returns whether one had to be repeated."""
        self._asking = {kind: self._asking.get(kind) or Asking(new_action_id(kind), now_s) for kind in kinds}
        repeated = False
        for kind, asking in self._asking.items():
            if not asking.due(now_s):
                continue
            listed = (
                [each for each in state.action_states if each.action_id == asking.action_id] if state else []
            )
            repeated |= asking.times > 0
            asking.sent_s, asking.times = now_s, asking.times + 1
            if listed and not listed[-1].ended:
                continue
            if listed or kind == "stateRequest":  # a robot may ignore an id that it has dealt with
                asking.action_id = new_action_id(kind)
            self._outbox.send_action(kind, asking.action_id)
        return repeated

    def ask_once(self, kind: str) -> None:
        self._outbox.send_action(kind, new_action_id(kind))
