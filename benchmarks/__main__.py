"""python -m benchmarks [NAME]"""

import importlib
import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Literal, get_args

import typer
from rich.console import Console
from rich.table import Table
from rich.text import Text

from app.cli import plain_errors
from benchmarks.report import DATA, Row

Name = Literal[
    "locating",
    "splits",
    "workbench",
    "routes",
    "crowd",
    "driving",
    "fleet",
    "traffic",
    "pipeline",
    "failures",
    "page",
    "roads_page",
    "every_page",
    "kiosk",
    "history",
    "zones",
    "alarms",
    "schedule",
    "what_if",
    "server",
    "viewers",
    "month",
    "scale",
    "kills",
    "week",
    "bad_input",
]


def main(
    name: Annotated[Name | None, typer.Argument(help="One benchmark. Without it, all.")] = None,
    tracks: Annotated[
        Path | None, typer.Option(help="For crowd: a recording laid out as zara01.txt.")
    ] = None,
    trips: Annotated[int, typer.Option(min=1, help="For crowd and driving.")] = 1000,
    seed: Annotated[int, typer.Option(min=0, help="With --tracks.")] = 0,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Measure Floortwin beside its peers. Example: python -m benchmarks routes"""
    if tracks:
        if name != "crowd":
            raise typer.BadParameter("--tracks belongs to the benchmark crowd.")
        from benchmarks.crowd import recorded

        counts = recorded(tracks, trips, seed)
        print(
            json.dumps(counts) if as_json else "\n".join(f"{key}: {value}" for key, value in counts.items())
        )
        return
    if not DATA.is_dir():
        raise typer.BadParameter("The real data sets are absent: set FLOORTWIN_DATA to their folder.")
    results = {}
    for each in [name] if name else get_args(Name):
        run = importlib.import_module(f"benchmarks.{each}").run
        rows = list(run(trips) if each in ("crowd", "driving") else run())
        results[each] = [asdict(row) for row in rows]
        if not as_json:
            Console().print(_table(each, rows))
    if as_json:
        print(json.dumps(results))


def _table(title: str, rows: list[Row]) -> Table:
    table = Table("What", "Floortwin", "Peer", "Target", "Met", title=title)
    for row in rows:
        met = {True: "yes", False: "NO", None: ""}[row.met]
        table.add_row(*map(Text, (row.what, row.ours, row.peer, row.target, met)))
    return table


if __name__ == "__main__":
    with plain_errors():
        typer.run(main)
