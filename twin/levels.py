"""Which building and floor something is on."""

from typing import NamedTuple

LevelName = int | str
"""A floor or building as the user names it: a number where it reads as one, else text such as "G"."""
EXACT_BELOW = 2**53
"""A longer number stays text, as JSON would lose its last digits."""


class Level(NamedTuple):
    building: LevelName | None = None
    floor: LevelName = 0
    place: str | None = None
    """Set where a survey names places and has no coordinates. Then this is all that a fix tells."""


def level_name(value: str | float) -> LevelName:
    """One spelling for each name, so that 2, 2.0 and " 2 " are the same floor."""
    text = str(value).strip()
    try:
        number = float(text)
    except ValueError:
        return text
    return int(number) if number.is_integer() and abs(number) < EXACT_BELOW else text
