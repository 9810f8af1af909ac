"""What the simulated machines send: each change at once, and their sensors at a steady beat."""

import math
from random import Random
from typing import Any

from twin.demo.production.state import Lot
from twin.demo.production.wear import Wear
from twin.production.events import MachineEvent, State
from twin.production.shop import Machine

APART_S = 1e-3
"""Between a machine's events of one moment, which keeps them in order."""


class Voices:
    def __init__(self, random: Random) -> None:
        self._random = random
        self.beat_s = 15.0
        self.unsent: list[MachineEvent] = []
        self._told: dict[str, tuple[object, ...]] = {}
        self._last_s: dict[str, float] = {}

    def tell(
        self,
        machine: Machine,
        now_s: float,
        state: State,
        reason: str,
        job: tuple[Lot, str] | None,
        queue: int,
        wear: Wear,
    ) -> None:
        """`job` is the lot on the machine, and the name of its step."""
        before, told = self._told.get(machine.name), (now_s // self.beat_s, state, reason, job, queue)
        if told == before:
            return
        self._told[machine.name] = told
        is_running, is_beat = state == "running", not before or told[0] != before[0]
        power_kw = (
            machine.running_kw if is_running else machine.idle_kw * (state not in ("off", "maintenance"))
        )
        self._say(
            machine.name,
            now_s,
            state=state,
            reason=reason or None,
            queue=queue,
            power_kw=round(power_kw * self._random.uniform(0.96, 1.04), 2),
            sensors=wear.readings(is_running, self._random) if is_beat else {},
            **(_work(*job) if job else {}),
        )

    def count(self, now_s: float, lot: Lot, step: str, scrap: int) -> None:
        self._say(lot.at, now_s, made=lot.parts, scrap=scrap, **_work(lot, step))

    def _say(self, machine: str, now_s: float, **fields: Any) -> None:
        time_s = self._last_s[machine] = max(now_s, self._last_s.get(machine, -math.inf) + APART_S)
        self.unsent.append(MachineEvent(machine=machine, time=time_s, **fields))


def _work(lot: Lot, step: str) -> dict[str, str]:
    return {"order": lot.order, "product": lot.product, "step": step}
