"""The site's what-ifs: saved scenarios, each simulated in a job from the live situation."""

import itertools
from collections.abc import Sequence

from twin.access.acting import did
from twin.errors import InputError, NotFound
from twin.jobs.jobs import Job, JobKind, Jobs
from twin.messages import parse
from twin.production.carrying import carrying_s
from twin.production.situation import Situation
from twin.production.situations import Situations
from twin.production.what_if.changes import Change
from twin.production.what_if.known_trips import MOST_MACHINES, KnownTrips, positions
from twin.production.what_if.results import WhatIf
from twin.production.what_if.scenario import LONGEST_NAME, Batch, Scenario
from twin.production.what_if.sketch import Sketch, sketch
from twin.production.what_if.trial import Trial
from twin.production.what_if.work import simulate_batch
from twin.store import schema
from twin.store.database import Database
from twin.store.records import Record, Records

WHAT_IF_JOB = "what-if"
MOST_SAVED, MOST_TOGETHER = 50, 4
USUAL = Trial()


class StoredWhatIf(Record):
    scenario: Scenario
    job_id: int = 0
    """The latest job that was started for it."""
    result: WhatIf | None = None
    result_job_id: int | None = None
    """Results of one job had the same start, trial and luck. No others can be compared."""

    @property
    def name(self) -> str:
        return self.scenario.name


def ran_together(what_ifs: Sequence[StoredWhatIf]) -> bool:
    return all(each.result and each.result_job_id == what_ifs[0].result_job_id for each in what_ifs)


def _checked(situation: Situation, changes: Sequence[Change], trial: Trial) -> Sketch:
    """Refuses at once what the job would refuse later."""
    from twin.production.what_if.comparing import baseline_load, require_in_period

    found = sketch(situation.shop, situation.routes, changes).checked()
    load = baseline_load(situation.shop, situation.standing, None, trial)
    for change in changes:
        require_in_period(change, load)
    return found


def _known_trips(sketches: Sequence[Sketch]) -> KnownTrips | None:
    shops = {positions(shop): shop for each in sketches for shop in (each.before, each.after)}
    if max(map(len, shops)) > MOST_MACHINES:
        return None
    routes = sketches[0].routes
    return KnownTrips(tables=tuple((at, carrying_s(shop, routes).tolist()) for at, shop in shops.items()))


class WhatIfs:
    """Changed under the jobs' lock."""

    def __init__(self, database: Database, jobs: Jobs, situations: Situations) -> None:
        self._database, self._jobs, self._situations = database, jobs, situations
        self._records = Records(database, schema.what_ifs, StoredWhatIf)
        self.revision = 0
        self.stored = {each.id: each for each in self._records.latest()}
        """Newest first. Replaced whole, so reading needs no lock."""
        cancelled = "Cancelled. The scenario is saved, and can be run again."
        kind = JobKind(simulate_batch, self._store, self._reload, lane="what-ifs", cancelled=cancelled)
        jobs.register(WHAT_IF_JOB, kind)

    def get(self, what_if_id: int) -> StoredWhatIf:
        if found := self.stored.get(what_if_id):
            return found
        raise NotFound(f"There is no what-if {what_if_id}. It may have been removed.")

    def several(self, ids: Sequence[int]) -> list[StoredWhatIf]:
        if not 1 <= len(set(ids)) <= MOST_TOGETHER:
            raise InputError(f"Choose from 1 to {MOST_TOGETHER} scenarios.")
        return [self.get(each) for each in dict.fromkeys(ids)]

    def pending(self, stored: StoredWhatIf) -> Job | None:
        """Its latest job, unless that gave its result: one that waits, runs, failed or was cancelled."""
        return None if stored.job_id == stored.result_job_id else self._jobs.get(stored.job_id)

    def sketch(self, changes: Sequence[Change]) -> Sketch:
        shop, _, routes = self._situations.now()
        return sketch(shop, routes, changes)

    def run(
        self, name: str, changes: Sequence[Change], trial: Trial = USUAL, replacing: int | None = None
    ) -> StoredWhatIf:
        """Save a scenario and start to simulate it. With `replacing`, it takes that one's place."""
        scenario = parse(Scenario, {"name": name, "changes": changes, "trial": trial})
        situation = self._situations.now()
        sketched = _checked(situation, scenario.changes, trial)
        lines, trips = sketched.lines, _known_trips([sketched])
        wanted = scenario.name or (lines[0].words if lines else "The shop as it is")
        with self._jobs.lock:
            if replacing is None and len(self.stored) >= MOST_SAVED:
                raise InputError(f"A site holds at most {MOST_SAVED} what-ifs. Remove one first.")
            scenario = scenario.model_copy(update={"name": self._free_name(wanted, replacing)})
            with self._database.write():
                if replacing is None:
                    stored = self._records.add(StoredWhatIf(scenario=scenario))
                else:
                    stored = StoredWhatIf(id=self.get(replacing).id, scenario=scenario)
                self._submit([stored], trial, situation, trips)
            self._reload()
            return self.get(stored.id)

    def run_again(self, ids: Sequence[int]) -> Job:
        """From the present, and together, by the trial of the longest. Each keeps its result until then."""
        situation, chosen = self._situations.now(), self.several(ids)
        trial = max((each.scenario.trial for each in chosen), key=lambda trial: (trial.days, trial.runs))
        sketches = []
        for each in chosen:
            try:
                sketches.append(_checked(situation, each.scenario.changes, trial))
            except InputError as error:
                raise InputError(f"{each.name}: {error}") from None
        trips = _known_trips(sketches)
        with self._jobs.lock:
            by_now = self.several(ids)
            with self._database.write():
                job = self._submit(by_now, trial, situation, trips if by_now == chosen else None)
            self._reload()
            return job

    def remove(self, what_if_id: int) -> None:
        with self._jobs.lock:
            stored = self.get(what_if_id)
            self._records.remove(stored.id)
            self._reload()
        did(f"removed the what-if “{stored.name}”")

    def _free_name(self, wanted: str, own_id: int | None) -> str:
        taken = {each.name for each in self.stored.values() if each.id != own_id}
        endings = itertools.chain([""], (f" ({copy})" for copy in itertools.count(2)))
        names = (wanted[: LONGEST_NAME - len(ending)] + ending for ending in endings)
        return next(name for name in names if name not in taken)

    def _submit(
        self, chosen: Sequence[StoredWhatIf], trial: Trial, situation: Situation, trips: KnownTrips | None
    ) -> Job:
        batch = Batch(scenarios={each.id: each.scenario for each in chosen}, trial=trial, trips=trips)
        if trips:
            situation = situation._replace(routes=None)
        name = ", ".join(each.name for each in chosen)
        job = self._situations.submit(WHAT_IF_JOB, name, batch.model_dump(mode="json"), situation)
        for each in chosen:
            self._records.save(each.changed(job_id=job.id))
        did(f"ran the what-if “{name}”")
        return job

    def _store(self, job: Job, results: dict[int, WhatIf]) -> str:
        for each in self.stored.values():
            if each.job_id == job.id:  # the others were edited or run again meanwhile
                self._records.save(each.changed(result=results[each.id], result_job_id=job.id))
        return f"Simulated: {job.name}."

    def _reload(self) -> None:
        """Also ends the jobs that nothing waits for any longer."""
        self.stored = {each.id: each for each in self._records.latest()}
        awaited = {each.job_id for each in self.stored.values()}
        for job in self._jobs.unfinished(WHAT_IF_JOB):
            if job.id not in awaited:
                self._jobs.cancel(job.id, "Cancelled, as its scenario was changed or removed.")
        self.revision += 1
