"""From survey files to a model that is ready to be stored."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel, ConfigDict

from twin.errors import InputError
from twin.levels import LevelName
from twin.radio.alignment import Alignment, aligned
from twin.radio.merging import merge
from twin.radio.model import ExpectedError
from twin.radio.reading.options import SurveyOptions
from twin.radio.recipe import Recipe
from twin.radio.survey import Survey, SurveyReport


class Source(BaseModel):
    """One file of a survey, and how it is to be read."""

    model_config = ConfigDict(frozen=True)

    name: str
    options: SurveyOptions = SurveyOptions()
    alignments: tuple[Alignment, ...] = ()
    """Of the floors on which it has other coordinates than the plan."""

    def aligned_by(self, alignments: tuple[Alignment, ...]) -> "Source":
        return self.model_copy(update={"alignments": alignments})


class Lesson(BaseModel):
    """What a model is to be trained from, and how."""

    model_config = ConfigDict(frozen=True)

    sources: tuple[Source, ...]
    recipe: Recipe = Recipe()
    predicted: bool = False
    """The sources only correct a survey that is predicted from the plan and the access points."""
    predicted_from: str = ""
    """A digest of those walls and access points."""
    sample_ids: tuple[int, ...] = ()
    """The samples from the map that one of the sources holds."""
    chosen: bool = False
    """The operator asked for this very model, so it need not beat the present one."""
    realigns: LevelName | None = None
    """The floor whose alignment this is to change."""

    @property
    def name(self) -> str:
        names = ["Prediction from the plan"] * self.predicted + [source.name for source in self.sources]
        return " + ".join(names) if len(names) <= 3 else f"{names[0]} + {len(names) - 1} more"


@dataclass(frozen=True)
class Trained:
    content: bytes
    expected: ExpectedError
    names_places: bool
    lesson: Lesson
    report: SurveyReport


def read_sources(paths: Sequence[Path], sources: Sequence[Source]) -> Survey:
    from twin.radio.reading import read_survey  # slow to import, and the server itself never needs it

    if not sources:
        raise InputError("There is no measured survey yet. Upload one, or record samples on the Radio page.")
    files = zip(paths, sources, strict=True)
    return merge([aligned(read_survey(path, source.options), source.alignments) for path, source in files])


def learn(
    survey: Survey, lesson: Lesson, progress: Callable[[float, str], None] = lambda share, doing: None
) -> Trained:
    from twin.radio.training import train

    try:
        model = train(survey, lesson.recipe, progress)
    except InputError as error:
        raise InputError(f"{lesson.name}: {error}") from None
    return Trained(model.to_bytes(), model.expected, survey.names_places, lesson, survey.report)


def train_on_file(path: Path, options: SurveyOptions, recipe: Recipe) -> Trained:
    lesson = Lesson(sources=(Source(name=path.name, options=options),), recipe=recipe)
    return learn(read_sources([path], lesson.sources), lesson)
