"""The live roads: all that can be asked of the pipeline, from any thread."""

import itertools
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from twin.access.acting import changing, did
from twin.errors import InputError, NotFound
from twin.loop import Clock, Repeater
from twin.messages import MAX_BATCH
from twin.traffic.events import TrafficEvents
from twin.traffic.pipeline.broker import TYPES, Broker
from twin.traffic.pipeline.documents import as_xml
from twin.traffic.pipeline.orders import Address, Imposed, Refusal, Wish
from twin.traffic.pipeline.picture import NO_MAP, Instance
from twin.traffic.pipeline.snapshots import Snapshots
from twin.traffic.pipeline.stream import Patience, Settings, Stream
from twin.traffic.results import CONTROLLERS, Controller
from twin.traffic.scenario import Scenario
from twin.traffic.state import EventType, Measure, Traffic

ROUND_S = 0.02
SNAPSHOT_EVERY_S = 0.1
ANSWER_S, LAST_ANSWER_S = 10.0, 1.0
SPEEDS = (0.25, 100.0)
MIN_LIMIT_KMH = 5.0
MAX_LORRIES = 500
MAX_MEASURES = 50
MAX_HOST_LENGTH = 253


class LiveTraffic:
    def __init__(self, clock: Clock, patience: Patience | None = None) -> None:
        self._patience = patience or Patience()
        self._lock = threading.Condition()
        self._switching = threading.RLock()
        self._broker, self._settings = Broker(clock), Settings()
        self._snapshots = Snapshots(self._broker, self._settings)
        self._stream: Stream | None = None
        self._measure_ids = itertools.count(1)
        self._snapshot_due_s = self._tick_due_s = 0.0
        self.traffic: Traffic = self._snapshots.take(None)
        self.revision = 0
        """Rises when anything but the traffic itself changes."""
        self.thread = Repeater("road pipeline", self._round, ROUND_S)

    def close(self) -> None:
        self.thread.stop()
        self.stop(LAST_ANSWER_S)

    def run(self, scenario: Scenario, controller: Controller, policy: bytes | None = None) -> None:
        self._open(scenario, controller, policy)

    def attach(self, host: str, port: int, controller: Controller, policy: bytes | None = None) -> None:
        host = host.strip()
        if not (0 < len(host) <= MAX_HOST_LENGTH and host.isprintable()) or set(host) & set(" /:"):
            raise InputError("Give the host as a name or an IPv4 address, such as localhost.")
        if not 0 < port < 2**16:
            raise InputError("The port must be from 1 to 65535.")
        self._open(Address(host, port), controller, policy)

    def stop(self, patience_s: float = ANSWER_S) -> None:
        """An attached SUMO is first handed back as it was found."""
        with self._switching:
            with self._changing():
                stream, self._stream = self._stream, None
                if stream is None:
                    return
                if (link := stream.link) and stream.attached and stream.phase == "running":
                    stream.leave()
                    self._lock.wait_for(lambda: not link.unanswered, patience_s)
                stream.drop()
                self._broker.begin_run(NO_MAP)
            if link:
                link.thread.join()

    def restart(self) -> None:
        with self._changing():
            if self._running().attached:
                raise InputError("The twin cannot restart a SUMO that you run. Start it again yourself.")
            self._running().begin_again(next_seed=False)
        did("restarted the traffic")

    def use(self, controller: Controller, policy: bytes | None = None) -> None:
        _check_controller(controller)
        with self._changing():
            self._settings.controller, self._settings.policy = controller, policy
            self._tell("use", controller, policy)

    def allow(self, allowed: bool) -> None:
        with self._changing():
            stream = self._running()
            if allowed == stream.allowed:
                return
            if not stream.attached:
                raise InputError("The twin always acts on its own simulation. Choose the own plan instead.")
            if not allowed:
                stream.withdraw()
            elif stream.phase == "running":
                stream.allowed = True
            else:
                raise InputError("SUMO is not attached yet. Allow the twin to act once it is.")
        did(f"{'allowed' if allowed else 'forbade'} the twin to act on the attached SUMO")

    def play(self, playing: bool) -> None:
        with self._changing():
            self._settings.playing = playing
        did("let the traffic run" if playing else "paused the traffic")

    def set_speed(self, speed: float) -> None:
        if not SPEEDS[0] <= speed <= SPEEDS[1]:
            raise InputError(f"The speed must be from {SPEEDS[0]:g} to {SPEEDS[1]:g} times real time.")
        with self._changing():
            self._settings.speed = speed
        did(f"set the traffic to {speed:g} times real time")

    def limit_speed(self, road: str, limit_kmh: float) -> Measure:
        """In place of any earlier limit on the road."""
        if not limit_kmh >= MIN_LIMIT_KMH:
            raise InputError(f"A speed limit must be {MIN_LIMIT_KMH:g} km/h or more.")
        return self._impose(Wish(next(self._measure_ids), "limit", road, limit_kmh))

    def close_lane(self, lane: str) -> Measure:
        return self._impose(Wish(next(self._measure_ids), "closure", lane))

    def add_lorries(self, count: int, road: str | None = None) -> Measure:
        if not 1 <= count <= MAX_LORRIES:
            raise InputError(f"A surge has from 1 to {MAX_LORRIES} lorries.")
        return self._impose(Wish(next(self._measure_ids), "surge", road, count))

    def lift(self, measure_id: int) -> None:
        with self._changing():
            if self._stream is None or (lifted := self._stream.measures.pop(measure_id, None)) is None:
                raise NotFound(f"No measure {measure_id} is in force.")
            self._tell("lift", measure_id)
        did(f"lifted a road measure: {lifted.measure.words}")

    def receive(self, events: TrafficEvents) -> int:
        """Takes an outside publisher's events, and says how many were not repeats."""
        with changing(), self._lock:
            count = self._broker.put_outside(events.root)
            if not self.thread.running:
                self._publish()
            return count

    def events_since(self, cursor: int | None) -> tuple[int, list[Instance]]:
        """The next cursor, and the latest event of each thing that has had one since. None gives all."""
        with self._lock:
            events = [event for each in TYPES[::-1] for event in self._broker.instances(each, cursor or 0)]
            return self._broker.stamp, events[:MAX_BATCH]

    def instances_json(self, type: EventType | None = None) -> dict[str, Any]:
        time_s, instances = self._instances(type)
        return {"time_s": time_s} | {f"{each}s": group for each, group in instances.items()}

    def instances_xml(self, type: EventType | None = None) -> bytes:
        return as_xml(*self._instances(type))

    def _instances(self, wanted: EventType | None) -> tuple[float, dict[EventType, list[Instance]]]:
        if wanted not in (None, *TYPES):
            raise InputError(f"The type must be one of {', '.join(TYPES)}.")
        with self._lock:
            groups = {each: self._broker.instances(each) for each in TYPES if wanted in (None, each)}
            return self._broker.picture.time_s, groups

    def _open(self, source: Scenario | Address, controller: Controller, policy: bytes | None) -> None:
        _check_controller(controller)
        with self._switching:
            self.stop()
            with self._changing():
                self._settings.controller, self._settings.policy = controller, policy
                self._settings.playing = True
                self._stream = Stream(source, self._settings, self._broker, self._lock, self._patience)

    def _running(self) -> Stream:
        if self._stream is None:
            raise InputError("No roads are running. Open a scenario, or attach to a SUMO.")
        return self._stream

    def _tell(self, *order: object) -> None:
        """A SUMO that starts later learns the same from its `Start`."""
        if self._stream and self._stream.link and self._stream.connected:
            self._stream.link.ask(order)

    def _impose(self, wish: Wish) -> Measure:
        with self._changing():
            stream = self._running()
            if stream.phase != "running" or (link := stream.link) is None:
                raise InputError("SUMO is not running at the moment. Try again once it is.")
            if not stream.allowed:
                raise InputError("Allow the twin to act on this SUMO first.")
            if len(stream.measures) + link.unanswered >= MAX_MEASURES:
                raise InputError(f"About {MAX_MEASURES} measures can be in force at once. Lift one first.")
            answers: list[Imposed | Refusal] = []

            def hear(answer: Imposed | Refusal) -> None:
                answers.append(answer)
                if isinstance(answer, Imposed) and stream.allowed:
                    self._note(stream, answer)

            link.ask(("impose", wish), hear)
            self._lock.wait_for(lambda: answers or stream.phase != "running" or link.closed, ANSWER_S)
            if not answers:
                raise InputError("SUMO did not answer. Look at the measures in force, and try again.")
            if isinstance(answers[0], Refusal):
                raise InputError(answers[0].reason)
            did(f"imposed a road measure: {answers[0].measure.words}")
            return answers[0].measure

    def _note(self, stream: Stream, imposed: Imposed) -> None:
        new = imposed.measure
        for old in [each.measure for each in stream.measures.values()]:
            if old.kind == new.kind == "limit" and old.lanes == new.lanes:
                del stream.measures[old.id]
                self._tell("lift", old.id)
        stream.measures[new.id] = imposed

    @contextmanager
    def _changing(self) -> Iterator[None]:
        """Whoever made a change sees it in the snapshot at once."""
        with changing(), self._lock:
            yield
            self._publish()

    def _round(self) -> None:
        with self._lock:
            self._broker.take()
            if self._stream:
                self._stream.tend()
            now_s = time.monotonic()
            if now_s >= self._tick_due_s:
                self._tick_due_s = now_s + 1.0
                self._broker.expire()
                if not self._broker.streaming:
                    self._broker.tick()
            # A new step need not wait for the beat, or at ten steps a second some would never be seen.
            stepped = self._broker.picture.time_s != self.traffic.time_s
            if now_s >= self._snapshot_due_s - (SNAPSHOT_EVERY_S / 2 if stepped else 0):
                self._snapshot_due_s = now_s + SNAPSHOT_EVERY_S
                self._publish()

    def _publish(self) -> None:
        before, self.traffic = self.traffic, self._snapshots.take(self._stream)
        self.revision += _settled(before) != _settled(self.traffic)


def _settled(traffic: Traffic) -> tuple[object, ...]:
    chosen = traffic.controller, traffic.allowed, traffic.speed, traffic.measures
    return traffic.status, traffic.message, traffic.map_revision, chosen


def _check_controller(controller: str) -> None:
    if controller not in CONTROLLERS:
        raise InputError(f"The controller must be one of {', '.join(CONTROLLERS)}.")
