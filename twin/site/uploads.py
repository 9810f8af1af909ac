"""The work that jobs do in a child process on the files that a site was given."""

from pathlib import Path
from typing import Any

import numpy as np

from twin.jobs.jobs import Progress
from twin.plan.archive import plan_from_bytes
from twin.radio.merging import merge, take
from twin.radio.survey import Survey
from twin.radio.trained import Lesson, Trained, learn, read_sources
from twin.radio.workbench.path_loss import AccessPoint
from twin.radio.workbench.predicted import predicted_survey

READING_SHARE = 0.2


def train_on_lesson(paths: list[Path], options: dict[str, Any], progress: Progress) -> Trained:
    """The paths are the lesson's sources and then, for a prediction, the plan of each of its floors."""
    lesson = Lesson(**options["lesson"])
    sources, plans = paths[: len(lesson.sources)], paths[len(lesson.sources) :]
    progress(0.05, "Reading the survey")
    if lesson.predicted:
        measured = read_sources(sources, lesson.sources) if sources else None
        floors = [[AccessPoint(**point) for point in points] for points in options["access_points"]]
        survey = _with_prediction(measured, floors, plans)
    else:
        survey = read_sources(sources, lesson.sources)
    return learn(
        survey, lesson, lambda share, doing: progress(READING_SHARE + (1 - READING_SHARE) * share, doing)
    )


def _with_prediction(measured: Survey | None, floors: list[list[AccessPoint]], plans: list[Path]) -> Survey:
    parts = [
        predicted_survey(plan_from_bytes(plan.read_bytes()), points, measured)
        for points, plan in zip(floors, plans, strict=True)
    ]
    if measured:
        predicted = {points[0].floor for points in floors}
        elsewhere = np.array([level.floor not in predicted for level in measured.levels])[measured.level]
        parts += [take(measured, np.flatnonzero(elsewhere))] if elsewhere.any() else []
    return merge(parts)
