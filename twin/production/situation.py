"""What schedules, what-ifs and suggestions start from, and how it reaches a job's child."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from twin.production.shop import Shop
from twin.production.standing import Standing
from twin.production.what_if.wear import WornStanding

if TYPE_CHECKING:  # a job that is given no plan starts a second sooner without it
    from twin.fleet.routes import RouteMap


class Situation(NamedTuple):
    shop: Shop
    """With the stock that is on hand now."""
    standing: Standing
    routes: "RouteMap | None"
    """Of the machines' floor, if they share one and it has a plan."""

    def as_files(self) -> list[bytes]:
        from twin.plan.archive import plan_to_bytes

        plans = [plan_to_bytes(self.routes.plan)] if self.routes else []
        return [*(part.model_dump_json().encode() for part in (self.shop, self.standing)), *plans]


def read_situation(paths: Sequence[Path]) -> Situation:
    shop, standing, *plan = (path.read_bytes() for path in paths)
    routes = _routes_on(*plan) if plan else None
    return Situation(Shop.model_validate_json(shop), WornStanding.model_validate_json(standing), routes)


def _routes_on(plan: bytes) -> "RouteMap":
    from twin.fleet.routes import RouteMap
    from twin.plan.archive import plan_from_bytes

    return RouteMap(plan_from_bytes(plan))
