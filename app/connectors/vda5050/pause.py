"""Whose pause it is. The twin ends its own, and never one that somebody began at the robot."""

import math

from app.connectors.vda5050.actions import is_ours
from app.connectors.vda5050.incoming import State
from app.connectors.vda5050.outgoing import OURS

TAKES_EFFECT_S = 3.0


class Pause:
    def __init__(self) -> None:
        self.on = self.ours = False
        self._asked_s = -math.inf
        self._first_state = True

    @property
    def by_hand(self) -> bool:
        return self.on and not self.ours

    def see(self, state: State, state_s: float, held: bool) -> None:
        finished = [each.action_id for each in state.action_states if each.action_status == "FINISHED"]
        switches = [action_id for action_id in finished if is_ours(action_id, "startPause", "stopPause")]
        we_paused_last = bool(switches) and is_ours(switches[-1], "startPause")
        was_on, self.on = self.on, we_paused_last if state.paused is None else state.paused
        if self._first_state:  # the twin may have paused it before a restart
            on_our_order = state.order_id.startswith(OURS) and bool(state.node_states)
            self.ours, self._first_state = self.on and (held or on_our_order or we_paused_last), False
        elif not self.on and (was_on or state_s > self._asked_s + TAKES_EFFECT_S):
            self.ours = False

    def action(self, wanted: bool, may_end: bool, now_s: float) -> str | None:
        if wanted and not self.on:
            self.ours, self._asked_s = True, now_s
            return "startPause"
        return "stopPause" if self.on and self.ours and may_end and not wanted else None
