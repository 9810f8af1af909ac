"""A site's roads: which scenario or SUMO runs, under which controller, and all that can be asked of them."""

import math
from collections.abc import Sequence
from functools import partial
from typing import IO, TYPE_CHECKING

from twin.access.acting import Role, did, require
from twin.errors import InputError
from twin.jobs.jobs import Job, JobKind, Jobs, Work
from twin.loop import Clock, Repeater
from twin.messages import parse
from twin.store.database import Database
from twin.store.files import add_file
from twin.traffic import work
from twin.traffic.history import History, StoredFigures
from twin.traffic.results import CONTROLLERS, Choice, Comparison, Controller, Result, Schooling, Verdict
from twin.traffic.runner import Address, Runner, Running
from twin.traffic.shelf import RoadTraining, ScenarioShelf, StoredScenario
from twin.traffic.studies import Contest, Studies
from twin.traffic.sumo import missing_libraries

if TYPE_CHECKING:
    from twin.traffic.live import LiveTraffic

SCENARIO_JOB = "scenario"
SETTING, DEMO_SETTING = "roads", "demo roads"
MAX_UPLOAD_BYTES = 200 * 2**20
STEP_S = 0.5
NO_FILES = "The twin has no files of an attached SUMO"
UNTRIED = Verdict(controller="fixed", reason=f"{NO_FILES} to try controllers on, so its own plan runs.")


class Setup(Result):
    """What outlasts a restart. Permission to change an attached SUMO does not."""

    scenario_id: int | None = None
    attached: Address | None = None
    """It runs in place of the scenario, which comes back afterwards."""
    choice: Choice = "best"


