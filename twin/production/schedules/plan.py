"""A shop's schedule."""

from typing import Literal

from twin.production.shop import Part

MOST_OPERATIONS = 20_000
Goal = Literal["makespan", "lateness", "energy"]
Status = Literal["optimal", "feasible"]


class Operation(Part):
    order: str
    lot: int
    """Within its order, from 1, as `lots_to_make` numbers them."""
    step: int
    """Into its product's steps."""
    machine: str
    parts: int
    start_s: float
    """Of its set-up, if it has one. Work that is already running starts when it next moves on."""
    end_s: float
    """Work pauses outside shifts and during maintenance, which can make this later."""
    setup_s: float = 0.0
    blocked_s: float = 0.0
    """How long the lot then stays on the machine, until its next one has a place for it."""


class Schedule(Part):
    goal: Goal
    status: Status
    """It is optimal if it meets the bound."""
    bound: float
    """No schedule does better on the goal. In the unit of the goal's own field."""
    makespan_s: float
    """From now until the last lot is finished."""
    lateness_s: float
    """Summed over the orders that are late."""
    energy_kwh: float
    operations: tuple[Operation, ...]
    """By their start."""

    @property
    def value(self) -> float:
        return {"makespan": self.makespan_s, "lateness": self.lateness_s, "energy": self.energy_kwh}[
            self.goal
        ]
