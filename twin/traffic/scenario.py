"""A road network with its demand, ready for SUMO."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Scenario:
    """Made by `scenarios.staging`. Running it writes nothing, so several runs may share it."""

    name: str
    config: Path
    begin_s: float
    end_s: float
    """An hour after the beginning, if its configuration names no end."""
    made_up_demand: bool = False
    """Floortwin invented its trips, so its figures say nothing about real traffic."""
