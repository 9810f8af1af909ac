import tempfile
from dataclasses import replace

import pytest

from twin.errors import InputError
from twin.traffic import trials
from twin.traffic.results import Outcome
from twin.traffic.runs import Run


def choose(monkeypatch, **runs):
    """Each controller's (delay, trip time) in the three trials. The others are hopeless."""
    asked = []

    def outcomes(scenario, planned):
        for run in planned:
            asked.append(run)
            made_up = runs.get(run.controller, [(999, 999)] * 3)[trials.TRIAL_SEEDS.index(run.seed)]
            counts = dict.fromkeys(["vehicles", "arrived", "teleports", "collisions"], 0)
            yield Outcome(mean_delay_s=made_up[0], mean_trip_s=made_up[1], **counts)

    monkeypatch.setattr(trials, "outcomes", outcomes)
    verdict = trials.choose_best(None, None, lambda share, doing: None)
    assert all(run.perturbed for run in asked)
    return verdict.controller


def test_best_is_the_least_delay(monkeypatch):
    assert choose(monkeypatch, fixed=[(40, 90)] * 3, actuated=[(22, 70)] * 3, ddpg=[(20, 70)] * 3) == "ddpg"


def test_best_is_not_one_that_once_lost_to_the_own_plan(monkeypatch):
    assert choose(monkeypatch, fixed=[(40, 90)] * 3, ddpg=[(10, 60), (10, 60), (41, 91)]) == "fixed"


def test_the_runner_up_gets_its_turn_if_the_leader_fails_later(monkeypatch):
    leader = [(10, 60), (10, 60), (410, 910)]
    assert choose(monkeypatch, fixed=[(40, 90)] * 3, actuated=[(30, 80)] * 3, ddpg=leader) == "actuated"


def test_best_is_not_fooled_by_lower_speed_limits(monkeypatch):
    assert choose(monkeypatch, fixed=[(40, 90)] * 3, ddpg=[(10, 95)] * 3) == "fixed"


def test_an_error_ends_the_runs_under_way_and_leaves_no_files(crossroads, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    endless = replace(crossroads, end_s=1e9)
    with pytest.raises(InputError, match="not a signal policy"):
        list(trials.outcomes(endless, [Run("ddpg", 1, b"broken"), Run("actuated", 1)]))
    assert not list(tmp_path.iterdir())


def test_a_run_repeats_and_perturbed_demand_is_other_trips(crossroads):
    runs = [Run("ddpg", 5), Run("ddpg", 5), Run("fixed", 5), Run("fixed", 5, perturbed=True)]
    first, again, own, perturbed = trials.outcomes(crossroads, runs)
    assert first == again
    assert first.vehicles == own.vehicles != perturbed.vehicles
    assert first.mean_delay_s < 0.7 * own.mean_delay_s
    assert first.mean_trip_s < own.mean_trip_s
