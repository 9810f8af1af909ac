"""The command that schedules a job-shop file or a shop's tables."""

import json
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal, TypeVar
from zoneinfo import ZoneInfo

from typer import Argument, Option

from app.commands.options import AsJson, takes_plan_options
from app.commands.plan_routes import RoutesPlan, read_routes
from app.commands.terminal import moment_s, rewrite_line
from twin.errors import InputError
from twin.export import write_csv
from twin.messages import parse
from twin.plan.options import PlanOptions
from twin.units import HOUR_S

if TYPE_CHECKING:
    from twin.production.schedules.plan import Schedule
    from twin.production.shop import Shop
    from twin.production.standing import Standing

Found = TypeVar("Found")

START_AND_EXIT_S = 0.5
"""What the process spends before and after the search."""
TABLE_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".zip", ".csv")


@takes_plan_options
def schedule(
    file: Annotated[Path, Argument(help="A flexible job-shop text file, or a shop's tables.")],
    options: PlanOptions,
    seconds: Annotated[float, Option(min=0, max=86400, help="For the whole command.")] = 10,
    goal: Annotated[Literal["makespan", "lateness", "energy"], Option(help="What to lessen.")] = "makespan",
    plan: RoutesPlan = None,
    start: Annotated[str | None, Option(metavar="TIME", help="In the shop's zone. By default now.")] = None,
    down: Annotated[list[str] | None, Option(metavar="MACHINE=UNTIL", help="May be repeated.")] = None,
    standing: Annotated[Path | None, Option(metavar="FILE", help="The work in progress, as JSON.")] = None,
    seed: Annotated[int, Option(min=0, help="Another seed searches differently.")] = 0,
    as_json: AsJson = False,
) -> None:
    """Find a good schedule, and print it as CSV. Ctrl+C ends the search and prints the best so far.

    Example: floortwin schedule shop.xlsx --goal lateness --down "FMC 1=2027-01-04 14:00"
    """
    deadline = time.monotonic() + seconds - START_AND_EXIT_S
    if not file.is_dir() and file.suffix.lower() not in TABLE_SUFFIXES:
        if goal != "makespan" or plan or start or down or standing:
            raise InputError(
                f"{file} is read as a job-shop file, which has only a makespan. "
                "--goal, --plan, --start, --down and --standing need a shop's tables."
            )
        _schedule_job_file(file, deadline, seed, as_json)
        return
    from twin.production.carrying import carrying_s
    from twin.production.schedules.search import improve
    from twin.production.tables.read import read_shop

    shop = read_shop(file, _tell)
    now = _standing(shop, standing, start, down or [])
    routes = read_routes(plan, options)
    found = improve(shop, now, carrying_s(shop, routes), goal, deadline - time.monotonic(), seed=seed)
    _print_shop_schedule(shop, *_first_and_best(found, _figures), as_json)


def _schedule_job_file(path: Path, deadline: float, seed: int, as_json: bool) -> None:
    from twin.production.schedules.job_files import read_job_file

    file = read_job_file(path)
    from twin.production.schedules.job_check import JobOperation
    from twin.production.schedules.job_search import shorten

    found = shorten(file, deadline - time.monotonic(), seed=seed)
    _, best = _first_and_best(found, lambda each: f"Makespan {each.makespan}, bound {each.bound}")
    if as_json:
        print(json.dumps(best._asdict() | {"operations": [each._asdict() for each in best.operations]}))
    else:
        _tell(f"Makespan {best.makespan} is {_verdict(best.makespan, best.bound)}.")
        write_csv(sys.stdout, JobOperation._fields, best.operations)


def _first_and_best(found: Iterator[Found], describe: Callable[[Found], str]) -> tuple[Found, Found]:
    first = best = next(found)
    with suppress(KeyboardInterrupt):
        for best in found:
            rewrite_line(describe(best))
    rewrite_line()
    return first, best


def _standing(shop: "Shop", path: Path | None, start: str | None, down: list[str]) -> "Standing":
    from twin.production.standing import Standing

    try:
        given = parse(Standing, path.read_bytes()) if path else Standing(now_s=time.time() // 1)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    now_s = moment_s("--start", start, shop.time_zone) if start else given.now_s
    down_until_s = dict(given.down_until_s)
    for text in down:
        machine, _, until = text.rpartition("=")
        if machine not in shop.machine_named:
            names = ", ".join(list(shop.machine_named)[:20])
            raise InputError(f"--down {text}: write it as MACHINE=2027-01-31 14:05, with one of {names}.")
        down_until_s[machine] = moment_s("--down", until, shop.time_zone)
        if down_until_s[machine] <= now_s:
            raise InputError(f"--down {text}: that is not after the start, {_shown(now_s, shop)}.")
    return Standing(  # the file counts steps from 1, as the output does
        now_s=now_s,
        lots=tuple(lot.model_copy(update={"step": lot.step - 1}) for lot in given.lots),
        done=given.done,
        down_until_s=down_until_s,
        set_up_for={name: (product, step - 1) for name, (product, step) in given.set_up_for.items()},
    )


def _print_shop_schedule(shop: "Shop", first_come: "Schedule", best: "Schedule", as_json: bool) -> None:
    from twin.production.schedules.sheet import schedule_table

    if as_json:
        operations = [each.model_dump() | {"step": each.step + 1} for each in best.operations]
        baseline = first_come.model_dump(include={"makespan_s", "lateness_s", "energy_kwh"})
        figures = best.model_dump(exclude={"operations"})
        print(json.dumps(figures | {"first_come": baseline, "operations": operations}))
        return
    _tell(f"First come, first served: {_figures(first_come)}.")
    _tell(f"This schedule: {_figures(best)}. Its {best.goal} is {_verdict(best.value, best.bound)}.")
    write_csv(sys.stdout, *schedule_table(shop, best.operations))


def _figures(schedule: "Schedule") -> str:
    hours = f"makespan {schedule.makespan_s / HOUR_S:,.1f} h, lateness {schedule.lateness_s / HOUR_S:,.1f} h"
    return f"{hours}, energy {schedule.energy_kwh:,.1f} kWh"


def _verdict(value: float, bound: float) -> str:
    if value <= bound:
        return "the least possible"
    return f"the best found, and no schedule betters it by more than {1 - bound / value:.1%}"


def _shown(moment_s: float, shop: "Shop") -> str:
    return f"{datetime.fromtimestamp(round(moment_s), ZoneInfo(shop.time_zone)):%Y-%m-%d %H:%M:%S}"


def _tell(message: str) -> None:
    print(message, file=sys.stderr)
