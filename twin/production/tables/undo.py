"""Taking one change back, and keeping what has been changed since."""

from typing import Any

from twin.errors import InputError
from twin.production.shop import Shop


def undone(before: Shop, after: Shop, present: Shop) -> Shop:
    fields = {
        name: _undone(name, *(getattr(shop, name) for shop in (before, after, present)))
        for name in Shop.model_fields
    }
    try:
        return Shop(**fields)
    except InputError as error:
        raise InputError(f"It cannot be undone, as later changes build on it. {error}") from None


def _undone(name: str, before: Any, after: Any, present: Any) -> Any:
    if before == after:
        return present
    if present == after:
        return before
    if isinstance(present, tuple) and (added := {*after} - {*before}) <= {*present}:
        removed, kept = {*before} - {*after}, {*present} - added
        return tuple(part for part in dict.fromkeys(before + present) if part in removed or part in kept)
    raise InputError(f"It cannot be undone, as the same {name.replace('_', ' ')} changed again since.")
