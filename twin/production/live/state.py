"""What is known of a machine at this moment. None always means unknown."""

from typing import NamedTuple

from twin.production.events import State


class MachineNow(NamedTuple):
    name: str
    state: State
    reason: str
    since_s: float | None
    heard_s: float | None
    order: str | None
    product: str | None
    step: str | None
    queue: int | None
    """Lots that wait for it."""
    power_kw: float | None
    sensors: dict[str, float]
    """The latest of each."""
