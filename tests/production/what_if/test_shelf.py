import pytest
from flask import Flask

from app.api.core import reply
from app.api.production import production_routes
from tests.bench import Bench
from tests.production.what_if.shops import HOUR, MONDAY, line, step
from twin.errors import InputError, NotFound
from twin.jobs.jobs import JobState
from twin.production.carrying import carrying_s
from twin.production.what_if import shelf
from twin.production.what_if.changes import AddMachine, AddRobots, Mix, MoveMachine, TakeDown
from twin.production.what_if.shelf import ran_together
from twin.production.what_if.trial import Trial
from twin.production.what_if.trips import trips

SHOP = line(step(A=1), step(B=1), quantity=30, A={"position": (4, 1)}, B={"position": (6, 1)})
"""The room's wall stands between the two, and the robot is the bottleneck."""
NEARER = MoveMachine(machine="B", position=(2, 1))
BRIEF = Trial(runs=4, days=1)


@pytest.fixture
def bench(database):
    bench = Bench(database, robots=(), now_s=MONDAY)
    bench.twin.production.tables.change(lambda _: SHOP)
    return bench


@pytest.fixture
def what_ifs(bench):
    return bench.twin.production.what_ifs


def test_routes_go_round_walls_before_and_after_a_move(what_ifs):
    [trip] = trips(what_ifs.sketch([NEARER]))
    assert trip.before.length_m > 7
    assert trip.after.length_m == pytest.approx(2)
    added, kept = trips(what_ifs.sketch([AddMachine(like="B", position=(4, 4))]))
    assert (added.machines, added.before, added.after.length_m) == (("A", "B (2)"), None, 3)
    assert not kept.is_changed


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (MoveMachine(machine="B", position=(5.05, 2)), r"B cannot stand at \(5.05, 2\).*inside a wall"),
        (AddMachine(like="B", position=(10.5, 2)), "outside the building"),
        (MoveMachine(machine="Lathe", position=(2, 2)), "Lathe"),
        (Mix(product="Gear", factor=2), "Gear"),
        (TakeDown(machine="A", start_s=MONDAY + 48 * HOUR), "outside the simulated period"),
    ],
)
def test_a_change_that_cannot_be_is_refused_before_anything_is_stored(bench, what_ifs, change, reason):
    with pytest.raises(InputError, match=reason):
        what_ifs.run("No", [AddRobots(), change], BRIEF)
    assert not what_ifs.stored
    assert not bench.twin.jobs.busy(shelf.WHAT_IF_JOB)


def test_only_scenarios_that_ran_together_are_comparable_and_they_survive_a_restart(
    bench, what_ifs, database
):
    ids = [what_ifs.run("Nearer", [NEARER], BRIEF).id, what_ifs.run("", [], Trial(runs=3, days=2)).id]
    assert not ran_together(what_ifs.several(ids))
    bench.now_s += HOUR
    what_ifs.run_again(ids)
    bench.twin.jobs.run_next()

    one, other = Bench(database, robots=()).twin.production.what_ifs.several(ids)
    assert ran_together([one, other])
    assert not ran_together([one, other.changed(result_job_id=one.result_job_id + 1)])
    assert one.result.start_s == other.result.start_s >= MONDAY + HOUR
    assert one.result.trial == other.result.trial == Trial(runs=3, days=2)
    assert one.result.comparison.baseline == other.result.comparison.baseline
    measures = one.result.comparison.measures
    assert measures["good_per_hour"].verdict == "better"
    assert measures["good_parts"].verdict == "within the noise"

    job = what_ifs.run_again([one.id])
    bench.twin.jobs.cancel(job.id)
    assert what_ifs.get(one.id).result == one.result


def test_editing_or_removing_a_scenario_ends_its_job(bench, what_ifs):
    first = what_ifs.run("Try", [NEARER])
    edited = what_ifs.run("Try", [AddRobots()], replacing=first.id)
    assert (edited.id, edited.name, edited.scenario.changes) == (first.id, "Try", (AddRobots(),))
    assert what_ifs.pending(edited).state == JobState.QUEUED
    what_ifs.remove(edited.id)
    assert {bench.twin.jobs.get(each.job_id).state for each in (first, edited)} == {JobState.CANCELLED}
    with pytest.raises(NotFound):
        what_ifs.run("Try", [], replacing=first.id)


def test_names_stay_apart_and_the_shelf_is_bounded(what_ifs, monkeypatch):
    monkeypatch.setattr(shelf, "MOST_SAVED", 2)
    assert [what_ifs.run(" ", [AddRobots()]).name for _ in range(2)] == ["Add a robot", "Add a robot (2)"]
    with pytest.raises(InputError, match="at most 2"):
        what_ifs.run("Third", [])


def test_a_scenario_that_the_shop_has_outgrown_says_so(bench, what_ifs):
    stored = what_ifs.run("Old", [NEARER])
    bench.twin.production.tables.change(lambda _: line(step(A=1)))
    assert [each.refused for each in what_ifs.sketch([NEARER, AddRobots()]).lines] == [True, False]
    with pytest.raises(InputError, match=r"Old: .*B"):
        what_ifs.run_again([stored.id])


def test_scenarios_are_worked_over_http(bench):
    server = Flask(__name__)
    server.register_blueprint(production_routes(bench.twin.production))
    server.register_error_handler(InputError, lambda error: reply({"error": str(error)}, 422))

    def ask(method, route="", json=None):
        return server.test_client().open(f"/api/v1/what-ifs{route}", method=method, json=json).json

    scenario = {"name": "Nearer", "changes": [{"kind": "move-machine", "machine": "B", "position": [2, 1]}]}
    preview = ask("POST", "/preview", scenario)
    assert (preview["words"], preview["trips"][0]["after_m"]) == (["Move B to (2, 1)"], 2)
    assert "changes.0" in ask("POST", json={"changes": [{"kind": "magic"}]})["error"]
    assert [ask("POST", json=scenario)["id"] for _ in range(2)] == [1, 2]
    assert ask("PUT", "/2", {"name": "Same"})["state"] == "queued"
    job = ask("POST", "/runs", {"ids": [1, 2]})["job"]
    assert ask("GET", "/comparison?id=1&id=2")["comparable"] is False
    bench.twin.jobs.cancel(job)
    assert {"state": "cancelled", "result": None}.items() <= ask("GET", "/1").items()
    assert [each["name"] for each in ask("DELETE", "/1")["what_ifs"]] == ["Same"]


def test_the_trips_that_the_server_measures_are_those_that_the_child_would(what_ifs):
    sketched = what_ifs.sketch([NEARER])
    known = shelf._known_trips([sketched])
    sent = type(known).model_validate_json(known.model_dump_json())
    for shop in (sketched.before, sketched.after):
        assert sent.between(shop) == carrying_s(shop, sketched.routes).tolist()
    assert shelf._known_trips([what_ifs.sketch([AddMachine(like="A")] * 15)]) is None
