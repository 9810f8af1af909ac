"""The site's last comparison and its test file, and the job that makes the next one."""

from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any, Literal

from twin.access.acting import did
from twin.errors import InputError, NotFound
from twin.jobs.jobs import Job, JobKind, Jobs, Progress
from twin.radio.comparing.request import ComparisonRequest, Split
from twin.radio.comparing.results import Comparison, Details, Finding, Frozen, Outcome, Result, Setup
from twin.radio.reading.options import SurveyOptions
from twin.radio.shelf import ModelShelf
from twin.radio.trained import Source
from twin.store import schema
from twin.store.database import Database
from twin.store.files import add_file, drop_unused_files
from twin.store.records import Record, Records
from twin.wording import counted

KIND = "comparison"


class StoredTest(Record):
    state: Literal["test"] = "test"
    file_ids: tuple[int]
    source: Source


class _StoredSetup(Record):
    state: Literal["setup"] = "setup"
    file_ids: tuple[()] = ()
    survey_file_ids: tuple[int, ...]
    """Only to know the survey again. They do not keep its files."""
    setup: Setup


class _StoredResult(Record):
    """Its content is its `Details`."""

    state: Literal["result"] = "result"
    file_ids: tuple[()] = ()
    result: Result


class _Order(Frozen):
    sources: tuple[Source, ...]
    test: Source | None
    request: ComparisonRequest


class Comparisons:
    def __init__(self, database: Database, jobs: Jobs, models: ModelShelf) -> None:
        self._database, self._jobs, self._models = database, jobs, models
        self._tests = Records(database, schema.comparisons, StoredTest)
        self._setups = Records(database, schema.comparisons, _StoredSetup)
        self._results = Records(database, schema.comparisons, _StoredResult)
        cancelled = "Cancelled. The models that had finished are kept."
        jobs.register(
            KIND, JobKind(_compare, self._outcome, store_part=self._store, lane=KIND, cancelled=cancelled)
        )

    @property
    def running(self) -> bool:
        return self._jobs.busy(KIND)

    def start(self, request: ComparisonRequest) -> Job:
        """On the live model's survey, and on the test file if there is one."""
        live, test = self._models.live_record(), self.test_file()
        if live is None or not live.sources:
            raise InputError("There is no measured survey to compare models on. Upload one first.")
        if self.running:
            raise InputError("A comparison is running already. Wait for it, or cancel it.")
        tested = test.source.aligned_by(live.alignments) if test else None
        order = _Order(sources=live.sources, test=tested, request=request)
        file_ids = live.file_ids + (test.file_ids if test else ())
        job = self._jobs.submit(
            Job(kind=KIND, name=live.survey_name, file_ids=file_ids, options=order.model_dump(mode="json"))
        )
        did(f"started a comparison of models on {live.survey_name}")
        return job

    def last(self) -> Comparison | None:
        """As far as it has come."""
        for stored in self._setups.latest(["setup"]):
            results = (each.result for each in reversed(self._results.latest(["result"])))
            return Comparison(setup=stored.setup, results=tuple(results))
        return None

    def is_of_live_survey(self) -> bool:
        live, setups = self._models.live_record(), self._setups.latest(["setup"])
        return bool(live and setups and setups[0].survey_file_ids == live.file_ids)

    def details(self, model: str, split: Split) -> Details:
        with self._database.write():  # a new comparison must not clear it between the two reads
            stored = self._find(model, split)
            if stored is None or stored.result.outcome != Outcome.DONE:
                raise NotFound(f"The last comparison has no scores for {model} on the split {split}.")
            return Details.model_validate_json(self._results.content(stored.id))

    def test_file(self) -> StoredTest | None:
        return next(iter(self._tests.latest(["test"])), None)

    def keep_test_file(self, name: str, stream: IO[bytes], options: SurveyOptions) -> None:
        """It is read when a comparison starts."""
        file_id = add_file(self._database, name, stream)
        with self._database.write():
            self._drop_test_file()
            self._tests.add(StoredTest(file_ids=(file_id,), source=Source(name=name, options=options)))
        did(f"uploaded the test file {name} for comparing models")

    def drop_test_file(self) -> None:
        if stored := self.test_file():
            self._drop_test_file()
            did(f"removed the test file {stored.source.name} for comparing models")

    def _drop_test_file(self) -> None:
        with self._database.write():
            for stored in self._tests.latest(["test"]):
                self._tests.remove(stored.id)
                drop_unused_files(self._database, stored.file_ids)

    def _find(self, model: str, split: Split) -> _StoredResult | None:
        stored = self._results.latest(["result"])
        return next(
            (each for each in stored if (each.result.model, each.result.split) == (model, split)), None
        )

    def _store(self, job: Job, part: Setup | Finding) -> None:
        with self._database.write():
            if isinstance(part, Setup):  # only now, so that a bad file leaves the last comparison alone
                for old in (*self._setups.latest(["setup"]), *self._results.latest(["result"])):
                    self._results.remove(old.id)
                survey_file_ids = job.file_ids[: len(job.options["sources"])]
                self._setups.add(_StoredSetup(survey_file_ids=survey_file_ids, setup=part))
            elif stored := self._find(part.result.model, part.result.split):
                self._results.save(stored.changed(result=part.result))
            else:
                content = part.details.model_dump_json().encode() if part.details else None
                self._results.add(_StoredResult(result=part.result), content)

    def _outcome(self, job: Job, _: None) -> str:
        return f"Compared {counted(len(job.options['request']['models']), 'model')}."


def _compare(paths: list[Path], options: dict[str, Any], progress: Progress) -> Iterator[Setup | Finding]:
    from twin.radio.comparing.engine import findings, prepare  # the server itself never needs it

    order = _Order(**options)
    progress(0.0, "Reading the survey")
    setup, exam = prepare(paths, order.sources, order.test, order.request)
    yield setup
    yield from findings(exam, order.request, progress, curves=True)
