"""Turns of phrase that messages, pages and commands share."""

from collections.abc import Sequence


def counted(count: int, thing: str) -> str:
    """As in "1 row" and "1,200 rows"."""
    return f"{count:,} {thing}{'s' * (count != 1)}"


def listed(names: Sequence[object], most: int) -> str:
    """As in "a, b, c and 4 more"."""
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(map(str, names[:most])) + more
