"""What each MQTT topic means. A new kind of device is one function, and one row of `TRANSLATIONS`."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from app.connectors import espresense, lorawan, plain
from app.connectors.mqtt import Delivery
from app.connectors.plain import json_of
from twin.devices.sources import MACHINES_TOPIC, Source
from twin.errors import InputError
from twin.messages import Message, ScanMessage, parse
from twin.production.events import MachineEvent, MachineEvents, SentEvent
from twin.twin import Twin


class Translation(NamedTuple):
    source: Source
    topic_filter: str
    translate: Callable[[Delivery, float], Sequence[Message]]
    """Is given the time of arrival too. It refuses by raising `InputError`."""
    door: Callable[[Twin], Callable[[Any], object]]
    """The twin's function that takes a list of those messages: all of them, or none."""
    lasting: bool = False
    """The broker keeps its messages during an outage."""


def machine_events(delivery: Delivery, arrival_s: float) -> list[MachineEvent]:
    content = json_of(delivery)
    events = content.get("events", [content]) if isinstance(content, dict) else content
    if not isinstance(events, list) or not all(isinstance(each, dict) for each in events):
        raise InputError('It must be an event such as {"state": "running"}, or a list of events.')
    if any(each and each.keys().isdisjoint(SentEvent.model_fields) for each in events):
        raise InputError("It has none of an event's fields, such as state, made or sensors.")
    if machine := delivery.topic.removeprefix(MACHINES_TOPIC).strip("/"):
        events = [{"machine": machine} | each for each in events]
    batch = parse(MachineEvents, {"events": events})
    if delivery.retained and any(each.time is None or each.time > arrival_s for each in batch.events):
        raise InputError("The broker had retained it and it has no past time, so it may be of any age.")
    return batch.stamped(arrival_s)


def chirpstack(delivery: Delivery, arrival_s: float) -> list[ScanMessage]:
    return lorawan.chirpstack_scans(parse(lorawan.ChirpStackUplink, json_of(delivery)))


def things_stack(delivery: Delivery, arrival_s: float) -> list[ScanMessage]:
    return lorawan.things_stack_scans(parse(lorawan.ThingsMessage, json_of(delivery)))


def _row(name: str, *rest: Any) -> Translation:
    return Translation(Source("mqtt", name), *rest)


TRANSLATIONS = (
    Translation(
        Source("mqtt", "machine-events"),
        f"{MACHINES_TOPIC}/#",
        machine_events,
        lambda twin: twin.production.machines.receive,
        lasting=True,
    ),
    _row("espresense", espresense.READINGS_TOPIC, espresense.scans, lambda twin: twin.overhear),
    _row("espresense-status", espresense.STATUS_TOPIC, espresense.statuses, lambda twin: twin.overheard.tell),
    _row("chirpstack", lorawan.CHIRPSTACK_TOPIC, chirpstack, lambda twin: twin.receive_scans),
    _row("things-stack", lorawan.THINGS_STACK_TOPIC, things_stack, lambda twin: twin.receive_scans),
    _row("scans", plain.SCANS_FILTER, plain.scans, lambda twin: twin.receive_scans),
    _row("positions", plain.POSITIONS_FILTER, plain.positions, lambda twin: twin.receive_positions),
)
