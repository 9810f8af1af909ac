"""The plan on which a command's robots drive."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from twin.plan.options import PlanOptions

if TYPE_CHECKING:
    from twin.fleet.routes import RouteMap

RoutesPlan = Annotated[Path | None, Option(metavar="FILE", help="Robots drive real routes on it.")]


def read_routes(plan: Path | None, options: PlanOptions) -> "RouteMap | None":
    if plan is None:
        return None
    from twin.fleet.routes import RouteMap
    from twin.plan.read import read_plan

    return RouteMap(read_plan(plan, options))
