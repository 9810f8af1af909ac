"""Scans and positions in Floortwin's own JSON: one message, a list of them, or the body that HTTP takes."""

import codecs
from typing import Any

import orjson

from app.connectors.mqtt import Delivery
from twin.devices.sources import POSITIONS_TOPIC, SCANS_TOPIC
from twin.errors import InputError
from twin.messages import PositionBatch, PositionMessage, ScanBatch, ScanMessage, parse

SCANS_FILTER, POSITIONS_FILTER = f"{SCANS_TOPIC}/#", f"{POSITIONS_TOPIC}/#"


def shared(group: str) -> str:
    """The broker gives each message of scans to only one of those who subscribe to this."""
    return f"$share/{group}/{SCANS_FILTER}"


def json_of(delivery: Delivery) -> Any:
    try:
        return orjson.loads(delivery.payload.removeprefix(codecs.BOM_UTF8))
    except orjson.JSONDecodeError as error:
        raise InputError(f"It is not JSON: {error.msg}, at character {error.pos + 1}.") from None


def scans(delivery: Delivery, arrival_s: float) -> list[ScanMessage]:
    return parse(ScanBatch, _batch(delivery, "scans")).scans


def positions(delivery: Delivery, arrival_s: float) -> list[PositionMessage]:
    return parse(PositionBatch, _batch(delivery, "assets")).assets


def _batch(delivery: Delivery, key: str) -> dict[str, Any]:
    content = json_of(delivery)
    return {key: content.get(key, [content]) if isinstance(content, dict) else content}
