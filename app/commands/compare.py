"""The command that compares locators."""

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from app.commands.options import AsJson, takes_recipe_without_model, takes_survey_options
from app.commands.terminal import check_writable, tell_progress
from twin.errors import InputError
from twin.export import write_csv
from twin.messages import parse
from twin.radio.comparing.request import (
    DEFAULT_SECONDS,
    RANDOM_SPLITS,
    SPLIT_TITLES,
    ComparisonRequest,
    LabelKind,
)
from twin.radio.reading.options import SurveyOptions
from twin.radio.recipe import MODEL_TITLES, Recipe

if TYPE_CHECKING:
    from twin.radio.comparing.results import Comparison

MODEL_HELP = f"Only this model; may be repeated: {', '.join(MODEL_TITLES)}."
SPLIT_HELP = f"Random splits to add (80-20); may be repeated: all, none, {', '.join(RANDOM_SPLITS)}."


@takes_recipe_without_model
@takes_survey_options
def compare(
    survey: Annotated[Path, Argument(help="Scans at known places: CSV, xlsx, or a folder of raw scans.")],
    options: SurveyOptions,
    recipe: Recipe,
    test: Annotated[Path | None, Option(metavar="FILE", help="Test on these scans.")] = None,
    model: Annotated[list[str] | None, Option(metavar="NAME", help=MODEL_HELP)] = None,
    split: Annotated[list[str] | None, Option(metavar="NAME", help=SPLIT_HELP)] = None,
    seconds: Annotated[float, Option(metavar="N", help="Limit for a model on a split.")] = DEFAULT_SECONDS,
    folds: Annotated[int, Option(metavar="K", help="Folds to cut the survey into.")] = 5,
    seed: Annotated[int, Option(metavar="N", help="Another seed cuts the survey another way.")] = 0,
    labels: Annotated[LabelKind | None, Option(help="What accuracy, F1 and kappa count.")] = None,
    csv: Annotated[Path | None, Option(metavar="FILE", help="Also write the results to this file.")] = None,
    as_json: AsJson = False,
) -> None:
    """Rank locators on a survey. They are tested on a file, or on places held out.

    Example: floortwin compare survey.csv --test walk.csv --model default --model mknn
    """
    from twin.radio.comparing import report
    from twin.radio.comparing.engine import findings, prepare
    from twin.radio.comparing.results import Comparison, Outcome
    from twin.radio.trained import Source

    chosen: dict[str, object] = {
        "seconds": seconds,
        "folds": folds,
        "seed": seed,
        "labels": labels,
        "recipe": recipe,
    }
    if model:
        chosen["models"] = _expanded(model, tuple(MODEL_TITLES))
    if split:
        chosen["splits"] = _expanded(split, RANDOM_SPLITS)
    request = parse(ComparisonRequest, chosen)
    paths = [survey, test] if test else [survey]
    sources = [Source(name=path.name, options=options) for path in paths]
    setup, exam = prepare(paths, sources[:1], sources[1] if test else None, request)
    check_writable(csv)
    if csv and csv.exists() and any(map(csv.samefile, paths)):
        raise InputError(f"{csv} is one of the inputs. Give --csv another name.")
    print(*setup.notes, sep="\n", file=sys.stderr)

    comparison = Comparison(setup=setup)
    for finding in findings(exam, request, tell_progress, curves=False):
        comparison = comparison.with_result(finding.result)
        if csv:  # each time, so that Ctrl+C keeps what is done
            with csv.open("w", encoding="utf-8", newline="") as stream:
                write_csv(stream, *report.table(comparison))
    if all(result.outcome == Outcome.FAILED for result in comparison.results):
        raise InputError(f"{survey.name}: no model could be trained. {comparison.results[0].reason}")
    if as_json:
        print(json.dumps(report.as_json(comparison)))
    else:
        _print_tables(comparison)


def _expanded(names: list[str], every: tuple[str, ...]) -> list[str]:
    return [each for name in names for each in {"all": every, "none": ()}.get(name, (name,))]


def _print_tables(comparison: "Comparison") -> None:
    from twin.radio.comparing.report import columns

    setup = comparison.setup
    shown = columns(setup)
    widths = [max(len(column.title), 6) + 1 for column in shown]

    def line(first: str, cells: list[str]) -> str:
        return f"{first:<14}" + "".join(cell.rjust(width) for cell, width in zip(cells, widths, strict=True))

    print(f"{setup.summary}.\nAccuracy, precision, recall, F1 and kappa are over {setup.labels}.")
    for split, how in setup.splits.items():
        print(f"\n{SPLIT_TITLES[split]}{' (optimistic)' * split.optimistic}: {how}")
        print(line("Model", [column.title for column in shown]))
        print(line("", [column.unit for column in shown]))
        for result in comparison.ranking(split):
            if result.measures:
                print(line(result.model, [column.text(result.measures) for column in shown]))
            else:
                print(f"{result.model:<14} {result.outcome.capitalize()}. {result.reason}")
