"""Commands that learn and give failure forecasts."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from app.commands.options import AsJson, spread_fields
from app.commands.terminal import check_writable, content_of, tell_progress
from twin.errors import InputError
from twin.export import write_csv
from twin.production.forecasts.options import FileOptions, HistoryOptions

if TYPE_CHECKING:
    from twin.production.forecasts.forecaster import Summary

_HELD_OUT = {"machine": "machines", "time": "later periods", "stratified": "readings, stratified"}


@spread_fields("options", HistoryOptions)
def train(
    history: Annotated[Path, Argument(help="Sensor readings and failures, as CSV, xlsx or bare numbers.")],
    out: Annotated[Path, Option(metavar="MODEL", help="Where to write the forecaster.")],
    options: HistoryOptions,
    as_json: AsJson = False,
) -> None:
    """Learn failure risk or remaining life from a sensor history, and print its expected quality.

    Example: floortwin forecast train pumps.csv --out pumps.forecaster
    """
    from twin.production.forecasts import training
    from twin.production.forecasts.history import read_history

    check_writable(out)
    if out.exists() and out.samefile(history):
        raise InputError(f"{out} is the history itself. Name another file for the forecaster.")
    forecaster = training.train(read_history(history, options), tell_progress)
    out.write_bytes(forecaster.to_bytes())
    for note in forecaster.summary.notes:
        print(note, file=sys.stderr)
    print(forecaster.summary.model_dump_json() if as_json else _described(forecaster.summary))


@spread_fields("options", FileOptions)
def run(
    model: Annotated[Path, Argument(help="From floortwin forecast train.")],
    readings: Annotated[Path, Argument(help="With the history's columns, since each machine's last repair.")],
    options: FileOptions,
) -> None:
    """Print CSV: a forecast for each machine, or for each reading where no column names machines.

    Example: floortwin forecast run pumps.forecaster this-month.csv
    """
    from twin.production.forecasts.forecaster import Forecaster
    from twin.production.forecasts.forecasting import forecast, read_readings

    forecaster = Forecaster.from_bytes(content_of(model), str(model))
    summary = forecaster.summary
    table = read_readings(readings, summary, options)
    for note in table.notes:
        print(note, file=sys.stderr)
    rows = [
        (
            each.machine or each.line,
            each.value,
            each.low,
            each.high,
            summary.unit if summary.kind == "life" else "probability",
            "; ".join(f"{reason.column} ({reason.effect:.3g})" for reason in each.reasons),
            each.caution,
        )
        for each in forecast(forecaster, table, options)
    ]
    what = "machine" if summary.machine else "line", "remaining" if summary.kind == "life" else "risk"
    write_csv(sys.stdout, (*what, "low", "high", "unit", "reasons", "caution"), rows)


def _described(summary: "Summary") -> str:
    quality = summary.quality
    if summary.kind == "life":
        learnt = f"Remaining life, up to {summary.horizon:g} ({summary.unit})"
        naive, covered = "from age alone", "readings within that time of a failure"
    else:
        learnt, naive, covered = "Failure risk", "by chance", "bands of risk"
    roles = {"Machine": summary.machine, "Time": summary.time, "Failure": summary.failure}
    lines = [
        f"{learnt}, from {summary.readings:,} readings with {summary.failures:,} failures.",
        " ".join(f"{role}: {column or 'none'}." for role, column in roles.items()),
        f"Inputs: {', '.join(each.column for each in summary.inputs)}.",
        *(f"Left out {each.column}: it {each.why}." for each in summary.left_out),
        f"On held-out {_HELD_OUT[quality.validation]} ({quality.folds} folds): {quality.measure} "
        f"{quality.score:.3g}, against {quality.naive_score:.3g} {naive}.",
    ]
    if quality.coverage is not None:
        lines.append(f"The 90% intervals held for {quality.coverage:.0%} of the {covered}.")
    return "\n".join(lines)
