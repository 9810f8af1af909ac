"""The start of a device's JSON message, fit to be shown.

Devices put keys and passwords in fields of their own, so text is shown only under the names listed here.
"""

import re

import orjson

HEAD_BYTES = 240
SHOWN_FIELDS = {"machine", "state", "reason", "order", "product", "step", "material", "time"}
SHOWN_FIELDS |= {"tag", "id", "kind", "robot", "floor", "building"}
SHOWN_FIELDS |= {"f", "d", "l", "provider_id", "provider_type", "crs", "timestamp_generated"}
SHOWN_FIELDS |= {"devEui", "deviceName", "gatewayId", "device_id", "dev_eui", "gateway_id", "received_at"}
TOKEN = re.compile(r'(?P<field>"(?:[^"\\]|\\.)*"\s*:)|"(?:[^"\\]|\\.)*"?|[^\s{}\[\],:"]+')
NO_TEXT = re.compile(r"-?\d{1,14}(\.\d*)?([eE][-+]?\d+)?|true|false|null")
SECRET_FIELD = re.compile(r"pass|secret|token|key|irk|auth|^pin$", re.IGNORECASE)


def head(content: object) -> bytes:
    """Cheap enough for every message. It may hold secrets until it has been through `excerpt`."""
    try:
        return (content if isinstance(content, bytes) else orjson.dumps(content))[: HEAD_BYTES + 1]
    except TypeError:
        return b""


def excerpt(start: bytes) -> str:
    field = ""

    def masked(token: re.Match[str]) -> str:
        nonlocal field
        if token["field"]:
            field = token[0].rstrip(":").rstrip().strip('"')
            return token[0]
        is_number = NO_TEXT.fullmatch(token[0]) and field and not SECRET_FIELD.search(field)
        is_listed, field = field in SHOWN_FIELDS, field if is_number else ""
        return token[0] if is_number or is_listed else "…"

    text = " ".join(TOKEN.sub(masked, start[:HEAD_BYTES].decode(errors="replace")).split())
    return text.removesuffix("…") + "…" if len(start) > HEAD_BYTES else text
