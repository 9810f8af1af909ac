"""The `floortwin` command. Commands import what they need when they run, so that help is quick."""

import atexit
import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from typing import Annotated

import typer

from app.commands import (
    compare,
    demo,
    driver,
    forecast,
    kpis,
    locator,
    plans,
    radio,
    schedule,
    serving,
    shop,
    sites,
    traffic,
    web_node,
    what_if,
)
from twin.errors import InputError

cli = typer.Typer(
    name="floortwin",
    help="A factory digital twin in the browser.",
    epilog="Example: floortwin demo",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    demo.demo,
    serving.serve,
    web_node.web_node,
    locator.locator,
    plans.plan,
    plans.route,
    radio.train,
    radio.locate,
    radio.track,
    compare.compare,
    radio.replay,
    what_if.what_if,
    shop.shop,
    kpis.kpis,
    schedule.schedule,
    sites.export,
):
    cli.command()(command)
cli.command("import")(sites.import_site)
driver_commands = typer.Typer(
    help="The learned driver.", epilog="Example: floortwin driver train plant.floortwin"
)
driver_commands.command()(driver.train)
cli.add_typer(driver_commands, name="driver", no_args_is_help=True)
traffic_commands = typer.Typer(
    help="Signal and speed control in SUMO.", epilog="Example: floortwin traffic run town.sumocfg"
)
for command in (traffic.run, traffic.compare, traffic.train):
    traffic_commands.command()(command)
cli.add_typer(traffic_commands, name="traffic", no_args_is_help=True)
forecast_commands = typer.Typer(
    help="Failure risk and remaining life.", epilog="Example: floortwin forecast train pumps.csv --out model"
)
for command in (forecast.train, forecast.run):
    forecast_commands.command()(command)
cli.add_typer(forecast_commands, name="forecast", no_args_is_help=True)


def _tell_version(wanted: bool) -> None:
    if wanted:
        print(version("floortwin"))
        raise typer.Exit


@cli.callback()
def _options(
    _: Annotated[bool, typer.Option("--version", callback=_tell_version, help="Print the version.")] = False,
) -> None:
    pass


def main() -> None:
    atexit.register(gc.freeze)  # or each command would end by walking all its modules for garbage
    with plain_errors():
        cli(prog_name="floortwin")


@contextmanager
def plain_errors() -> Iterator[None]:
    """Bad input ends a command with its cause and status 2."""
    try:
        yield
    except InputError as error:
        print(error, file=sys.stderr)
        sys.exit(2)
    except OSError as error:
        print(f"{error.filename}: {error.strerror}." if error.filename else error, file=sys.stderr)
        sys.exit(2)
