"""ESPresense: fixed BLE receivers, each of which publishes one reading of one tag a message."""

import hashlib

from pydantic import Field

from app.connectors.mqtt import Delivery
from twin.errors import InputError
from twin.messages import Message, Name, ScanMessage, parse
from twin.tracking.overheard import ReceiverStatus

READINGS_TOPIC = "espresense/devices/+/+"
STATUS_TOPIC = "espresense/rooms/+/status"


class Reading(Message):
    """Not `mac`, which rotates, and never `irk`, which is the key that undoes the rotation."""

    id: Name
    rssi: float | None = Field(default=None, allow_inf_nan=False)


def scans(delivery: Delivery, arrival_s: float) -> list[ScanMessage]:
    reading, receiver = parse(Reading, delivery.payload), delivery.topic.rpartition("/")[2]
    if reading.rssi is None:
        return []
    return [
        parse(ScanMessage, {"tag": _tag(reading.id), "rssi": {receiver: reading.rssi}, "time": arrival_s})
    ]


def statuses(delivery: Delivery, arrival_s: float) -> list[ReceiverStatus]:
    word = delivery.payload.strip()
    if word not in (b"online", b"offline"):
        raise InputError("A receiver's status is online or offline.")
    return [parse(ReceiverStatus, {"name": delivery.topic.split("/")[2], "online": word == b"online"})]


def _tag(reported_id: str) -> str:
    """A phone that is enrolled without a name has its key for its id."""
    if reported_id.lower().startswith("irk:"):
        return f"irk-{hashlib.sha256(reported_id.lower().encode()).hexdigest()[:12]}"
    return reported_id
