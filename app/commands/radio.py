"""Commands that train on, locate, track and replay radio readings."""

import json
import sys
import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from app.commands.options import AsJson, IntoSite, TwinUrl, takes_recipe, takes_survey_options
from app.commands.terminal import check_writable, content_of
from twin.errors import InputError
from twin.export import write_csv
from twin.radio.reading.options import SurveyOptions
from twin.radio.recipe import Recipe

if TYPE_CHECKING:
    from twin.radio.model import RadioModel
    from twin.radio.survey import Scan

ModelFile = Annotated[Path, Argument(help="A model made by `floortwin train --out`.")]
Readings = Annotated[Path, Argument(help="A table of readings: CSV, gzipped CSV or xlsx.")]


@takes_recipe
@takes_survey_options
def train(
    survey: Annotated[Path, Argument(help="Scans at known places: CSV, xlsx, or a folder of raw scans.")],
    options: SurveyOptions,
    recipe: Recipe,
    out: Annotated[Path | None, Option(metavar="MODEL", help="Write the model to this file.")] = None,
    site: IntoSite = None,
    as_json: AsJson = False,
) -> None:
    """Fit a locator to a survey, and print the error to expect.

    Example: floortwin train survey.csv --out hall.model
    """
    from twin.radio.trained import train_on_file

    if out and out.exists() and survey.exists() and out.samefile(survey):
        raise InputError(f"{out} is the survey itself. Give --out another name.")
    check_writable(out)
    trained = train_on_file(survey, options, recipe)
    report, expected = trained.report, trained.expected
    for note in report.notes:
        print(note, file=sys.stderr)
    if out:
        out.write_bytes(trained.content)
    if site:
        from twin.radio.shelf import ModelShelf
        from twin.site.floors import load_floors
        from twin.store.database import Database
        from twin.store.files import add_path

        with Database(site) as database:
            file_ids = [add_path(database, survey)]
            stored = ModelShelf(database).add(trained, file_ids, load_floors(database), time.time())
        print(stored.outcome, file=sys.stderr)
    elif not out:
        print("The model is not kept: give --out or --site.", file=sys.stderr)
    if as_json:
        print(json.dumps({"survey": asdict(report), "expected_error": asdict(expected)}))
    elif trained.names_places:
        print(report.summary)
        print(f"Expected error, on blocks of time held out: {1 - expected.level_hit_rate:.1%} wrong places")
    else:
        print(report.summary)
        print(
            f"Expected error, on places held out: {expected.mean_m:.2f} m on average, "
            f"9 in 10 within {expected.p90_m:.2f} m"
            + (f", right floor {expected.level_hit_rate:.1%}" if report.floors > 1 else "")
        )


@takes_survey_options
def locate(model: ModelFile, scans: Readings, options: SurveyOptions) -> None:
    """Print a position for each scan of a file, as CSV. Empty cells mean no fix.

    Example: floortwin locate hall.model scans.csv
    """
    from twin.radio.reading import read_fingerprints

    locator = _open_model(model)
    fixes = locator.locate(read_fingerprints(scans, options))
    rows = []
    for (x, y), index, radius_m in zip(fixes.xy.tolist(), fixes.level, fixes.radius_m.tolist(), strict=True):
        level = locator.levels[index]._asdict()
        rows.append({"x": x, "y": y, "radius_m": radius_m, **level} if index >= 0 else {})
    _print_fixes(locator, ("x", "y", "floor", "building", "radius_m"), rows)


@takes_survey_options
def track(
    model: ModelFile,
    readings: Readings,
    options: SurveyOptions,
    site: Annotated[str | None, Option(help="Keep tags out of the walls of this site's plans.")] = None,
) -> None:
    """Follow each tag through a recording. It prints a position a second, as CSV.

    Example: floortwin track hall.model walk.csv
    """
    from twin.radio import tracking

    locator = _open_model(model)
    plan_of = None
    if site:
        from twin.site.floors import load_floors
        from twin.store.database import Database

        if "://" not in site and not Path(site).exists():
            raise InputError(f"There is no site {site}.")
        with Database(site) as database:
            plan_of = load_floors(database).plan_of
    rows = tracking.track(locator, _recorded_scans(readings, options), plan_of)
    columns = ("time", "tag", "x", "y", "floor", "radius_m")
    _print_fixes(locator, columns, ({"time": row.time_s, **row._asdict()} for row in rows))


@takes_survey_options
def replay(
    readings: Readings,
    options: SurveyOptions,
    url: TwinUrl,
    speed: Annotated[float, Option(metavar="N", min=0.001, help="Times faster than recorded.")] = 1.0,
) -> None:
    """Send a recording to a running twin, as its devices would.

    Example: floortwin replay walk.csv --url http://127.0.0.1:8050 --speed 4
    """
    from app.clients import replay as sender

    scans = _recorded_scans(readings, options)
    fixes = sender.replay(scans, url, speed)
    print(f"Sent {len(scans):,} scans.")
    if not fixes:
        print("None was located: the twin has no live model that knows these transmitters.", file=sys.stderr)


def _open_model(path: Path) -> "RadioModel":
    from twin.radio.model import RadioModel

    content = content_of(path)
    try:
        return RadioModel.from_bytes(content)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _recorded_scans(path: Path, options: SurveyOptions) -> list["Scan"]:
    from twin.radio.reading import read_recording

    recording = read_recording(path, options)
    for note in recording.notes:
        print(note, file=sys.stderr)
    if not recording.scans:
        raise InputError(f"{path} holds no readings.")
    return recording.scans


def _print_fixes(model: "RadioModel", columns: Sequence[str], rows: Iterable[Mapping[str, object]]) -> None:
    """A place classifier adds a column, and has no coordinates to give."""
    columns = [*columns, "place"] if model.names_places else columns
    blank = ("x", "y", "radius_m") if model.names_places else ()
    write_csv(
        sys.stdout, columns, ([None if name in blank else row.get(name) for name in columns] for row in rows)
    )
