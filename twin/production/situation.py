"""What schedules, what-ifs and suggestions start from, and how it reaches a job's child."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from twin.fleet.routes import RouteMap
from twin.plan.archive import plan_from_bytes, plan_to_bytes
from twin.production.shop import Shop
from twin.production.standing import Standing
from twin.production.what_if.wear import WornStanding


class Situation(NamedTuple):
    shop: Shop
    """With the stock that is on hand now."""
    standing: Standing
    routes: RouteMap | None
    """Of the machines' floor, if they share one and it has a plan."""

    def as_files(self) -> list[bytes]:
        plans = [plan_to_bytes(self.routes.plan)] if self.routes else []
        return [*(part.model_dump_json().encode() for part in (self.shop, self.standing)), *plans]


def read_situation(paths: Sequence[Path]) -> Situation:
    shop, standing, *plan = (path.read_bytes() for path in paths)
    routes = RouteMap(plan_from_bytes(*plan)) if plan else None
    return Situation(Shop.model_validate_json(shop), WornStanding.model_validate_json(standing), routes)
