"""Polls each agent on a thread of its own, so that a slow one holds up nobody."""

import logging
import threading
from uuid import NAMESPACE_URL, uuid5

from app.connectors.mtconnect.asking import NoAnswer, ask, ask_unless_out_of_range
from app.connectors.mtconnect.streams import AgentError, Streams
from app.connectors.mtconnect.timeline import Timeline
from twin.devices.agents import MAX_DEVICES, Agent
from twin.devices.sources import Link, Source
from twin.errors import InputError, Unavailable
from twin.loop import Repeater
from twin.production.rules import name_key
from twin.twin import Twin

POLL_S = 1.0
MOST_OBSERVATIONS = 1000
"""In one reply."""
HEADER_PRECISION_S = 2.0
MISSED = "Its buffer no longer held all that had happened, or it restarted. The gap counts as unknown."

log = logging.getLogger(__name__)

Claims = dict[str, tuple[str, str]]
"""For each machine, the agent and the device that speak for it. Two devices' counters must never mix."""


class Poller:
    def __init__(self, twin: Twin, name: str, agent: Agent, claims: Claims) -> None:
        self.agent, self.source = agent, Source("mtconnect", name)
        self._twin, self._claims = twin, claims
        self._timelines: dict[str, Timeline] = {}
        link = twin.sources.report(self.source).link
        self._devices = link.devices if link else ()
        self._last: Streams | None = None
        self._clashes: dict[str, str] = {}
        """For each machine that another device speaks for, the words that say so."""
        self._lock, self._stopping = threading.Lock(), threading.Event()

    def start(self) -> None:
        self._show("connecting")
        threading.Thread(target=self._run, name="MTConnect poller", daemon=True).start()

    def stop(self) -> None:
        """Does not wait for a reply that is on its way, and that reply changes nothing."""
        with self._lock:
            self._stopping.set()
            for machine, (agent, _) in self._claims.copy().items():
                if agent == self.source.name:
                    del self._claims[machine]
            self._lose()

    def poll(self) -> bool:
        """Returns whether more is waiting."""
        try:
            streams, follows = self._fetch()
        except (NoAnswer, AgentError) as error:
            if isinstance(error, AgentError):
                self._last = None
            with self._lock:
                if not self._stopping.is_set():
                    self._lose()
                    self._show(*(error.args if isinstance(error, NoAnswer) else ("refused", str(error))))
            return False
        with self._lock:
            return not self._stopping.is_set() and self._take(streams, follows)

    def _run(self) -> None:
        failing = False
        while not self._stopping.is_set():
            try:
                has_more, failing = self.poll(), False
            except Exception:
                if not failing:
                    log.exception("Polling %s failed, and goes on.", self.agent.url)
                has_more, failing, self._last = False, True, None
            self._stopping.wait(0.01 if has_more else POLL_S)

    def _fetch(self) -> tuple[Streams, bool]:
        """With whether the reply follows on the last one, and nothing lies between."""
        url, last = self.agent.url, self._last
        if not last or any(machine not in self._claims for machine in self._clashes):
            return ask(url, "current"), False
        count = max(1, min(MOST_OBSERVATIONS, last.buffer_size - 1))
        sample = ask_unless_out_of_range(url, f"sample?from={last.next_sequence}&count={count}")
        if sample and sample.instance == last.instance:
            if len(self._devices) >= MAX_DEVICES or sample.devices.keys() <= set(self._devices):
                return sample, True
            return ask(url, "current"), False  # a new device
        current = ask(url, "current")
        # Some agents call it out of range when there is nothing new.
        follows = (current.instance, current.next_sequence) == (last.instance, last.next_sequence)
        if not follows:
            self._twin.sources.refuse(self.source, MISSED)
        return current, follows

    def _take(self, streams: Streams, follows: bool) -> bool:
        now_s, first = self._twin.clock(), self._last.next_sequence if self._last and follows else 0
        has_more = follows and first < streams.next_sequence <= streams.last_sequence
        ahead_s = (streams.created_s or now_s) - now_s
        if not follows:
            self._lose()
            self._begin(streams, now_s)
        for device, timeline in self._timelines.items() if follows else ():
            news = [each for each in streams.devices.get(device, ()) if each.sequence >= first]
            timeline.follow(news, ahead_s if abs(ahead_s) > HEADER_PRECISION_S else 0, now_s, not has_more)
        self._store()
        self._last = streams._replace(next_sequence=max(first, streams.next_sequence), devices={})
        self._show("connected", " ".join(self._clashes.values()) if self._devices else "It has no machine.")
        return has_more

    def _begin(self, streams: Streams, now_s: float) -> None:
        before, self._timelines = self._timelines, {}
        self._devices, self._clashes = tuple(sorted(streams.devices)), {}
        for device in self._devices:
            if machine := self.agent.machine_of(device):
                speaker = self.source.name, device
                if (holder := self._claims.setdefault(key := name_key(machine), speaker)) == speaker:
                    counter_id = uuid5(NAMESPACE_URL, f"{self.agent.url} {device}").hex
                    self._timelines[device] = before.get(device) or Timeline(machine, counter_id)
                    self._timelines[device].begin(streams.devices[device], now_s)
                else:
                    self._clashes[key] = f"{device} is left out: {holder[0]} speaks for {machine}."

    def _lose(self) -> None:
        for timeline in self._timelines.values():
            timeline.cut()
        self._store(is_news=False)

    def _store(self, is_news: bool = True) -> None:
        events = [event for timeline in self._timelines.values() for event in timeline.events]
        for timeline in self._timelines.values():
            timeline.events = []
        if not events:
            return
        try:
            self._twin.production.machines.receive(events)
        except Unavailable:
            raise  # the next poll starts again from the agent's current state
        except InputError as error:
            self._twin.sources.refuse(self.source, str(error))
        else:
            if is_news:
                told = events[-1].model_dump(exclude_defaults=True, exclude={"time", "silence_s"})
                self._twin.sources.accept(self.source, told)

    def _show(self, state: str, advice: str = "") -> None:
        self._twin.sources.tell(self.source, Link(state, advice, self._devices))


class Pollers(Repeater):
    """Follows the operator's list of agents. Start it after the twin, and stop it before."""

    def __init__(self, twin: Twin) -> None:
        super().__init__("upkeep of MTConnect agents", self._step, 0.2)
        self._twin = twin
        self._pollers: dict[str, Poller] = {}
        self._claims: Claims = {}

    def stop(self) -> None:
        super().stop()
        while self._pollers:
            self._pollers.popitem()[1].stop()

    def _step(self) -> None:
        agents = self._twin.sources.agents.named
        for name in [name for name, poller in self._pollers.items() if poller.agent != agents.get(name)]:
            poller = self._pollers.pop(name)
            poller.stop()
            if name not in agents:
                self._twin.sources.forget(poller.source)
        for name in agents.keys() - self._pollers.keys():
            self._pollers[name] = Poller(self._twin, name, agents[name], self._claims)
            self._pollers[name].start()
