"""The work that jobs do in a child process on an uploaded survey or drawing."""

from pathlib import Path
from typing import Any

from twin.jobs import Progress
from twin.plan.archive import plan_to_bytes
from twin.plan.options import PlanOptions
from twin.plan.read import read_plan
from twin.radio.reading.options import SurveyOptions
from twin.radio.trained import Trained, train_on_file


def train_on_survey(paths: list[Path], options: dict[str, Any], progress: Progress) -> Trained:
    return train_on_file(paths[0], SurveyOptions(**options), progress=progress)


def read_drawing(paths: list[Path], options: dict[str, Any], progress: Progress) -> bytes:
    progress(0.2, "Reading the drawing")
    return plan_to_bytes(read_plan(paths[0], PlanOptions(**options["plan"]), confined=True))
