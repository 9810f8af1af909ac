"""python -m benchmarks [NAME]"""

import importlib
from typing import Annotated, Literal, get_args

import typer
from rich.console import Console
from rich.table import Table
from rich.text import Text

from benchmarks.report import DATA

Name = Literal["locating", "splits", "workbench", "routes", "page", "server"]


def main(name: Annotated[Name | None, typer.Argument(help="One benchmark. Without it, all.")] = None) -> None:
    """Measure Floortwin beside its peers. Example: python -m benchmarks routes"""
    if not DATA.is_dir():
        raise typer.BadParameter("The real data sets are absent: set FLOORTWIN_DATA to their folder.")
    for each in [name] if name else get_args(Name):
        table = Table("What", "Floortwin", "Peer", "Target", "Met", title=each)
        for row in importlib.import_module(f"benchmarks.{each}").run():
            met = {True: "yes", False: "NO", None: ""}[row.met]
            table.add_row(*map(Text, (row.what, row.ours, row.peer, row.target, met)))
        Console().print(table)


if __name__ == "__main__":
    typer.run(main)
