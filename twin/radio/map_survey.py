"""Guides a survey on the map: checks each spot, suggests the next, and retrains as samples come."""

from collections.abc import Callable

import numpy as np
import shapely

from models.locating.fitting import FEWEST_PLACES
from twin.access.acting import did
from twin.errors import InputError
from twin.levels import LevelName
from twin.radio.maps import places_on
from twin.radio.retraining import Retraining
from twin.radio.sampling import SampleRequest
from twin.radio.shelf import ModelShelf
from twin.radio.workbench.next_spots import next_spots
from twin.snapshot import Snapshot

FARTHEST_M = 200.0
"""Without a plan, a spot this far from every surveyed place is taken for a slip."""


class MapSurvey:
    def __init__(self, training: Retraining, shelf: ModelShelf, snapshot: Callable[[], Snapshot]) -> None:
        self._training, self._sampling = training, training.sampling
        self._shelf, self._snapshot = shelf, snapshot

    def record(self, request: SampleRequest) -> None:
        now = self._snapshot()
        plan, model = now.floors.plan_of(request.floor), now.model
        if plan and not shapely.contains_xy(plan.footprint, *request.spot):
            raise InputError("That spot is outside the building.")
        if model and model.names_places:
            raise InputError(
                "The live model names places, so samples with coordinates cannot be added to it."
            )
        if model:
            distances_m = np.hypot(*(model.places.xy - request.spot).T)
            if not plan and distances_m.min() > FARTHEST_M:
                raise InputError(f"That spot is {distances_m.min():,.0f} m from the nearest surveyed place.")
            building = model.levels[model.places.level[distances_m.argmin()]].building
            request = request.model_copy(update={"building": building})
        live = self._shelf.live_record()
        on_plan = bool(plan or (live and live.alignment_of(request.floor)))
        self._sampling.record(request.model_copy(update={"on_plan": on_plan}), now.now_s)
        did(f"recorded a sample on floor {request.floor}")

    def where_to_measure(self, floor: LevelName) -> list[tuple[float, float]]:
        now, live = self._snapshot(), self._shelf.live_record()
        model = None if now.model and now.model.names_places else now.model
        current = self._sampling.current(live.sample_ids if live else ())
        spots = [
            each.spot
            for each in self._sampling.records.latest()
            if each.floor == floor and each.id in current
        ]
        if model and live and not live.predicted:
            spots += model.places.xy[places_on(model, floor)].tolist()
        return next_spots(model, floor, now.floors.plan_of(floor), np.reshape(spots, (-1, 2)))

    def step(self) -> None:
        """End a recording that is due, and train on new samples as soon as there is enough to train on."""
        now = self._snapshot()
        self._sampling.step(now.now_s)
        if self._sampling.untrained and not self._training.busy:
            enough = len(self._sampling.current(())) >= FEWEST_PLACES
            if now.model or enough or self._training.can_predict:
                self._training.with_samples()
