"""Aligning a stored survey to the plan. The survey is moved and trained on again, so that the model, and
all that comes of it, is in the plan's coordinates."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from pydantic import Field

from models.locating.readings import Floats
from twin.access.acting import did
from twin.errors import InputError, NotFound
from twin.jobs.jobs import Job
from twin.levels import LevelName
from twin.messages import Floor, Message, parse
from twin.radio.alignment import MAX_PAIRS, Alignment, Pair, better_hand, share_on
from twin.radio.maps import places_on
from twin.radio.model import RadioModel
from twin.radio.retraining import SAMPLES, Retraining, own_positions
from twin.radio.shelf import ModelShelf, ModelState, StoredModel
from twin.snapshot import Snapshot


class AlignRequest(Message):
    floor: Floor = 0
    pairs: tuple[Pair, ...] = Field(max_length=MAX_PAIRS)
    """None at all take the floor's alignment away."""
    mirrored: bool | None = None
    """By default whichever fits better."""
    with_access_points: bool = False


@dataclass(frozen=True)
class Fit:
    alignment: Alignment
    spots: Floats
    """Where the surveyed places would lie."""
    share_on_plan: float


class Aligning:
    def __init__(self, training: Retraining, shelf: ModelShelf, snapshot: Callable[[], Snapshot]) -> None:
        self._training, self._shelf, self._snapshot = training, shelf, snapshot
        self._last_read: tuple[int, dict[LevelName, Floats]] | None = None

    def surveys(self) -> list[StoredModel]:
        """The models whose survey has coordinates of its own. Waiting ones come first, then the live one."""
        models = [each for each in self._shelf.records.latest() if not why_unalignable(each)]
        return sorted(models, key=lambda each: list(ModelState).index(each.state))

    def spots(self, model_id: int) -> dict[LevelName, Floats]:
        """The surveyed places of each floor, in the survey's own coordinates."""
        stored, last = self._shelf.records.get(model_id), self._last_read
        if last and last[0] == model_id:
            return last[1]
        model = RadioModel.from_bytes(self._shelf.records.content(model_id))
        spots = {}
        for floor in dict.fromkeys(level.floor for level in model.levels):
            xy, alignment = model.places.xy[places_on(model, floor)], stored.alignment_of(floor)
            if len(xy):
                spots[floor] = np.round(alignment.to_survey(xy) if alignment else xy, 6)
        self._last_read = model_id, spots
        return spots

    def access_points(self, floor: LevelName) -> dict[str, tuple[float, float]]:
        """By name, where they stood before an alignment moved them."""
        live = self._shelf.live_record()
        points = [point for point in self._training.siting.points() if point.floor == floor]
        xy = own_positions(points, live.alignment_of(floor) if live else None).round(3).tolist()
        return {point.name: (x, y) for point, (x, y) in zip(points, xy, strict=True)}

    def fit(self, model_id: int, request: AlignRequest) -> Fit:
        """Changes nothing."""
        if obstacle := why_unalignable(self._shelf.records.get(model_id)):
            raise InputError(obstacle)
        spots = self.spots(model_id).get(request.floor)
        plan = self._snapshot().floors.plan_of(request.floor)
        if spots is None:
            raise NotFound(f"The survey has no floor {request.floor}.")
        if plan is None:
            raise InputError(f"Floor {request.floor} has no plan to align to. Add one on the Plan page.")
        if len(request.pairs) < 2:
            raise InputError("An alignment needs two pairs of points or more.")
        alignment = _as_asked(request, bool(request.mirrored))
        if request.mirrored is None:
            alignment = better_hand(alignment, _as_asked(request, True), spots, plan.footprint)
        landed = alignment.to_plan(spots)
        return Fit(alignment, landed, share_on(plan.footprint, landed))

    def apply(self, model_id: int, request: AlignRequest) -> Job:
        """The new model goes live, as the operator has seen the fit."""
        stored, floor = self._shelf.records.get(model_id), request.floor
        if not request.pairs and not stored.alignment_of(floor):
            raise InputError(f"Floor {floor} of {stored.survey_name} is not aligned.")
        alignments = [each for each in stored.alignments if each.floor != floor]
        if request.pairs:
            alignments.append(self.fit(model_id, request).alignment)
        job = self._training.realign(stored, tuple(alignments), floor)
        deed = "aligned" if request.pairs else "undid the alignment of"
        did(f"{deed} floor {floor} of {stored.survey_name}")
        return job


def _as_asked(request: AlignRequest, mirrored: bool) -> Alignment:
    return parse(Alignment, request.model_dump() | {"mirrored": mirrored})


def why_unalignable(model: StoredModel) -> str | None:
    if model.names_places:
        return f"{model.survey_name} names its places, and has no coordinates to align."
    if model.predicted or all(source == SAMPLES for source in model.sources):
        return f"{model.survey_name} was made on the plan, so it is in the plan's coordinates already."
    return None
