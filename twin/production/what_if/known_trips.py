"""Driving times that the server measures for a small shop's job, which then need not load the router.

The server has its routes ready and takes milliseconds. The job's child would take over a second.
"""

from twin.messages import Point
from twin.production.shop import Part, Shop

MOST_MACHINES = 16
"""The trips grow with the square of their number, so a larger shop's are left to the child."""


class KnownTrips(Part):
    tables: tuple[tuple[tuple[Point | None, ...], list[list[float]]], ...]
    """For each shop: its machines' positions, and the seconds between them."""

    def between(self, shop: Shop) -> list[list[float]]:
        return dict(self.tables)[positions(shop)]


def positions(shop: Shop) -> tuple[Point | None, ...]:
    return tuple(machine.position for machine in shop.machines)
