"""The command that tries changes on a simulated shop."""

import json
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from app.commands.options import AsJson, takes_plan_options
from app.commands.plan_routes import RoutesPlan, read_routes
from app.commands.terminal import moment_s, rewrite_line
from twin.errors import InputError
from twin.messages import parse, parse_point
from twin.plan.options import PlanOptions
from twin.production.what_if.trial import Trial

if TYPE_CHECKING:
    from twin.production.shop import Shop
    from twin.production.what_if.changes import Change

Several = list[str] | None
USUAL = Trial()


@takes_plan_options
def what_if(
    shop: Annotated[Path, Argument(help="A workbook, or a folder or zip of CSV files.")],
    options: PlanOptions,
    plan: RoutesPlan = None,
    mix: Annotated[Several, Option(metavar="PRODUCT=FACTOR", help="Multiply a product's orders.")] = None,
    add_machine: Annotated[Several, Option(metavar="MACHINE[=X,Y]", help="Add a copy of a machine.")] = None,
    down: Annotated[Several, Option(metavar="MACHINE[=FROM..TO]", help="Without times, for good.")] = None,
    move_maintenance: Annotated[Several, Option(metavar="MACHINE=TIME", help="Its next one.")] = None,
    add_robots: Annotated[int, Option(min=0, metavar="N", help="That many more.")] = 0,
    move: Annotated[Several, Option(metavar="MACHINE=X,Y", help="Move a machine, in metres.")] = None,
    suggest: Annotated[bool, Option("--suggest", help="Look for changes that help.")] = False,
    runs: Annotated[int, Option(help="Replications of each side.")] = USUAL.runs,
    days: Annotated[float, Option(help="The longest that a run lasts.")] = USUAL.days,
    start: Annotated[str | None, Option(metavar="TIME", help="In the shop's zone. By default now.")] = None,
    spread: Annotated[
        float, Option(help="Working times' standard deviation over their mean.")
    ] = USUAL.spread,
    seed: Annotated[int, Option(help="The same seed gives the same result.")] = USUAL.seed,
    as_json: AsJson = False,
) -> None:
    """Simulate a shop with and without changes. They may be repeated and combined.

    Example: floortwin what-if shop.xlsx --add-machine "FMC 2" --mix Bracket=1.5
    """
    from app.commands.what_if_report import advice_lines, what_if_lines
    from twin.production.standing import Standing
    from twin.production.tables.read import read_shop
    from twin.production.what_if import comparing, suggesting
    from twin.production.what_if.sketch import sketch

    trial = parse(Trial, {"runs": runs, "days": days, "spread": spread, "seed": seed})
    read = read_shop(shop, lambda note: print(note, file=sys.stderr))
    standing = Standing(now_s=moment_s("--start", start, read.time_zone) if start else time.time())
    given = {
        "add-machine": add_machine,  # first, so that the others can name the copy
        "mix": mix,
        "move-maintenance": move_maintenance,
        "down": down,
        "move": move,
        "add-robots": [str(add_robots)] if add_robots else None,
    }
    changes = list(_changes(given, read, standing.now_s))
    routes = read_routes(plan, options)
    sketch(read, routes, changes).checked()

    found = comparing.what_if(read, standing, routes, changes, trial, _tell)
    advice = suggesting.suggest(read, standing, routes, trial, _tell) if suggest else None
    rewrite_line()
    if as_json:
        print(json.dumps(found.model_dump() | ({"advice": advice.model_dump()} if advice else {})))
    else:
        print(*what_if_lines(found, read), *(advice_lines(advice) if advice else ()), sep="\n")


def _changes(given: dict[str, Several], shop: "Shop", now_s: float) -> Iterator["Change"]:
    for option, texts in given.items():
        for text in texts or ():
            try:
                yield _change(option, text, shop, now_s)
            except InputError as error:
                raise InputError(f"--{option} {text}: {error}") from None


def _change(option: str, text: str, shop: "Shop", now_s: float) -> "Change":
    from twin.production.what_if import changes

    name, value = text.rsplit("=", 1) if "=" in text and text not in shop.machine_named else (text, "")
    match option:
        case "add-robots":
            return parse(changes.AddRobots, {"robots": text})
        case "add-machine":
            return parse(
                changes.AddMachine, {"like": name, "position": parse_point(value) if value else None}
            )
        case "down":
            ends = zip(("start_s", "end_s"), value.partition("..")[::2], strict=True)
            period = {end: moment_s("cannot read", moment, shop.time_zone) for end, moment in ends if moment}
            return parse(changes.TakeDown, {"machine": name, **period})
        case _ if not value:
            raise InputError("The value is missing. Write it after the name and an equals sign.")
        case "mix":
            return parse(changes.Mix, {"product": name, "factor": value})
        case "move":
            return parse(changes.MoveMachine, {"machine": name, "position": parse_point(value)})
    return parse(
        changes.MoveMaintenance,
        {"machine": name, "from_s": now_s, "to_s": moment_s("cannot read", value, shop.time_zone)},
    )


def _tell(share: float, doing: str) -> None:
    rewrite_line(f"{share:4.0%} {doing}")
