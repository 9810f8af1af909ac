"""The jobs that try, compare and train controllers on a stored scenario, and where their results go."""

import io
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from pydantic import Field

from twin.errors import InputError
from twin.jobs.jobs import Job, JobKind, Jobs
from twin.store.database import Database
from twin.store.files import add_file
from twin.traffic import work
from twin.traffic.results import (
    CONTROLLERS,
    MOST_RUNS,
    TITLES,
    Comparison,
    Controller,
    CurvePoint,
    Graduate,
    Result,
    Schooling,
    Verdict,
)
from twin.traffic.shelf import RoadTraining, ScenarioShelf, StoredScenario

TRIAL_JOB, COMPARISON_JOB, TRAINING_JOB = STUDY_JOBS = ("road-trial", "road-comparison", "road-training")
LANE = "road studies"
"""Each of them uses every core, and training has only so many minutes, so they take turns."""
MAX_CURVE_POINTS = 600


class Contest(Result):
    controllers: tuple[Controller, ...] = Field(CONTROLLERS, min_length=1, max_length=len(CONTROLLERS))
    runs: int = Field(5, ge=2, le=MOST_RUNS)


class Studies:
    """Call it under the jobs' lock. `changed` is called whenever a verdict or a policy may have."""

    def __init__(
        self, database: Database, jobs: Jobs, shelf: ScenarioShelf, changed: Callable[[], None]
    ) -> None:
        self._database, self._jobs, self._shelf, self._changed = database, jobs, shelf, changed
        self._tried: set[int] = set()
        """The scenarios whose trial has begun since the start, so that one that fails is not repeated."""
        untried = "Cancelled. The own plan runs. Choose Best again for a new trial."
        trial = JobKind(work.try_controllers, self._store_verdict, changed, lane=LANE, cancelled=untried)
        jobs.register(TRIAL_JOB, trial)
        jobs.register(COMPARISON_JOB, JobKind(work.compare_controllers, self._store_comparison, lane=LANE))
        unchanged = "Cancelled. The policy is unchanged."
        training = JobKind(work.train_policy, self._outcome, changed, self._keep, LANE, unchanged)
        jobs.register(TRAINING_JOB, training)
        self.put_off_trial()
        for job in jobs.unfinished(TRAINING_JOB):  # it begins again, and so does its curve
            shelf.change(_scenario_id(job), training=RoadTraining(job_id=job.id))

    def try_once(self, scenario: StoredScenario) -> None:
        """Start the trial for `best` if the scenario needs one, and nothing that a person asked for waits."""
        if not (scenario.verdict or scenario.id in self._tried or self._jobs.unfinished(*STUDY_JOBS)):
            with suppress(InputError):  # too many jobs wait, and it is tried again later
                self._submit(TRIAL_JOB, scenario)
                self._tried.add(scenario.id)

    def allow_trial(self, scenario_id: int) -> None:
        self._tried.discard(scenario_id)

    def put_off_trial(self) -> None:
        for job in self._jobs.unfinished(TRIAL_JOB):
            self._jobs.cancel(job.id, "Put off. The trial is made again when it is needed.")
            self.allow_trial(_scenario_id(job))

    def compare(self, scenario: StoredScenario, contest: Contest) -> Job:
        if self._jobs.busy(COMPARISON_JOB):
            raise InputError("Controllers are being compared already. Cancel that, or wait.")
        if "ddpg" in contest.controllers and self._unfinished(scenario.id, TRAINING_JOB):
            raise InputError("DDPG is being trained on this scenario. Cancel that, or wait for its policy.")
        controllers = [each for each in CONTROLLERS if each == "fixed" or each in contest.controllers]
        job = self._submit(COMPARISON_JOB, scenario, controllers=controllers, runs=contest.runs)
        self.put_off_trial()
        return job

    def train(self, scenario: StoredScenario, schooling: Schooling) -> Job:
        if self._jobs.busy(TRAINING_JOB):
            raise InputError("DDPG is being trained already. Cancel that, or wait.")
        job = self._submit(TRAINING_JOB, scenario, schooling=schooling.model_dump())
        self._shelf.change(scenario.id, training=RoadTraining(job_id=job.id))
        self.put_off_trial()
        return job

    def training_of(self, scenario_id: int) -> RoadTraining | None:
        training = self._shelf.get(scenario_id).training
        if training and training.state == "training" and self._jobs.get(training.job_id).ended:
            return training.model_copy(update={"state": "stopped"})
        return training

    def use_shipped(self, scenario: StoredScenario) -> None:
        if scenario.policy_id:
            self._use_policy(scenario.id, None)

    def cancel_all(self, scenario_id: int) -> None:
        for job in self._unfinished(scenario_id, *STUDY_JOBS):
            self._jobs.cancel(job.id, "Cancelled, as its scenario was removed.")

    def _unfinished(self, scenario_id: int, *kinds: str) -> Sequence[Job]:
        return [job for job in self._jobs.unfinished(*kinds) if _scenario_id(job) == scenario_id]

    def _submit(self, kind: str, scenario: StoredScenario, **options: Any) -> Job:
        file_ids = tuple(filter(None, (scenario.archive_id, scenario.policy_id)))
        options |= scenario.model_dump(mode="json", include={"id", "staged"})
        return self._jobs.submit(Job(kind=kind, name=scenario.name, file_ids=file_ids, options=options))

    def _use_policy(self, scenario_id: int, policy_id: int | None) -> None:
        """The verdict was about the old policy, as is a trial that is under way."""
        self._shelf.change(scenario_id, policy_id=policy_id, verdict=None)
        if self._unfinished(scenario_id, TRIAL_JOB):
            self.put_off_trial()
        self.allow_trial(scenario_id)

    def _store_verdict(self, job: Job, verdict: Verdict) -> str:
        self._shelf.change(_scenario_id(job), verdict=verdict)
        return verdict.reason

    def _store_comparison(self, job: Job, comparison: Comparison) -> str:
        self._shelf.change(_scenario_id(job), comparison=comparison)
        least = min(comparison.standings, key=lambda standing: standing.delay_s.mean)
        return f"Least mean delay in {comparison.runs} runs: {TITLES[least.controller]}."

    def _keep(self, job: Job, part: CurvePoint | Graduate) -> None:
        scenario = self._shelf.get(_scenario_id(job))
        training = scenario.training or RoadTraining(job_id=job.id)
        if isinstance(part, CurvePoint):
            curve = (*_thinned(training.curve), part)
            self._shelf.change(scenario.id, training=training.model_copy(update={"curve": curve}))
            return
        state = "adopted" if part.improved else "rejected"
        marks = {"state": state, "before_delay_s": part.before_delay_s, "after_delay_s": part.after_delay_s}
        with self._database.write():
            self._shelf.change(scenario.id, training=training.model_copy(update=marks))
            if part.improved:
                self._use_policy(scenario.id, add_file(self._database, "policy", io.BytesIO(part.policy)))
        self._changed()

    def _outcome(self, job: Job, _: None) -> str:
        training = self._shelf.get(_scenario_id(job)).training
        if training and training.state == "adopted":
            return "The new policy did better on demand that it was not trained on, and was adopted."
        return "Training found nothing clearly better, so the present policy stays."


def _scenario_id(job: Job) -> int:
    return int(job.options["id"])


def _thinned(curve: tuple[CurvePoint, ...]) -> tuple[CurvePoint, ...]:
    """A full curve loses the point that is nearest to its neighbours."""
    if len(curve) < MAX_CURVE_POINTS:
        return curve
    index = min(range(1, len(curve) - 1), key=lambda at: curve[at + 1].seconds - curve[at - 1].seconds)
    return curve[:index] + curve[index + 1 :]
