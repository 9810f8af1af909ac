import numpy as np
import pytest

from models.driving.policy import Policy, shipped_policy
from tests.bench import Bench
from twin.errors import InputError
from twin.fleet import drivers
from twin.fleet.driving_school import CurvePoint, Graduation, Marks
from twin.store import schema
from twin.store.database import Database
from twin.twin import Twin


def same(one, other):
    return all(map(np.array_equal, one.weights, other.weights))


def passes_if_the_seed_is_one(paths, options, progress):
    """How far real training gets in a given time depends on the machine. The command's test runs that."""
    marks = Marks(trips=20, arrived=20, contact_free=20, robot_caused=0, mean_time_s=9)
    yield CurvePoint(2, -5, 0.9)
    yield Graduation(marks, marks, Policy.untrained(1).to_bytes() if options["seed"] == 1 else None)


def test_only_a_driver_that_passes_is_adopted_and_it_can_be_put_aside(database, monkeypatch):
    monkeypatch.setattr(drivers, "run_course", passes_if_the_seed_is_one)
    twin = Bench(database).twin
    for seed, state, words in ((1, "adopted", "was adopted"), (2, "rejected", "present one stays")):
        job = twin.drivers.train(seed=seed)
        with pytest.raises(InputError, match="already"):
            twin.drivers.train()
        twin.jobs.run_next()
        assert words in twin.jobs.get(job.id).message
        for each in (twin.drivers, Twin(database).drivers):
            assert (each.latest().state, each.latest().curve) == (state, ((2, -5, 0.9),))
            assert same(each.live, Policy.untrained(1))
    twin.drivers.use_shipped()
    assert twin.drivers.live is Twin(database).drivers.live is shipped_policy()


def test_a_cancelled_training_changes_nothing_and_leaves_no_files(database):
    twin = Bench(database).twin
    twin.jobs.cancel(twin.drivers.train().id)
    assert twin.drivers.latest().state == "stopped"
    assert twin.drivers.live is shipped_policy()
    assert len(database.read(schema.files.select())) == 1  # the room's


def test_training_needs_a_plan_and_a_sane_time(tmp_path):
    with Database(tmp_path / "empty") as empty:
        twin = Twin(empty)
        for minutes, reason in ((1, "no plan"), (0, "minutes"), (float("nan"), "minutes")):
            with pytest.raises(InputError, match=reason):
                twin.drivers.train(minutes)
