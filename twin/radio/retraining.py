"""Every way to a new live model: an upload, another recipe, samples from the map, or a prediction."""

import hashlib
import io
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from typing import IO, Any

import numpy as np
import shapely

from models.locating.readings import Floats
from twin.access.acting import Role, did, require
from twin.errors import InputError
from twin.jobs.jobs import Job, JobKind, Jobs
from twin.levels import LevelName
from twin.plan.archive import plan_to_bytes
from twin.plan.model import Plan
from twin.plan.model import Role as LayerRole
from twin.radio.alignment import Alignment
from twin.radio.reading.options import SurveyOptions
from twin.radio.recipe import Recipe
from twin.radio.sampling import FILE_NAMES, Sampling
from twin.radio.shelf import ModelShelf, ModelState, StoredModel
from twin.radio.siting import Siting
from twin.radio.trained import Lesson, Source, Trained
from twin.radio.workbench.path_loss import AccessPoint
from twin.site.uploads import train_on_lesson
from twin.snapshot import Snapshot
from twin.store.database import Database
from twin.store.files import add_file, drop_unused_files, same_content

KIND = "survey"
SAMPLES, SAMPLES_WITHOUT_PLAN = (Source(name=name) for name in FILE_NAMES)
"""The latter are in the survey's coordinates, and are aligned with it."""
NEAR_THE_PLAN_M = 10.0

Files = list[tuple[Source, int]]
"""Each source with the id of its stored file."""