class Roads:
    """Every method may be called from any thread. What acts on the road itself is in `live`.

    Each change is stored first, and `_follow` then brings `live` into line with what is stored.
    """

    def __init__(self, database: Database, jobs: Jobs, clock: Clock) -> None:
        self._database, self._jobs, self._clock = database, jobs, clock
        self._lock = jobs.lock  # so that no result arrives in the middle of a change
        self._shelf = ScenarioShelf(database)
        self._runner = Runner(database, self._shelf, clock)
        self._studies = Studies(database, jobs, self._shelf, self._follow)
        self._history = History(database, clock)
        self._setup = Setup(**database.setting(SETTING) or {})
        self._changes = 0
        self._started_s = clock()
        self._opening_delay_s = self._trial_delay_s = 0.0
        self._wants_demo_roads = False
        self._thread = Repeater("upkeep of the roads", self.step, STEP_S)
        self._stage_with(work.stage_upload)
        for job in jobs.unfinished(SCENARIO_JOB):
            if not job.file_ids:
                jobs.cancel(job.id, "Put off. The demo makes its roads when it is next started.")

    def start(self) -> None:
        self._started_s = self._clock()
        self._thread.start()

    def close(self) -> None:
        self._thread.stop()
        self._runner.close()

    def prepare_demo(self, stage: Work, opening_delay_s: float, trial_delay_s: float) -> None:
        """Leave the cores free after the start. Then `stage`, given no file, makes the demo's roads once."""
        self._stage_with(stage)
        self._opening_delay_s, self._trial_delay_s = opening_delay_s, trial_delay_s
        self._wants_demo_roads = not self._database.setting(DEMO_SETTING)

    def step(self) -> None:
        age_s = abs(self._clock() - self._started_s)  # the clock may be set back
        if age_s < self._opening_delay_s:
            return
        with self._lock:
            if self._wants_demo_roads:
                self._jobs.submit(Job(kind=SCENARIO_JOB, name="The plant's roads", file_ids=(), options={}))
                self._wants_demo_roads = False
            self._follow()
            current = self.current
            if current and self.choice == "best" and age_s >= self._trial_delay_s:
                self._studies.try_once(current)
            traffic = self._runner.loaded and self._runner.loaded.traffic
        if traffic:
            self._history.note(traffic, current.name if current else traffic.attached)

    @property
    def live(self) -> "LiveTraffic":
        return self._runner.live

    @property
    def revision(self) -> int:
        live = self._runner.loaded
        return self._changes + self._shelf.revision + (live.revision if live else 0)

    @property
    def message(self) -> str:
        """The traffic's own, unless nothing runs and nothing could until SUMO's libraries are installed."""
        traffic = self.live.traffic
        return (traffic.status == "none" and missing_libraries()) or traffic.message

    def history(self, since_s: float = -math.inf, until_s: float = math.inf) -> list[StoredFigures]:
        return self._history.between(since_s, until_s)

    # What runs

    def upload(self, name: str, stream: IO[bytes]) -> Job:
        """The scenario is opened once it has proved sound."""
        self._shelf.check_room()
        file_id = add_file(self._database, name, stream, MAX_UPLOAD_BYTES)
        job = self._jobs.submit(Job(kind=SCENARIO_JOB, name=name, file_ids=(file_id,), options={}))
        did(f"uploaded the road scenario {name}")
        return job

    def scenarios(self) -> list[StoredScenario]:
        return list(self._shelf.stored.values())

    @property
    def current(self) -> StoredScenario | None:
        setup = self._setup
        return None if setup.attached else self._shelf.stored.get(setup.scenario_id or 0)

    def open(self, scenario_id: int) -> None:
        with self._lock:
            self._set_up(scenario_id=self._shelf.get(scenario_id).id, attached=None)
            self._follow()
            did(f"opened the road scenario {self._shelf.get(scenario_id).name}")

    def stop(self) -> None:
        """Run nothing, which leaves the roads to an outside publisher."""
        with self._lock:
            self._set_up(scenario_id=None, attached=None)
            self._follow()
        did("stopped the traffic")

    def remove(self, scenario_id: int) -> None:
        with self._lock:
            name = self._shelf.get(scenario_id).name
            self._studies.cancel_all(scenario_id)
            self._shelf.remove(scenario_id)
            self._follow()
        did(f"removed the road scenario {name}")

    def attach(self, host: str, port: int) -> None:
        with self._lock:
            controller = UNTRIED.controller if self._setup.choice == "best" else self._setup.choice
            self._runner.run(Running((host, port), controller))  # first, as it refuses a bad address
            self._set_up(attached=(host, port))
            self._follow()
        did(f"attached to the SUMO at {host}:{port}")

    def detach(self) -> None:
        with self._lock:
            self._set_up(attached=None)
            self._follow()
        did("detached from SUMO")

    # Control

    @property
    def choice(self) -> Choice:
        return self._setup.choice

    def choose(self, choice: Choice) -> None:
        """Choosing `best` again repeats a trial that failed or was cancelled."""
        with self._lock:
            self._set_up(choice=choice)
            self._follow()
            if choice == "best" and (current := self.current):
                self._studies.allow_trial(current.id)
                self._studies.try_once(current)
        did(f"chose the controller {choice} for the signals")

    @property
    def verdict(self) -> Verdict | None:
        current = self.current
        return UNTRIED if self._setup.attached else current.verdict if current else None

    def compare(self, controllers: Sequence[Controller] = CONTROLLERS, runs: int = 5) -> Job:
        contest = parse(Contest, {"controllers": controllers, "runs": runs})
        with self._lock:
            job = self._studies.compare(self._scenario_to("compare controllers on"), contest)
        did(f"started to compare controllers on {job.name}")
        return job

    @property
    def comparison(self) -> Comparison | None:
        return current.comparison if (current := self.current) else None

    def train(self, **options: object) -> Job:
        """Takes the fields of a `Schooling`."""
        schooling = parse(Schooling, options)
        with self._lock:
            job = self._studies.train(self._scenario_to("train on"), schooling)
        did(f"started to train DDPG on {job.name}")
        return job

    @property
    def training(self) -> RoadTraining | None:
        with self._lock:
            return self._studies.training_of(current.id) if (current := self.current) else None

    @property
    def site_trained(self) -> bool:
        return bool((current := self.current) and current.policy_id)

    def policy(self) -> bytes | None:
        """The one that was trained on the open scenario, if any."""
        with self._lock:
            return self._runner.policy(current.policy_id if (current := self.current) else None)

    def use_shipped(self) -> None:
        require(Role.OPERATOR)
        with self._lock:
            if current := self.current:
                self._studies.use_shipped(current)
                self._follow()
                did(f"went back to the shipped signal policy on {current.name}")

    def _scenario_to(self, purpose: str) -> StoredScenario:
        if current := self.current:
            return current
        if self._setup.attached:
            raise InputError(f"{NO_FILES} to {purpose}. Upload its scenario as a zip.")
        raise InputError(f"There is no scenario to {purpose}. Open or upload one first.")

    def _stage_with(self, stage: Work) -> None:
        self._jobs.register(SCENARIO_JOB, JobKind(stage, self._store, self._follow, lane=SCENARIO_JOB))

    def _store(self, job: Job, packed: work.Packed) -> str:
        source_id = next(iter(job.file_ids), None)
        scenario = self._shelf.add(packed.staged, packed.archive, source_id)
        if not source_id:
            self._database.set_setting(DEMO_SETTING, True)
            if self.current or self._setup.attached:  # the operator was there first
                return f"{scenario.name} was added."
        self._set_up(scenario_id=scenario.id, attached=None)
        return f"{scenario.name} is open now."

    def _set_up(self, **changes: object) -> None:
        require(Role.OPERATOR)  # the same choice again writes nothing, and still repeats a trial
        setup = parse(Setup, self._setup.model_dump() | changes)
        if setup != self._setup:
            self._database.set_setting(SETTING, setup.model_dump())
            self._database.on_rollback(partial(setattr, self, "_setup", self._setup))
            self._setup = setup
            self._changes += 1
            self._studies.put_off_trial()

    def _follow(self) -> None:
        current, verdict, choice = self.current, self.verdict, self._setup.choice
        controller = choice if choice != "best" else verdict.controller if verdict else "fixed"
        if current:
            self._runner.follow(Running(current.id, controller, current.policy_id))
        else:
            self._runner.follow(Running(self._setup.attached, controller))
        if self._thread.running:
            self._runner.wake()
