"""The command that checks a shop's tables, or writes an example of them."""

import json
import sys
import time
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated
from zoneinfo import ZoneInfo

from typer import Argument, Option

from app.commands.options import AsJson
from twin.errors import InputError
from twin.units import HOUR_S
from twin.wording import counted

if TYPE_CHECKING:
    from twin.production.load import Load
    from twin.production.shop import Shop

MADE_UP = "Made-up example: the demo lab's shop"


def shop(
    file: Annotated[Path | None, Argument(help="A workbook, or a folder or zip of CSV files.")] = None,
    template: Annotated[
        Path | None, Option(metavar="OUT", help="Write an example to fill in: an .xlsx file, or a folder.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Check a shop's tables, or write an example of them. It prints each machine's load.

    Example: floortwin shop --template shop.xlsx; floortwin shop shop.xlsx
    """
    if file and not template:
        _check(file, as_json)
    elif template and not file:
        _write_template(template)
        print(json.dumps({"template": str(template)}) if as_json else f"{template} holds a made-up shop.")
    else:
        raise InputError("Name either the tables to check, or --template and where to write an example.")


def _write_template(path: Path) -> None:
    from twin.demo.shop import lab_shop
    from twin.production.calendar import next_monday_s
    from twin.production.tables.write import write_shop

    write_shop(lab_shop(next_monday_s(time.time())), path, MADE_UP)


def _check(path: Path, as_json: bool) -> None:
    from twin.production.load import load_of
    from twin.production.standing import Standing, lots_to_make
    from twin.production.tables.read import read_shop

    notes: list[str] = []
    try:
        checked = read_shop(path, notes.append)
    finally:  # a column that was left out may explain a refusal
        sys.stderr.writelines(f"{note}\n" for note in notes)
    now_s = time.time()
    load, lots = load_of(checked, now_s), len(lots_to_make(checked, Standing(now_s=now_s)))
    if as_json:
        summary = {"lots": lots, "load": load.model_dump(), "notes": notes}
        print(json.dumps({"shop": checked.model_dump(mode="json"), **summary}))
    else:
        _print_contents(checked, lots)
        _print_load(load, ZoneInfo(checked.time_zone))


def _print_contents(checked: "Shop", lots: int) -> None:
    counts = {
        "machine": len(checked.machines),
        "product": len(checked.products),
        "material": len(checked.materials),
        "shift": len(checked.shifts),
        "maintenance window": len(checked.maintenance),
        "robot": checked.robots,
    }
    parts = sum(order.quantity for order in checked.orders)
    print(", ".join(counted(count, thing) for thing, count in counts.items()) + ".")
    print(f"{counted(len(checked.orders), 'order')} for {counted(parts, 'part')} in {counted(lots, 'lot')}.")


def _print_load(load: "Load", zone: ZoneInfo) -> None:
    since, until = (
        f"{datetime.fromtimestamp(s, zone):%a %Y-%m-%d %H:%M}" for s in (load.since_s, load.until_s)
    )
    print(f"\nEstimated load from {since} to {until} ({zone.key}):")
    width = max(len("Machine"), *(len(each.machine) for each in load.machines))
    print(f"{'Machine':<{width}}{'Shift (h)':>11}{'Work (h)':>10}{'Only here (h)':>15}{'Load':>7}")
    for each in load.machines:
        shift_h, work_h, own_h = (span_s / HOUR_S for span_s in (each.shift_s, each.work_s, each.own_work_s))
        hours = f"{shift_h:>11.1f}{work_h:>10.1f}{own_h:>15.1f}"
        share = "-" if each.share is None else f"{each.share:.0%}"
        print(f"{each.machine:<{width}}{hours}{share:>7}{'  overloaded' * (each.work_s > each.shift_s)}")
