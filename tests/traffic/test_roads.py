import io
import math
import shutil
import subprocess
import sys
from contextlib import ExitStack
from dataclasses import replace
from itertools import pairwise

import pytest
import sqlalchemy as sql

from tests.outage import outage
from tests.traffic import quick_studies
from twin.demo.plant_job import PLANT_ROADS, stage_plant_roads_or_upload
from twin.errors import InputError, NotFound, Unavailable
from twin.jobs.jobs import Job, Jobs
from twin.store import schema
from twin.store.database import Database
from twin.traffic import history, studies, sumo, work
from twin.traffic.roads import SCENARIO_JOB, Roads
from twin.traffic.scenarios.staging import pack
from twin.traffic.shelf import ScenarioShelf
from twin.traffic.state import Figures
from twin.traffic.studies import STUDY_JOBS, TRIAL_JOB


class Site:
    """Roads that are stepped by hand, so no SUMO starts."""

    def __init__(self, path):
        self.path, self.now_s, self.opened = path, 1_800_000_000.0, ExitStack()
        self.restart()

    def restart(self):
        self.opened.close()
        self.database = self.opened.enter_context(Database(self.path))
        self.jobs = Jobs(self.database)
        self.roads = Roads(self.database, self.jobs, lambda: self.now_s)
        self.opened.callback(self.roads.close)

    def settle(self):
        for _ in range(5):
            self.roads.step()
            self.jobs.run_next()
        assert not self.waiting()

    def waiting(self):
        return [(job.kind, job.name) for job in self.jobs.unfinished(SCENARIO_JOB, *STUDY_JOBS)]

    def running(self):
        traffic = self.roads.live.traffic
        return traffic.message, traffic.controller

    def files(self):
        return sorted(row.name for row in self.database.read(sql.select(schema.files)))


@pytest.fixture(scope="module")
def stocked(crossroads, tmp_path_factory):
    path = tmp_path_factory.mktemp("stocked") / "site"
    with Database(path) as database:
        for name in ("town", "gridlock"):
            staged = replace(
                crossroads, name=name, config=crossroads.config.relative_to(crossroads.config.parent)
            )
            ScenarioShelf(database).add(staged, pack(crossroads), None)
    return path


@pytest.fixture
def site(stocked, tmp_path, monkeypatch):
    """Holds the scenarios 1, `town`, and 2, `gridlock`, whose trial fails. Neither is open."""
    for name in ("try_controllers", "compare_controllers", "train_policy"):
        monkeypatch.setattr(work, name, getattr(quick_studies, name))
    opened = Site(shutil.copy(stocked, tmp_path))
    yield opened
    opened.opened.close()


def test_a_site_without_traffic_loads_no_pipeline(tmp_path):
    script = (
        "import sys; from twin.jobs.jobs import Jobs; from twin.store.database import Database;"
        "from twin.traffic.roads import Roads; site = Database('site');"
        "roads = Roads(site, Jobs(site), float); roads.step(); roads.revision; roads.close();"
        "print(*sys.modules)"
    )
    modules = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True).split()
    assert "twin.traffic.roads" in modules
    assert not {"twin.traffic.live", "sumolib", "traci", "libsumo"} & set(modules)


def test_best_is_the_own_plan_until_a_verdict_and_is_tried_again_with_each_policy(site):
    site.roads.open(1)
    site.roads.step()
    assert (site.running(), site.waiting()) == (("Starting town.", "fixed"), [(TRIAL_JOB, "town")])
    site.settle()
    assert site.running()[1] == "actuated"

    site.roads.train(seed=3)
    site.jobs.run_next()
    assert (site.roads.training.state, site.roads.verdict, site.running()[1]) == ("adopted", None, "fixed")
    site.settle()
    site.restart()
    site.roads.step()
    assert (site.running(), site.waiting()) == (("Starting town.", "ddpg"), [])
    assert (site.roads.policy(), site.roads.training.after_delay_s) == (b"learned", 20)
    assert [math.isnan(point.critic_loss) for point in site.roads.training.curve] == [True] * 3

    site.roads.use_shipped()
    site.roads.step()
    assert (site.roads.site_trained, site.running()[1], site.waiting()) == (
        False,
        "fixed",
        [(TRIAL_JOB, "town")],
    )
    assert "policy" not in site.files()


def test_a_failed_or_cancelled_trial_leaves_the_own_plan_until_best_is_chosen_again(site):
    site.roads.open(2)
    site.settle()
    assert (site.jobs.recent(TRIAL_JOB)[0].id, site.jobs.get(1).message) == (1, "No run ended.")
    site.roads.choose("best")
    site.jobs.cancel(2)
    site.roads.step()
    assert (site.running()[1], site.waiting()) == ("fixed", [])


def test_the_trial_makes_way_and_results_go_to_the_scenario_that_they_are_about(site):
    site.roads.open(1)
    site.roads.step()
    site.roads.compare(["ddpg"], runs=3)
    site.roads.open(2)
    site.roads.step()
    assert site.waiting() == [("road-comparison", "town")]
    site.jobs.run_next()
    site.roads.step()
    assert (site.roads.comparison, site.waiting()) == (None, [(TRIAL_JOB, "gridlock")])
    site.roads.choose("max-pressure")
    site.roads.open(1)
    site.restart()
    site.roads.step()
    assert (site.running(), site.waiting()) == (("Starting town.", "max-pressure"), [])
    assert [standing.controller for standing in site.roads.comparison.standings] == ["fixed", "ddpg"]


