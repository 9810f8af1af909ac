"""A site's road scenarios, each with what has been learned about it."""

import io
import itertools
import json
from dataclasses import replace
from functools import partial
from typing import Literal

from pydantic import computed_field, field_serializer

from twin.errors import InputError, NotFound
from twin.store import schema
from twin.store.database import Database
from twin.store.files import add_file, drop_unused_files
from twin.store.records import Record, Records
from twin.traffic.results import Comparison, CurvePoint, Result, Verdict
from twin.traffic.scenario import Scenario

MAX_SCENARIOS = 50


class RoadTraining(Result):
    job_id: int
    state: Literal["training", "stopped", "adopted", "rejected"] = "training"
    curve: tuple[CurvePoint, ...] = ()
    before_delay_s: float | None = None
    after_delay_s: float | None = None


class StoredScenario(Record):
    staged: Scenario
    """Its paths are those inside the archive."""
    name: str
    source_id: int | None
    """The user's own file. The demo's roads have none."""
    archive_id: int
    policy_id: int | None = None
    """Without one, DDPG uses the shipped policy."""
    verdict: Verdict | None = None
    comparison: Comparison | None = None
    training: RoadTraining | None = None

    @computed_field  # type: ignore[prop-decorator]
    @property
    def file_ids(self) -> tuple[int, ...]:
        return tuple(filter(None, (self.source_id, self.archive_id, self.policy_id)))

    @field_serializer("comparison", "training", when_used="json-unless-none")
    def _with_nan_as_text(self, result: Result) -> object:
        """A loss may diverge, and the database takes only true JSON."""
        return json.loads(json.dumps(result.model_dump()), parse_constant=str)


class ScenarioShelf:
    """Changed under the jobs' lock. `stored` is replaced whole, so reading it needs none."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._records = Records(database, schema.scenarios, StoredScenario)
        self.stored = {each.id: each for each in reversed(self._records.latest())}
        self.revision = 0

    def get(self, scenario_id: int) -> StoredScenario:
        if found := self.stored.get(scenario_id):
            return found
        raise NotFound(f"There is no scenario {scenario_id}.")

    def check_room(self) -> None:
        if len(self.stored) >= MAX_SCENARIOS:
            raise InputError(f"A site holds at most {MAX_SCENARIOS} scenarios. Remove one first.")

    def add(self, staged: Scenario, archive: bytes, source_id: int | None) -> StoredScenario:
        self.check_room()
        taken = {each.name for each in self.stored.values()}
        names = itertools.chain([staged.name], (f"{staged.name} ({copy})" for copy in itertools.count(2)))
        name = next(name for name in names if name not in taken)
        staged = replace(staged, name=name)
        with self._database.write():
            archive_id = add_file(self._database, "scenario.zip", io.BytesIO(archive))
            scenario = StoredScenario(staged=staged, name=name, source_id=source_id, archive_id=archive_id)
            scenario = self._records.add(scenario)
        self._show(self.stored | {scenario.id: scenario})
        return scenario

    def change(self, scenario_id: int, **fields: object) -> None:
        before = self.get(scenario_id)
        after = before.changed(**fields)
        with self._database.write():
            self._records.save(after)
            if after.file_ids != before.file_ids:
                drop_unused_files(self._database, before.file_ids)
        self._show(self.stored | {scenario_id: after})

    def remove(self, scenario_id: int) -> None:
        scenario = self.get(scenario_id)
        with self._database.write():
            self._records.remove(scenario_id)
            drop_unused_files(self._database, scenario.file_ids)
        self._show({key: each for key, each in self.stored.items() if key != scenario_id})

    def _show(self, stored: dict[int, StoredScenario]) -> None:
        self._database.on_rollback(partial(setattr, self, "stored", self.stored))
        self.stored = stored
        self.revision += 1
