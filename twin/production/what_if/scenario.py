"""What a person asks to have simulated."""

from typing import Annotated

from pydantic import Field, StringConstraints

from twin.production.shop import Part
from twin.production.what_if.changes import Change
from twin.production.what_if.known_trips import KnownTrips
from twin.production.what_if.trial import Trial

MOST_CHANGES, LONGEST_NAME = 30, 128


class Scenario(Part):
    name: Annotated[str, StringConstraints(strip_whitespace=True, max_length=LONGEST_NAME)] = ""
    """Without one, it is named after its first change."""
    changes: tuple[Change, ...] = Field(default=(), max_length=MOST_CHANGES)
    trial: Trial = Trial()


class Batch(Part):
    """The scenarios of one job, by their ids."""

    scenarios: dict[int, Scenario]
    trial: Trial
    """It stands in for each one's own."""
    trips: KnownTrips | None = None
