"""The stream from one scenario or attached SUMO: starts it, paces it, and wakes it after a fault."""

import logging
import math
import threading
import time
from dataclasses import dataclass
from typing import Literal

from twin.traffic.pipeline.broker import Broker
from twin.traffic.pipeline.link import Link
from twin.traffic.pipeline.orders import Address, Fault, Imposed, Ready, Resume, Start, Step
from twin.traffic.results import Controller
from twin.traffic.scenario import Scenario

MAX_FAULTS = 4
"""In a row, at about the same simulated time."""
STEPS_PAST_FAULT = 3
STEPS_AHEAD = 2
OVERDUE_TICK_S = 0.5
MAX_LAG_S = 0.25
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Patience:
    recovery_s: float = 1.0
    """The recovery period. It grows with each fault in a row, to five times this."""
    step_s: float = 15.0
    loading_s: float = 120.0
    attached_s: float = 8.0


@dataclass
class Settings:
    """What the operator has chosen."""

    controller: Controller = "fixed"
    policy: bytes | None = None
    playing: bool = True
    speed: float = 1.0


class Stream:
    """Call it with `lock` held."""

    def __init__(
        self,
        source: Scenario | Address,
        settings: Settings,
        broker: Broker,
        lock: threading.Condition,
        patience: Patience,
    ) -> None:
        self.source, self._settings, self._broker = source, settings, broker
        self._lock, self._patience = lock, patience
        self.attached = isinstance(source, Address)
        self.allowed = not self.attached
        self.phase: Literal["starting", "running", "recovering", "failed"] = "starting"
        self.fault = ""
        self.measures: dict[int, Imposed] = {}
        self.link: Link | None = None
        self._seed = 0
        self._ready: Ready | None = None
        self._reached: Step | None = None
        self._saved: bytes | None = None
        self._counted: set[str] = set()
        self._faults = self._steps_since_fault = 0
        self._start_at_s = 0.0
        self._asked_s = self._ticked_s = -math.inf
        self._leaving = False

    @property
    def connected(self) -> bool:
        """Whether a SUMO is there, or on its way, to take an order."""
        return self.link is not None and self._start_at_s == math.inf and self.phase != "failed"

    def tend(self) -> None:
        if time.monotonic() >= self._start_at_s:
            self._start()
        elif self.link and self.connected:
            self._watch(self.link.silent_s)
            self._pace()

    def begin_again(self, next_seed: bool) -> None:
        """In a fresh process, as only that repeats. Limits and closures stay."""
        self.drop()
        self._seed += next_seed
        self._reached, self._saved, self._counted, self._faults = None, None, set(), 0
        self.measures = {
            number: each._replace(since_s=-math.inf)
            for number, each in self.measures.items()
            if each.measure.kind != "surge"
        }
        self.phase, self.fault, self._start_at_s = "starting", "", 0.0

    def withdraw(self) -> None:
        self.allowed, self.measures = False, {}
        if self.link and self.connected:
            self.link.ask(("hand_back",), self._on_handed_back)

    def leave(self) -> None:
        """Wait until the link has no unanswered orders, and then drop it."""
        self._leaving = True
        if self.link and self.connected:
            self.withdraw()
            self.link.ask(None)

    def drop(self) -> None:
        self._broker.set_stream(False)
        if self.link:
            self.link.close()
        self.link = None

    def _start(self) -> None:
        self._broker.signal("AWAKE" if self._faults else "NOTF")
        self._start_at_s, self._ready = math.inf, None
        resume = None
        if self._reached and not self.attached:
            # SUMO cannot load every state that it saves, so the last try is a replay.
            saved = self._saved if self._faults < MAX_FAULTS - 1 else None
            resume = Resume(self._reached.interval[1], self._reached.totals, frozenset(self._counted), saved)
        chosen, measures = self._settings, tuple(self.measures.values())
        self.link = self.link or Link(self._lock, self._on_fault)
        self.link.ask(
            Start(self.source, self._seed, chosen.controller, chosen.policy, measures, resume), self._on_ready
        )

    def _pace(self) -> None:
        if not (self.link and self._ready and self._reached and self._broker.streaming) or self._leaving:
            return
        now_s, period_s = time.monotonic(), self._ready.step_s / self._settings.speed
        while (
            self._settings.playing
            and now_s >= self._asked_s + period_s
            and self.link.unanswered < STEPS_AHEAD
            and self._reached.interval[1] + self.link.unanswered * self._ready.step_s < self._ready.end_s
            and self._broker.has_room
        ):
            due_s = self._asked_s + period_s
            self._asked_s = due_s if now_s - due_s < MAX_LAG_S else now_s  # lost time is not made up for
            self.link.ask(("advance", self.allowed and self._broker.feedback), self._on_step)

    def _watch(self, silent_s: float) -> None:
        if min(silent_s, time.monotonic() - self._ticked_s) > OVERDUE_TICK_S:
            self._ticked_s = time.monotonic()
            self._broker.tick()
        if not self.attached:
            if silent_s > (self._patience.step_s if self._ready else self._patience.loading_s):
                self._on_fault(Fault("SUMO stopped answering."))
        elif silent_s > self._patience.attached_s and not self.fault.endswith("paused."):
            # SUMO ends when its client leaves, so the connection is kept.
            self._stop_stream(f"{self.source} does not answer. Check that it is SUMO, and is not paused.")

    def _on_ready(self, ready: Ready) -> None:
        self._ready = ready
        self._flow()
        if ready.opening:
            self._broker.begin_run(ready.map)
            self._on_step(ready.opening)

    def _on_handed_back(self, steps: list[Step]) -> None:
        for step in steps:
            self._on_step(step)

    def _on_step(self, step: Step) -> None:
        if self._leaving or not self.connected:
            return
        if not self._broker.streaming:
            self._broker.signal("AWAKE")
            self._flow()
        self._broker.put_step(step)
        self._reached, self._saved = step, step.saved or self._saved
        if not self.attached:
            self._counted.update(step.arrivals)
        self._steps_since_fault += 1
        if self._steps_since_fault >= STEPS_PAST_FAULT:
            self._faults = 0
        if self._ready and step.interval[1] >= self._ready.end_s:
            self._on_end()
        else:
            self._pace()

    def _on_end(self) -> None:
        if not self.attached:
            self.begin_again(next_seed=True)
        elif self.link:
            self.link.ask(None)
            self._on_fault(Fault(f"SUMO at {self.source} has reached the end of its run."))

    def _on_fault(self, fault: Fault) -> None:
        self._stop_stream(fault.reason)
        self._faults, self._steps_since_fault = self._faults + 1, 0
        self._start_at_s = time.monotonic() + self._patience.recovery_s * min(self._faults, 5)
        if self.attached:  # what answers next is another run, and the operator has not seen it
            self.allowed, self.measures = False, {}
        if not self.attached or (self.link and self.link.closed):
            self.drop()
        if not self.attached and self._faults >= MAX_FAULTS:
            self.phase, self._start_at_s = "failed", math.inf
        elif self.link is None:  # the new process warms up during the recovery period
            self.link = Link(self._lock, self._on_fault)

    def _flow(self) -> None:
        if self.fault:
            log.info("Roads: the stream flows again.")
        self.phase, self.fault = "running", ""
        self._broker.set_stream(True)

    def _stop_stream(self, reason: str) -> None:
        if reason != self.fault:
            log.warning("Roads: %s", reason)
        self.phase, self.fault = "recovering", reason
        self._broker.set_stream(False)
        self._broker.signal(f"Fault: {reason}")
