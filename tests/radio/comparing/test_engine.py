import multiprocessing
import os
import time

from tests.bench import survey_csv
from tests.radio.comparing.surveys import prepared
from twin.errors import InputError
from twin.radio.comparing import engine, trials
from twin.radio.recipe import Recipe
from twin.radio.training import fit


def troubled_fit(survey, recipe):
    if len(survey.level) > trials.REHEARSAL_SCANS:
        match recipe.model:
            case "knn-euclidean":
                time.sleep(600)
            case "knn-manhattan":
                os._exit(1)
            case "bayes":
                raise InputError("Too few scans.")
    return fit(survey, Recipe(model="mknn"))


def run_troubled_trials(*arguments):
    trials.fit = troubled_fit
    trials.run_trials(*arguments)


def test_the_others_go_on_after_a_model_hangs_crashes_or_refuses(tmp_path, monkeypatch):
    monkeypatch.setattr(engine, "run_trials", run_troubled_trials)
    models = ("knn-euclidean", "knn-manhattan", "bayes", "tree")
    setup, exam = prepared(tmp_path, survey_csv(), models=models, seconds=3)
    results = [each.result for each in engine.findings(exam, setup.request, lambda *_: None, curves=False)]
    assert [(result.model, result.split, result.outcome) for result in results] == [
        ("knn-euclidean", "places", "out of time"),
        ("knn-euclidean", "80-20", "out of time"),
        ("knn-manhattan", "places", "failed"),
        ("knn-manhattan", "80-20", "failed"),
        ("bayes", "places", "failed"),
        ("tree", "places", "done"),
        ("bayes", "80-20", "failed"),
        ("tree", "80-20", "done"),
    ]
    assert (results[0].reason, results[4].reason) == ("Stopped after 3 s.", "Too few scans.")
    assert multiprocessing.active_children() == []
