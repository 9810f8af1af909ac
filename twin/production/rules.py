"""The kinds of rule that a shop keeps, and the words for one that is broken."""

import unicodedata
from collections.abc import Callable, Collection, Iterable
from difflib import get_close_matches
from typing import Any
from zoneinfo import ZoneInfo, available_timezones

from pydantic import AfterValidator, ValidationError

from twin.errors import InputError
from twin.wording import listed

_PLAIN_WORDS = {
    "missing": "is missing.",
    "string_too_short": "is missing.",
    "string_too_long": "is too long for a name.",
    "int_from_float": "must be a whole number.",
    "int_parsing_size": "is far too large.",
}


class BrokenRule(InputError):
    """Knows the part and its field, so that a table can point to the cell."""

    part: object = None
    field = ""
    cause = ""
    """It continues a sentence about the field's value."""


def broken(part: object, field: str, cause: str) -> BrokenRule:
    title = f"{type(part).__name__} {getattr(part, 'name', '')}".strip()
    return _described(f"{title}: {field} {getattr(part, field)!r}", part, field, cause)


def first_broken(title: str, error: ValidationError) -> BrokenRule:
    first = error.errors()[0]
    field = str(first["loc"][0]) if first["loc"] else "it"
    if first["type"] == "value_error":
        cause = str(first["ctx"]["error"])
    else:
        cause = _PLAIN_WORDS.get(first["type"], f"cannot be used: {first['msg'].lower()}.")
    return _described(f"{title}: {field}", None, field, cause)


def _described(subject: str, part: object, field: str, cause: str) -> BrokenRule:
    error = BrokenRule(f"{subject} {cause}")
    error.part, error.field, error.cause = part, field, cause
    return error


def rule(holds: Callable[[Any], object], cause: str) -> AfterValidator:
    def check(value: object) -> object:
        if not holds(value):
            raise ValueError(cause)
        return value

    return AfterValidator(check)


def within(low: float, high: float, words: str = "") -> AfterValidator:
    """NaN is within nothing."""
    return rule(lambda value: low <= value <= high, f"must be {words or f'from {low:,} to {high:,}'}.")


def known_zone(name: str) -> str:
    try:
        ZoneInfo(name)
    except (LookupError, ValueError, OSError):
        zones = sorted(available_timezones())
        near = [zone for zone in zones if zone.casefold().endswith(f"/{name.casefold()}")]
        example = (near or get_close_matches(name[:60], zones, n=1, cutoff=0.8) or ["Europe/Berlin"])[0]
        raise ValueError(f"is not a time zone. Name one such as {example}.") from None
    return name


def name_key(name: str) -> str:
    """Names that differ only in letter case or spaces are the same name."""
    return "".join(unicodedata.normalize("NFKC", name).casefold().split())


def require_distinct(parts: Iterable[object], field: str, cause: str) -> None:
    seen = set()
    for part in parts:
        if (key := name_key(getattr(part, field))) in seen:
            raise broken(part, field, cause)
        seen.add(key)


def require_known(parts: Iterable[object], field: str, names: Collection[str]) -> None:
    for part in parts:
        if (name := getattr(part, field)) is not None and name not in names:
            raise broken(part, field, unknown(name, f"the {field}s", names))


def unknown(name: str, among: str, names: Iterable[str]) -> str:
    spelt = {name_key(each): each for each in names}
    if near := get_close_matches(name_key(name[:200]), spelt, n=1):
        return f"is not among {among}. Did you mean {spelt[near[0]]!r}?"
    some = listed([repr(each) for each in spelt.values()], 8)
    return f"is not among {among}, which are {some}." if spelt else f"is not among {among}: there are none."
