"""A whole comparison, from its files to a stream of findings."""

from collections import deque
from collections.abc import Iterator, Sequence
from pathlib import Path

from twin.errors import InputError
from twin.jobs.children import Child, ChildDied
from twin.jobs.jobs import Progress
from twin.radio.comparing.exam import Exam, set_exam
from twin.radio.comparing.request import NETWORKS, SPLIT_TITLES, ComparisonRequest
from twin.radio.comparing.results import Finding, Outcome, Result, Setup
from twin.radio.comparing.trials import Trial, run_trials
from twin.radio.recipe import MODEL_TITLES
from twin.radio.survey import Survey
from twin.radio.trained import Lesson, Source, read_sources

LOADING_S = 300.0
"""A model may take this long to load its libraries and kernels, before its own time starts."""
CURVE_FITS = 3
"""A learning curve by survey size costs about this many fits, and must keep to the time limit too."""


def prepare(
    paths: Sequence[Path], sources: Sequence[Source], test: Source | None, request: ComparisonRequest
) -> tuple[Setup, Exam]:
    """`paths` has one for each source, and then the test file's."""
    survey = read_sources(paths[: len(sources)], sources)
    tested = read_sources(paths[-1:], [test]) if test else None
    name = Lesson(sources=tuple(sources)).name
    try:
        exam = set_exam(survey, tested, request)
    except InputError as error:
        raise InputError(f"{test.name if test else name}: {error}") from None
    notes = list(survey.report.notes)
    if test and tested:
        notes += [f"{test.name}: {note}" for note in (*tested.report.notes, *_doubts(survey, exam))]
    setup = Setup(
        request=request,
        survey_name=name,
        test_name=test.name if test else None,
        summary=survey.report.summary,
        notes=tuple(notes),
        levels=exam.truth.survey.levels,
        names_places=survey.names_places,
        labels=exam.truth.labels.meaning,
        splits={split: exam.describe(split) for split in exam.folds},
    )
    return setup, exam


def _doubts(survey: Survey, exam: Exam) -> list[str]:
    if not exam.truth.knows_levels:
        return ["It and the survey do not both name building and floor, so hits are not counted."]
    unknown = int((exam.truth.survey.level >= len(survey.levels)).sum())
    where = "at places" if survey.names_places else "on floors"
    return [f"{unknown:,} scans are {where} that the survey lacks, and count as misses."] if unknown else []


def findings(
    exam: Exam, request: ComparisonRequest, progress: Progress, *, curves: bool
) -> Iterator[Finding]:
    """Every model on the headline split, then on each random one, and last the learning curves."""
    headline = next(iter(exam.folds))
    trials = [Trial(request.recipe_of(model), split) for split in exam.folds for model in request.models]
    quick: list[Result] = []
    for finding in _run(exam, trials, request.seconds, lambda share, doing: progress(0.9 * share, doing)):
        result = finding.result
        in_time = result.measures and CURVE_FITS * result.measures.fit_s < request.seconds
        if in_time and result.split == headline and result.model not in NETWORKS:  # they have their epochs
            quick.append(result)
        yield finding
    trials = [Trial(request.recipe_of(result.model), headline, result) for result in quick if curves]
    yield from _run(exam, trials, request.seconds, lambda share, doing: progress(0.9 + 0.1 * share, doing))


def _run(exam: Exam, trials: Sequence[Trial], limit_s: float, progress: Progress) -> Iterator[Finding]:
    """One child works through the trials. Only a kill stops a fit, so after one a new child goes on."""
    waiting = deque(trials)
    while waiting:
        with Child(run_trials, exam, tuple(waiting)) as child:
            while waiting:
                progress(1 - len(waiting) / len(trials), _doing(waiting[0]))
                trial = waiting.popleft()
                try:
                    finding = child.receive(LOADING_S) and child.receive(limit_s)
                except ChildDied:
                    stop = Outcome.FAILED, "It crashed, perhaps for lack of memory."
                    break
                if finding is None:
                    stop = Outcome.OUT_OF_TIME, f"Stopped after {limit_s:g} s."
                    break
                yield finding
            else:
                return
        yield trial.without_scores(*stop)
        # An optimistic score alone would mislead, and the model would most likely end the same way.
        for hopeless in [each for each in waiting if each.recipe == trial.recipe]:
            waiting.remove(hopeless)
            yield hopeless.without_scores(stop[0], f"Not tried. {SPLIT_TITLES[trial.split]}: {stop[1]}")


def _doing(trial: Trial) -> str:
    step = "Learning curve" if trial.extends else SPLIT_TITLES[trial.split]
    return f"{step}: {MODEL_TITLES[trial.recipe.model]}"
