"""The command that turns a machine log into KPIs."""

import json
import sys
from pathlib import Path
from typing import Annotated, Literal
from zoneinfo import available_timezones

from typer import Argument, Option

from app.commands.options import AsJson, takes_log_options
from app.commands.terminal import moment_s
from twin.errors import InputError
from twin.production.kpis.logs.options import LogOptions


@takes_log_options
def kpis(
    log: Annotated[Path, Argument(help="Machine states, stops or counts: CSV, gzipped CSV or xlsx.")],
    options: LogOptions,
    shop: Annotated[Path | None, Option(metavar="FILE", help="Shifts, ideal cycles and orders.")] = None,
    column: Annotated[
        list[str] | None, Option(metavar="ROLE=NAME", help="Such as machine=Anlage; may be repeated.")
    ] = None,
    state: Annotated[
        list[str] | None, Option(metavar="VALUE=STATE", help="Such as 2=running; may be repeated.")
    ] = None,
    since: Annotated[str | None, Option(metavar="TIME", help="Such as '2026-01-31 06:00'.")] = None,
    until: Annotated[str | None, Option(metavar="TIME", help="A bare date means its first moment.")] = None,
    time_zone: Annotated[
        str | None, Option(help="Such as Europe/Rome. By default the shop's, or UTC.")
    ] = None,
    by: Annotated[Literal["machine", "shift"], Option(help="Without shifts, each day is one.")] = "machine",
    as_json: AsJson = False,
) -> None:
    """Print OEE and other KPIs from a machine log. It names the largest losses and the bottleneck.

    Example: floortwin kpis log.csv --shop shop.xlsx --state 2=running --state 3=down --by shift
    """
    from twin.production.kpis.logs.read import read_log
    from twin.production.kpis.report import MOST_STRETCHES, kpi_report
    from twin.production.kpis.text import STRIP_WIDTH, report_text
    from twin.production.shop import Shop
    from twin.production.tables.read import read_shop

    site = read_shop(shop, lambda note: print(note, file=sys.stderr)) if shop else Shop()
    if time_zone:
        if time_zone not in available_timezones():
            raise InputError(f"--time-zone {time_zone}: there is no such zone. Write it as Europe/Rome.")
        site = site.model_copy(update={"time_zone": time_zone})
    since_s, until_s = (
        moment_s("--since", since, site.time_zone) if since else None,
        moment_s("--until", until, site.time_zone) if until else None,
    )
    columns = (each.partition("=") for each in _pairs("--column", column, "machine=Anlage"))
    states = (each.rpartition("=") for each in _pairs("--state", state, "2=running"))
    mapping = {
        "columns": {role.strip().lower(): name for role, _, name in columns},
        "states": {value: name for value, _, name in states},
    }
    events, notes = read_log(log, options.model_copy(update=mapping), site, since_s, until_s)
    print(*notes, sep="\n", file=sys.stderr)
    report = kpi_report(events, site, since_s, until_s, MOST_STRETCHES if as_json else STRIP_WIDTH)
    if as_json:
        print(json.dumps(report.model_dump(exclude=None if by == "shift" else {"shifts"}) | {"notes": notes}))
    else:
        print(report_text(report, by_shift=by == "shift"))


def _pairs(option: str, texts: list[str] | None, example: str) -> list[str]:
    for text in texts or ():
        if "=" not in text:
            raise InputError(f"{option} {text}: write it as in {option} {example}.")
    return texts or []
