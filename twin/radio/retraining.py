"""Every way to a new live model: an upload, another recipe, samples from the map, or a prediction."""

import io
from collections.abc import Callable, Sequence
from dataclasses import asdict
from typing import IO, Any

import numpy as np
import shapely

from models.locating.fitting import FEWEST_PLACES
from twin.errors import InputError
from twin.jobs import Job, JobKind, Jobs
from twin.levels import LevelName
from twin.plan.archive import plan_to_bytes
from twin.plan.model import Plan
from twin.radio.maps import places_on
from twin.radio.reading.options import SurveyOptions
from twin.radio.recipe import Recipe
from twin.radio.sampling import SampleRequest, Sampling
from twin.radio.shelf import ModelShelf, StoredModel
from twin.radio.siting import Siting
from twin.radio.trained import Lesson, Source, Trained
from twin.radio.workbench.next_spots import next_spots
from twin.radio.workbench.path_loss import AccessPoint
from twin.snapshot import Snapshot
from twin.store.database import Database
from twin.store.files import add_file, drop_unused_files
from twin.uploads import train_on_lesson

KIND = "survey"
SAMPLES = Source(name="recorded-on-the-map.csv")


class Retraining:
    """`changed` is called whenever the shelf has, so that the twin can load its live model."""

    def __init__(
        self,
        database: Database,
        jobs: Jobs,
        shelf: ModelShelf,
        snapshot: Callable[[], Snapshot],
        changed: Callable[[], None],
    ) -> None:
        self._database, self._jobs, self._shelf = database, jobs, shelf
        self._snapshot, self._changed = snapshot, changed
        self.siting, self.sampling = Siting(database), Sampling(database)
        jobs.register(KIND, JobKind(train_on_lesson, self._store, changed))

    @property
    def busy(self) -> bool:
        return any(not job.ended for job in self._jobs.recent(KIND))

    def upload(
        self,
        name: str,
        stream: IO[bytes],
        options: SurveyOptions,
        recipe: Recipe | None = None,
        add: bool = False,
    ) -> Job:
        """Without a recipe, the live model's is kept."""
        live = self._settled_live() if add else self._shelf.live_record()
        kept = _files_of(live) if add else []
        new = Source(name=name, options=options), add_file(self._database, name, stream)
        recipe = recipe or (live.recipe if live else Recipe())
        return self._submit([*kept, new], recipe, predicted=bool(add and live and live.predicted))

    def retrain(self, recipe: Recipe) -> Job:
        """Make another kind of model from the live one's survey, and use it."""
        live = self._settled_live()
        if live is None:
            raise InputError("There is no survey to train on yet. Upload one first.")
        return self._submit(_files_of(live), recipe, live.predicted, chosen=True)

    def with_samples(self, predicted: bool | None = None) -> Job:
        """Train on the live model's uploads and all samples from the map, and use the result.

        Unless told, a prediction fills the gaps if the live model has one, or if nothing else could.
        """
        live = self._settled_live()
        self.sampling.untrained = False
        if predicted is None:
            predicted = live.predicted if live else bool(self._predictable_points())
        files = [(source, file_id) for source, file_id in _files_of(live) if source != SAMPLES]
        if samples := self.sampling.as_survey():
            files.append((SAMPLES, add_file(self._database, SAMPLES.name, io.BytesIO(samples))))
        return self._submit(files, live.recipe if live else Recipe(), predicted, chosen=True)

    def record_sample(self, request: SampleRequest) -> None:
        now = self._snapshot()
        plan = now.floors.plan_of(request.floor)
        if plan and not shapely.contains_xy(plan.footprint, *request.spot):
            raise InputError("That spot is outside the building.")
        if now.model and now.model.names_places:
            raise InputError(
                "The live model names places, and samples with coordinates cannot be added to it."
            )
        if now.model and (here := places_on(now.model, request.floor)).any():
            nearest = np.hypot(*(now.model.places.xy[here] - request.spot).T).argmin()
            building = now.model.levels[now.model.places.level[here][nearest]].building
            request = request.model_copy(update={"building": building})
        self.sampling.record(request, now.now_s)

    def where_to_measure(self, floor: LevelName) -> list[tuple[float, float]]:
        now, live = self._snapshot(), self._shelf.live_record()
        model = None if now.model and now.model.names_places else now.model
        spots = [sample.spot for sample in self.sampling.records.latest() if sample.floor == floor]
        if model and live and not live.predicted:
            spots += model.places.xy[places_on(model, floor)].tolist()
        return next_spots(model, floor, now.floors.plan_of(floor), np.reshape(spots, (-1, 2)))

    def step(self) -> None:
        """End a recording that is due, and train on new samples as soon as there is enough to train on."""
        self.sampling.step(self._snapshot().now_s)
        if self.sampling.untrained and not self.busy:
            samples = len(self.sampling.records.latest())
            if self._snapshot().model or self._predictable_points() or samples >= FEWEST_PLACES:
                self.with_samples()

    def use(self, model_id: int) -> StoredModel:
        stored = self._shelf.use(model_id)
        self._changed()
        return stored

    def delete(self, model_id: int) -> None:
        self._shelf.remove(model_id)
        self._changed()

    def _settled_live(self) -> StoredModel | None:
        """Building on the live model while another trains would leave that one's survey out."""
        if self.busy:
            raise InputError("A model is being trained. Wait for it, or cancel it on the Surveys page.")
        return self._shelf.live_record()

    def _submit(
        self, files: Sequence[tuple[Source, int]], recipe: Recipe, predicted: bool, chosen: bool = False
    ) -> Job:
        sources = tuple(source for source, _ in files)
        lesson = Lesson(sources=sources, recipe=recipe, predicted=predicted, chosen=chosen)
        options: dict[str, Any] = {"lesson": lesson.model_dump(mode="json")}
        file_ids = tuple(file_id for _, file_id in files)
        if predicted:
            by_floor = self._predictable_points()
            if not by_floor:
                drop_unused_files(self._database, file_ids)
                raise InputError("A prediction needs a plan with access points on it. Place them first.")
            options["access_points"] = [[asdict(point) for point in points] for points, _ in by_floor]
            file_ids += tuple(
                add_file(self._database, "plan", io.BytesIO(plan_to_bytes(plan))) for _, plan in by_floor
            )
        return self._jobs.submit(Job(kind=KIND, name=lesson.name, file_ids=file_ids, options=options))

    def _predictable_points(self) -> list[tuple[list[AccessPoint], Plan]]:
        """The access points and the plan of each floor that has both."""
        points, floors = self.siting.points(), self._snapshot().floors
        return [
            ([point for point in points if point.floor == floor], plan)
            for floor in dict.fromkeys(point.floor for point in points)
            if (plan := floors.plan_of(floor))
        ]

    def _store(self, job: Job, trained: Trained) -> str:
        now = self._snapshot()
        file_ids = job.file_ids[: len(trained.lesson.sources)]
        return self._shelf.add(trained, file_ids, now.floors, now.now_s).outcome


def _files_of(model: StoredModel | None) -> list[tuple[Source, int]]:
    return list(zip(model.sources, model.file_ids, strict=True)) if model else []
