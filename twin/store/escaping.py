"""Values that a database would refuse, written so that they come back as they were.

PostgreSQL takes no NUL and no lone surrogate in a text, and JSON has no NaN or infinity. One such value in
one record would fail every query that looks into the records of its table.

JSON that needs no escape is ASCII, as is all that was stored before format 0006. So only a record that holds
the mark as a bare character has escapes, and no older text is taken for one.
"""

import json
import math
import re
from collections.abc import Callable
from typing import Any

from twin.errors import Unavailable

MARK = "\ufdd0"
"""Unicode keeps this code for a program's own use."""
_REFUSED = re.compile(f"[\0\ud800-\udfff{MARK}]")
_ESCAPED = re.compile(f"{MARK}([0-9a-f]{{4}})")
_NUMBERS = {f"{MARK}{number}": number for number in (math.nan, math.inf, -math.inf)}
_SIGNS_IN_JSON = ("NaN", "Infinity", r"\u0000", r"\ud", r"\ufdd0")


def escaped(text: str) -> str:
    return _REFUSED.sub(lambda found: f"{MARK}{ord(found[0]):04x}", text)


def restored(text: str) -> str:
    return _ESCAPED.sub(lambda found: chr(int(found[1], 16)), text) if MARK in text else text


def to_json(value: object) -> str:
    text = json.dumps(value)
    if any(sign in text for sign in _SIGNS_IN_JSON):
        return json.dumps(_throughout(value, _escaped_leaf), ensure_ascii=False)
    return text


def from_json(stored: str | bytes) -> Any:
    text = stored.decode() if isinstance(stored, bytes) else stored
    try:
        value = json.loads(text)
    except ValueError:
        raise Unavailable("A record of the site is damaged. Import a backup into a new site.") from None
    return _throughout(value, _restored_leaf) if MARK in text else value


def _escaped_leaf(leaf: object) -> object:
    if isinstance(leaf, float) and not math.isfinite(leaf):
        return f"{MARK}{leaf}"
    return escaped(leaf) if isinstance(leaf, str) else leaf


def _restored_leaf(leaf: object) -> object:
    return _NUMBERS.get(leaf, restored(leaf)) if isinstance(leaf, str) else leaf


def _throughout(value: object, change: Callable[[object], object]) -> object:
    if isinstance(value, dict):
        return {change(key): _throughout(each, change) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_throughout(each, change) for each in value]
    return change(value)
