"""The broker: one bounded queue for each event type, the twin's instances, and the gate on feedback."""

import time
from collections import deque
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, get_args

from twin.errors import Busy
from twin.loop import Clock
from twin.traffic.events import Event
from twin.traffic.pipeline.orders import Step
from twin.traffic.pipeline.outside import Outside
from twin.traffic.pipeline.picture import Instance, Picture
from twin.traffic.pipeline.queues import CAPACITY, THRESHOLD, EventQueue
from twin.traffic.state import EventType, PipelineState, RoadMap

TYPES: tuple[EventType, ...] = get_args(EventType)
OUTSIDE_CAPACITY = CAPACITY // 2
"""The rest of a queue is kept for SUMO, whose events are never dropped: it waits instead."""
TAKEN_AT_ONCE = 2_000
RESUME_DENSITY = 2 * THRESHOLD
GRACE_TICKS = 3
SIGNALS = 8


class Broker:
    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._queues = {each: EventQueue(each) for each in TYPES}
        self._signals: deque[tuple[float, str]] = deque(maxlen=SIGNALS)
        self._low_ticks = 0
        self._run = int(clock())
        self.outside = {each: Outside(each) for each in TYPES}
        self.picture = Picture()
        self.streaming = self.feedback = False
        self.latency_ms = 0.0
        self.stamp = 0
        """Rises with each batch that becomes instances."""

    def signal(self, words: str) -> None:
        self._signals.append((self._clock(), words))

    def begin_run(self, road_map: RoadMap) -> None:
        self._run += 1
        self.picture = Picture(road_map, self._run)

    def set_stream(self, streaming: bool) -> None:
        self.streaming = streaming
        self.feedback = self.feedback and streaming

    @property
    def has_room(self) -> bool:
        return all(queue.waiting <= OUTSIDE_CAPACITY for queue in self._queues.values())

    def put_step(self, step: Step) -> None:
        self.tick()
        self._put("sensor", len(step.sensors), self.picture.take_sensors, step)
        self._put("light", len(step.lights), self.picture.take_lights, step)
        self._put("vehicle", len(step.vehicle_ids), partial(self._take_vehicles, self.picture), step)
        self.take()

    def put_outside(self, events: Sequence[Event]) -> int:
        """Takes all or none, and says how many were not repeats."""
        by_type = {each: [event for event in events if event.type == each] for each in TYPES}
        for each, batch in by_type.items():
            self.outside[each].check_room(batch)
        if any(
            batch and self._queues[each].waiting + len(batch) > OUTSIDE_CAPACITY
            for each, batch in by_type.items()
        ):
            for each, batch in by_type.items():
                self._queues[each].dropped += len(batch)
            raise Busy("The broker's queue is full. Send these events again in a moment.")
        count = 0
        for each, batch in by_type.items():
            news = self.outside[each].admit(batch, self._clock())
            count += len(news)
            for first in range(0, len(news), TAKEN_AT_ONCE):
                part = news[first : first + TAKEN_AT_ONCE]
                self._put(each, len(part), self.outside[each].take, part)
        self.take()
        return count

    def take(self) -> None:
        """A bounded piece of work, so that a flood cannot hold up the server."""
        for queue in self._queues.values():
            queue.take(TAKEN_AT_ONCE)

    def tick(self) -> None:
        """Judges the densities, and moves their window on. Steps are its clock, so a pause ages nothing."""
        lowest = min(queue.density for queue in self._queues.values())
        self._low_ticks = self._low_ticks + 1 if lowest < THRESHOLD else 0
        if self._low_ticks >= GRACE_TICKS:
            self.feedback = False
        elif lowest >= RESUME_DENSITY:
            self.feedback = self.streaming
        for queue in self._queues.values():
            queue.tick()

    def expire(self) -> None:
        for outside in self.outside.values():
            outside.expire(self._clock())

    def instances(self, event_type: EventType, after: int = 0) -> list[Instance]:
        return [*self.picture.instances(event_type, after), *self.outside[event_type].instances(after)]

    @property
    def state(self) -> PipelineState:
        queues = tuple(queue.state for queue in self._queues.values())
        return PipelineState(self.streaming, self.feedback, queues, self.latency_ms, tuple(self._signals))

    def _put(
        self, event_type: EventType, count: int, take: Callable[[Any, int], None], batch: object
    ) -> None:
        def apply() -> None:
            self.stamp += 1
            take(batch, self.stamp)

        self._queues[event_type].put(count, apply)

    def _take_vehicles(self, picture: Picture, step: Step, stamp: int) -> None:
        picture.take_vehicles(step, stamp)
        self.latency_ms = (time.perf_counter() - step.done_s) * 1000
