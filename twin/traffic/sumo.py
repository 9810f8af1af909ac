"""Starts SUMO inside this process, where it opens no port. Only a child process may do that."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from twin.traffic.scenario import Scenario

Sumo = Any
"""libsumo, or a TraCI connection. Both have the same calls."""

HONEST_FLAGS = ("--time-to-teleport", "-1", "--max-depart-delay", "-1", "--collision.action", "warn")
"""Without these SUMO takes stuck vehicles off the road, and a gridlock reads as a short delay."""


@contextmanager
def embedded(scenario: Scenario, seed: int, options: Sequence[str] = ()) -> Iterator[Sumo]:
    """A run repeats exactly only as the first of its process."""
    import libsumo

    quiet = ("--no-step-log", "--no-warnings")
    libsumo.start(["sumo", "-c", str(scenario.config), "--seed", str(seed), *HONEST_FLAGS, *quiet, *options])
    try:
        yield libsumo
    finally:
        libsumo.close()


def missing_libraries() -> str | None:
    """What to install, if SUMO cannot load."""
    return None