def test_removing_a_scenario_ends_its_run_and_its_jobs_and_frees_its_files(site):
    site.roads.open(1)
    job = site.roads.train()
    with pytest.raises(InputError, match="being trained on this scenario"):
        site.roads.compare()
    site.roads.remove(1)
    assert (site.jobs.get(job.id).state, site.roads.live.traffic.status) == ("cancelled", "none")
    assert (site.roads.current, site.files()) == (None, ["scenario.zip"])
    with pytest.raises(NotFound):
        site.roads.open(1)


def test_a_long_curve_is_thinned_and_training_that_finds_nothing_changes_nothing(site, monkeypatch):
    monkeypatch.setattr(studies, "MAX_CURVE_POINTS", 12)
    site.roads.open(1)
    site.jobs.cancel(site.roads.train().id)
    assert site.roads.training.state == "stopped"
    site.roads.train(seed=40)
    site.jobs.run_next()
    seconds = [point.seconds for point in site.roads.training.curve]
    assert (site.roads.training.state, site.roads.site_trained, len(seconds)) == ("rejected", False, 12)
    assert (seconds[0], seconds[-1]) == (0, 39)
    assert max(later - earlier for earlier, later in pairwise(seconds)) <= 8


def test_an_attachment_outlasts_a_restart_and_the_scenario_comes_back_after_it(site):
    site.roads.open(1)
    with pytest.raises(InputError, match="port"):
        site.roads.attach("127.0.0.1", 0)
    assert site.running()[0] == "Starting town."
    site.roads.attach("127.0.0.1", 8813)  # no thread runs, so nothing connects
    site.restart()
    site.roads.step()
    traffic = site.roads.live.traffic
    assert (traffic.attached, traffic.allowed, traffic.controller) == ("127.0.0.1:8813", False, "fixed")
    assert ("no files" in site.roads.verdict.reason, site.waiting()) == (True, [])
    for study in (site.roads.compare, site.roads.train):
        with pytest.raises(InputError, match="no files of an attached SUMO"):
            study()
    site.roads.detach()
    assert site.running()[0] == "Starting town."


def test_a_broken_upload_leaves_the_running_scenario_and_nothing_of_itself(site):
    site.roads.open(1)
    job = site.roads.upload("town.zip", io.BytesIO(b"not a zip"))
    site.jobs.run_next()
    assert site.jobs.get(job.id).message.startswith("town.zip")
    assert (site.running()[0], site.files()) == ("Starting town.", ["scenario.zip"] * 2)


def test_the_demo_gets_its_roads_once_and_waits_with_them_and_with_their_trial(site):
    def start_demo(wait_s):
        site.restart()
        site.roads.prepare_demo(stage_plant_roads_or_upload, 2, 45)
        site.now_s += wait_s
        site.roads.step()
        return [kind for kind, _ in site.waiting()]

    assert [start_demo(1), start_demo(2), start_demo(2)] == [[], [SCENARIO_JOB], [SCENARIO_JOB]]
    site.jobs.run_next()
    assert site.roads.current.name == PLANT_ROADS
    assert [start_demo(45), start_demo(44)] == [[TRIAL_JOB], []]
    site.roads.remove(site.roads.current.id)
    assert start_demo(45) == []


def test_without_sumos_libraries_the_status_says_what_to_install(site, monkeypatch):
    monkeypatch.setattr(sumo, "DEBIAN_PACKAGES", {"libabsent.so.1": "libabsent1"})
    assert site.roads.message.endswith("sudo apt install libabsent1")


def test_history_has_a_row_every_ten_seconds_while_traffic_moves_and_keeps_a_week(site):
    now_s = 0
    past, idle = history.History(site.database, lambda: now_s), site.roads.live.traffic
    moments = [(0, "running", 1), (5, "running", 6), (10, "running", 11), (20, "recovering", 11)]
    moments += [(30, "running", 11), (31, "running", 12), (50, "paused", 13)]
    for moment_s, status, time_s in moments:
        now_s = moment_s
        past.note(replace(idle, status=status, time_s=time_s, figures=Figures(arrived=time_s)), "town")
    assert [(row.time_s, row.figures.arrived) for row in site.roads.history()] == [(0, 1), (10, 11), (31, 12)]
    for day in range(1, 7):
        now_s = day * 86_400
        past.note(idle, None)
    for late_s in (0, 10, 20):
        now_s = history.KEPT_S + late_s
        past.note(replace(idle, status="outside") if late_s else idle, None)
    assert [row.source for row in site.roads.history()] == ["town", "outside", "outside"]
    assert [row.time_s for row in site.roads.history(20, 40)] == [31]


def test_a_scenario_whose_transaction_fails_is_neither_listed_nor_open(site, crossroads):
    job = Job(kind=SCENARIO_JOB, name="", file_ids=(), options={})
    with outage(site.database), pytest.raises(Unavailable), site.database.write():
        site.roads._store(job, work.Packed(crossroads, b"zip"))
    assert ([each.name for each in site.roads.scenarios()], site.roads.current) == (
        ["town", "gridlock"],
        None,
    )
