"""Turns of phrase that messages, pages and commands share."""


def counted(count: int, thing: str) -> str:
    """As in "1 row" and "1,200 rows"."""
    return f"{count:,} {thing}{'s' * (count != 1)}"
