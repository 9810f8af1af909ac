import io
import threading

import pytest

from benchmarks.running import wait_until
from tests.bench import survey_csv
from twin.errors import InputError
from twin.jobs.jobs import Jobs
from twin.radio.comparing.request import ComparisonRequest, Split
from twin.radio.comparing.shelf import Comparisons
from twin.radio.reading.options import SurveyOptions
from twin.radio.recipe import Recipe
from twin.radio.shelf import ModelShelf
from twin.radio.trained import train_on_file
from twin.site.floors import load_floors
from twin.store.files import add_path


def opened(database):
    jobs = Jobs(database)
    return jobs, Comparisons(database, jobs, ModelShelf(database))


def test_a_site_without_a_survey_is_told_to_upload_one(database):
    with pytest.raises(InputError, match="Upload one first"):
        opened(database)[1].start(ComparisonRequest())


def test_finished_rows_outlast_a_cancel_a_restart_and_a_bad_test_file(database, tmp_path):
    (survey := tmp_path / "survey.csv").write_bytes(survey_csv())
    trained = train_on_file(survey, SurveyOptions(), Recipe())
    ModelShelf(database).add(trained, [add_path(database, survey)], load_floors(database), 0.0)
    jobs, comparisons = opened(database)
    job = comparisons.start(ComparisonRequest(models=("mknn", "cnn-adam")))
    with pytest.raises(InputError, match="running already"):
        comparisons.start(ComparisonRequest())
    runner = threading.Thread(target=jobs.run_next)
    runner.start()
    wait_until(lambda: comparisons.last() and comparisons.last().results)
    jobs.cancel(job.id)
    runner.join()

    jobs, comparisons = opened(database)
    comparisons.keep_test_file("notes.csv", io.BytesIO(b"name,age\nx,3\n"), SurveyOptions())
    job = comparisons.start(ComparisonRequest())
    jobs.run_next()
    assert (jobs.get(job.id).state, jobs.get(job.id).message[:9]) == ("failed", "notes.csv")
    mknn, network = comparisons.last().ranking(Split.PLACES)
    assert (mknn.outcome, network.outcome) == ("done", "waiting")
    assert 0.5 < mknn.measures.mean_error_m < 2
    assert comparisons.details("mknn", Split.PLACES).error_cdf[-1] == (round(mknn.measures.max_error_m, 3), 1)