class Retraining:
    """`changed` is called whenever the live model may have, so that the twin can load it."""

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
        return self._jobs.busy(KIND)

    def upload(
        self,
        name: str,
        stream: IO[bytes],
        options: SurveyOptions,
        recipe: Recipe | None = None,
        add: bool = False,
    ) -> Job:
        """Without a recipe, an addition keeps the live model's, and a replacement its kind of model.

        Both are taken to be in the coordinates of the live survey, and are aligned as that is.
        """
        live = self._settled_live() if add else self._shelf.live_record()
        source = Source(name=name, options=options, alignments=live.alignments if live else ())
        if not (add and live):
            job = self._submit(
                [(source, add_file(self._database, name, stream))], recipe or _unfiltered(live)
            )
            did(f"uploaded the survey {name}")
            return job

        for waiting in self._shelf.records.latest([ModelState.WAITING]):
            if set(live.file_ids) < set(waiting.file_ids):
                raise InputError(f"{waiting.survey_name} waits for your decision. Use or delete it first.")
        file_id = add_file(self._database, name, stream)
        for known, known_id in _files_of(live):
            if same_content(self._database, known_id, file_id):
                drop_unused_files(self._database, [file_id])
                raise InputError(f"{name} is part of the live survey already, as {known.name}.")
        files = [*_files_of(live), (source, file_id)]
        job = self._submit(files, recipe or live.recipe, predicted=live.predicted, sample_ids=live.sample_ids)
        did(f"added {name} to the survey")
        return job

    def retrain(self, recipe: Recipe) -> Job:
        """Make another kind of model from the live one's survey, and use it."""
        live = self._settled_live()
        if live is None:
            raise InputError("There is no survey to train on yet. Upload one first.")
        job = self._submit(
            _files_of(live), recipe, predicted=live.predicted, sample_ids=live.sample_ids, chosen=True
        )
        did(f"trained the model {recipe.model} on {live.survey_name}")
        return job

    def realign(self, model: StoredModel, alignments: tuple[Alignment, ...], floor: LevelName) -> Job:
        """Train on a model's survey with these alignments, which are new on `floor`, and use the result."""
        self._settled_live()
        files = [
            (source if source == SAMPLES else source.aligned_by(alignments), file_id)
            for source, file_id in _files_of(model)
        ]
        return self._submit(files, model.recipe, sample_ids=model.sample_ids, chosen=True, realigns=floor)

    def with_samples(self, predicted: bool | None = None) -> Job:
        """Train on the live model's uploads, its samples and the new ones, and use the result.

        Unless told, a prediction fills the gaps if the live model has one, or if nothing else could.
        """
        require(Role.OPERATOR)
        live = self._settled_live()
        self.sampling.untrained = False
        if predicted is None:
            predicted = live.predicted if live else self.can_predict
        recorded = {True: SAMPLES, False: SAMPLES_WITHOUT_PLAN.aligned_by(live.alignments if live else ())}
        files = [(source, file_id) for source, file_id in _files_of(live) if source not in recorded.values()]
        sample_ids = self.sampling.current(live.sample_ids if live else ())
        for on_plan, source in recorded.items():
            if ids := [each for each in sample_ids if self.sampling.records.get(each).on_plan == on_plan]:
                table = io.BytesIO(self.sampling.as_survey(ids))
                files.append((source, add_file(self._database, source.name, table)))
        recipe = live.recipe if live and not predicted else _unfiltered(live)
        job = self._submit(files, recipe, predicted=predicted, sample_ids=sample_ids, chosen=True)
        did(f"trained on {job.name}")
        return job

    @property
    def can_predict(self) -> bool:
        return bool(self._predictable_floors())

    @property
    def prediction_is_stale(self) -> bool:
        """Whether the live model was predicted from other walls or access points than there are now."""
        live = self._shelf.live_record()
        return bool(
            live and live.predicted_from and live.predicted_from != _digest(self._predictable_floors())
        )

    def use(self, model_id: int) -> StoredModel:
        stored = self._shelf.use(model_id)
        self._changed()
        did(f"made the model of {stored.survey_name} live")
        return stored

    def _settled_live(self) -> StoredModel | None:
        """Building on the live model while another trains would leave that one's survey out."""
        if self.busy:
            raise InputError("A model is being trained. Wait for it, or cancel it on the Surveys page.")
        return self._shelf.live_record()

    def _submit(self, files: Files, recipe: Recipe, **more: Any) -> Job:
        lesson = Lesson(sources=tuple(source for source, _ in files), recipe=recipe, **more)
        options: dict[str, Any] = {"lesson": lesson.model_dump(mode="json")}
        file_ids = [file_id for _, file_id in files]
        if lesson.predicted:
            floors = self._predictable_floors()
            if not floors:
                drop_unused_files(self._database, file_ids)
                raise InputError(
                    "A prediction needs a plan with access points on it. Place them first, in metres."
                )
            options["lesson"]["predicted_from"] = _digest(floors)
            options["access_points"] = [[asdict(point) for point in points] for points, _ in floors]
            file_ids += [
                add_file(self._database, "plan", io.BytesIO(plan_to_bytes(plan))) for _, plan in floors
            ]
        return self._jobs.submit(Job(kind=KIND, name=lesson.name, file_ids=tuple(file_ids), options=options))

    def _predictable_floors(self) -> list[tuple[list[AccessPoint], Plan]]:
        """The access points and the plan of each floor where the two belong together."""
        points, floors = self.siting.points(), self._snapshot().floors
        by_floor = {point.floor: [each for each in points if each.floor == point.floor] for point in points}
        return [
            (own, plan)
            for floor, own in by_floor.items()
            if (plan := floors.plan_of(floor)) and _mostly_on(plan, own)
        ]

    def _store(self, job: Job, trained: Trained) -> str:
        now, lesson = self._snapshot(), trained.lesson
        self.sampling.mark_trained(lesson.sample_ids)
        before = self._shelf.live_record()
        stored = self._shelf.add(trained, job.file_ids[: len(lesson.sources)], now.floors, now.now_s)
        if (floor := lesson.realigns) is not None:
            self._move_access_points(floor, before.alignment_of(floor) if before else None, stored)
            for waiting in self._shelf.records.latest([ModelState.WAITING]):
                if waiting.file_ids == stored.file_ids:  # the operator has now decided about it
                    self._shelf.remove(waiting.id)
        return stored.outcome

    def _move_access_points(self, floor: LevelName, old: Alignment | None, model: StoredModel) -> None:
        new = model.alignment_of(floor)
        points = [point for point in self.siting.points() if point.floor == floor]
        if points and (asked := new or old) and asked.with_access_points:
            xy = own_positions(points, old)
            landed = (new.to_plan(xy) if new else xy).round(3).tolist()
            self.siting.place([replace(each, x=x, y=y) for each, (x, y) in zip(points, landed, strict=True)])


def own_positions(points: Sequence[AccessPoint], live: Alignment | None) -> Floats:
    """Where access points stood before the live alignment moved them, if it did."""
    xy = np.reshape([(point.x, point.y) for point in points], (-1, 2))
    return live.to_survey(xy) if live and live.with_access_points else xy


def _files_of(model: StoredModel | None) -> Files:
    return list(zip(model.sources, model.file_ids, strict=True)) if model else []


def _unfiltered(model: StoredModel | None) -> Recipe:
    """Filters were chosen for one survey, and may not apply to another."""
    return Recipe(model=model.recipe.model, grid_search=model.recipe.grid_search) if model else Recipe()


def _digest(floors: Sequence[tuple[list[AccessPoint], Plan]]) -> str:
    digest = hashlib.sha256()
    for points, plan in floors:
        digest.update(repr(points).encode() + plan.shapes(LayerRole.WALL).wkb)
    return digest.hexdigest()[:16]


def _mostly_on(plan: Plan, points: Sequence[AccessPoint]) -> bool:
    near = shapely.dwithin(
        plan.footprint, shapely.points([(point.x, point.y) for point in points]), NEAR_THE_PLAN_M
    )
    return bool(near.mean() >= 0.5)
