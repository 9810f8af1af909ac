"""The site's models: the live one, the ones before it, and those that wait for the operator."""

from collections.abc import Sequence
from enum import StrEnum

from twin.access.acting import did
from twin.errors import InputError
from twin.levels import LevelName
from twin.radio.alignment import Alignment
from twin.radio.model import ExpectedError, RadioModel
from twin.radio.recipe import Recipe
from twin.radio.review import OTHER_COORDINATES, concerns
from twin.radio.survey import SurveyReport
from twin.radio.trained import Source, Trained
from twin.site.floors import Floors
from twin.store import schema
from twin.store.database import Database
from twin.store.files import drop_unused_files
from twin.store.records import Record, Records


class ModelState(StrEnum):
    WAITING = "waiting"
    LIVE = "live"
    PREVIOUS = "previous"
    EARLIER = "earlier"


class StoredModel(Record):
    state: ModelState
    survey_name: str
    sources: tuple[Source, ...]
    file_ids: tuple[int, ...]
    """One for each source."""
    recipe: Recipe
    predicted: bool
    predicted_from: str = ""
    sample_ids: tuple[int, ...]
    names_places: bool
    report: SurveyReport
    expected: ExpectedError
    concerns: tuple[str, ...]
    created_s: float

    @property
    def alignments(self) -> tuple[Alignment, ...]:
        """All its files share them, but for the samples that were recorded on the plan."""
        return next((source.alignments for source in self.sources if source.alignments), ())

    @property
    def is_off_the_plan(self) -> bool:
        return any(OTHER_COORDINATES in concern for concern in self.concerns)

    def alignment_of(self, floor: LevelName) -> Alignment | None:
        return next((each for each in self.alignments if each.floor == floor), None)

    @property
    def outcome(self) -> str:
        if self.state == ModelState.LIVE and self.names_places:
            return (
                f"{self.survey_name} is live, and names {self.expected.level_hit_rate:.0%} of places rightly."
            )
        if self.state == ModelState.LIVE:
            return f"{self.survey_name} is live, with an expected error of {self.expected.mean_m:.2f} m."
        return " ".join([f"{self.survey_name} is not live, and waits for your decision.", *self.concerns])


class ModelShelf:
    def __init__(self, database: Database) -> None:
        self._database = database
        self.records = Records(database, schema.models, StoredModel)

    def live_record(self) -> StoredModel | None:
        return next(iter(self.records.latest([ModelState.LIVE])), None)

    def live(self) -> RadioModel | None:
        stored = self.live_record()
        return RadioModel.from_bytes(self.records.content(stored.id)) if stored else None

    def add(self, trained: Trained, file_ids: Sequence[int], floors: Floors, now_s: float) -> StoredModel:
        """Store a model, and make it the live one unless something speaks against it."""
        model, lesson = RadioModel.from_bytes(trained.content), trained.lesson
        live = self.live_record()
        stored = StoredModel(
            state=ModelState.WAITING,
            survey_name=lesson.name,
            sources=lesson.sources,
            file_ids=tuple(file_ids),
            recipe=lesson.recipe,
            predicted=lesson.predicted,
            predicted_from=lesson.predicted_from,
            sample_ids=lesson.sample_ids,
            names_places=model.names_places,
            report=trained.report,
            expected=model.expected,
            concerns=()
            if lesson.chosen
            else concerns(model, self.live(), floors, bool(live and live.predicted)),
            created_s=now_s,
        )
        with self._database.write():
            stored = self.records.add(stored, trained.content)
            return stored if stored.concerns else self._promote(stored)

    def use(self, model_id: int) -> StoredModel:
        with self._database.write():
            stored = self.records.get(model_id)
            return stored if stored.state == ModelState.LIVE else self._promote(stored)

    def remove(self, model_id: int) -> None:
        with self._database.write():
            stored = self.records.get(model_id)
            if stored.state == ModelState.LIVE:
                raise InputError("The live model cannot be deleted. Make another one live first.")
            self.records.remove(model_id)
            drop_unused_files(self._database, stored.file_ids)
        did(f"deleted the model of {stored.survey_name}")

    def _promote(self, stored: StoredModel) -> StoredModel:
        step_down = {ModelState.LIVE: ModelState.PREVIOUS, ModelState.PREVIOUS: ModelState.EARLIER}
        for other in self.records.latest(list(step_down)):
            self.records.save(other.changed(state=step_down[other.state]))
        stored = stored.changed(state=ModelState.LIVE)
        self.records.save(stored)
        return stored
