"""From a survey file to a model that is ready to be stored."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from twin.errors import InputError
from twin.radio.model import ExpectedError
from twin.radio.reading.options import SurveyOptions
from twin.radio.survey import SurveyReport

READING_SHARE = 0.2


@dataclass(frozen=True)
class Trained:
    content: bytes
    expected: ExpectedError
    survey_name: str
    options: SurveyOptions
    report: SurveyReport


def train_on_file(
    path: Path,
    options: SurveyOptions,
    model_name: str = "default",
    progress: Callable[[float, str], None] = lambda share, doing: None,
) -> Trained:
    # The server itself never needs these, and they are slow to import.
    from twin.radio.reading import read_survey
    from twin.radio.training import train

    progress(0.05, "Reading the survey")
    survey = read_survey(path, options)
    try:
        model = train(
            survey,
            model_name,
            lambda share, doing: progress(READING_SHARE + (1 - READING_SHARE) * share, doing),
        )
    except InputError as error:
        raise InputError(f"{path.name}: {error}") from None
    return Trained(model.to_bytes(), model.expected, path.name, options, survey.report)
