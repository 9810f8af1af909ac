import io
import os
import threading
import time

import pytest
import sqlalchemy as sql

from benchmarks.running import wait_until
from tests.bench import Bench, survey_csv
from twin.jobs import Job, JobKind, Jobs
from twin.radio.reading.options import SurveyOptions
from twin.store import schema
from twin.store.files import add_file


def crash(path, options, progress):
    os._exit(1)


def dawdle(path, options, progress):
    progress(0.5, "Half way")
    time.sleep(600)


def submit(database, work):
    jobs = Jobs(database)
    jobs.register("test", JobKind(work, lambda *_: pytest.fail("stored"), lambda: None))
    file_id = add_file(database, "input.csv", io.BytesIO(b"x"))
    return jobs, jobs.submit(Job(kind="test", name="input.csv", file_ids=[file_id], options={})).id


def file_names(database):
    return [row.name for row in database.read(sql.select(schema.files))]


def test_a_crashed_child_fails_its_job_and_leaves_nothing(database):
    jobs, job = submit(database, crash)
    jobs.run_next()
    assert (jobs.get(job).state, file_names(database)) == ("failed", ["room.dxf"])


def test_a_job_reports_progress_and_can_be_cancelled(database):
    jobs, job = submit(database, dawdle)
    runner = threading.Thread(target=jobs.run_next)
    runner.start()
    wait_until(lambda: jobs.get(job).message == "Half way")
    assert (jobs.get(job).state, jobs.get(job).progress) == ("running", 0.5)
    assert jobs.cancel(job).state == "cancelled"
    runner.join()
    assert file_names(database) == ["room.dxf"]


def test_an_upload_outlasts_a_restart_and_a_bad_one_changes_nothing(database):
    good = Bench(database).twin.upload_survey("good.csv", io.BytesIO(survey_csv()), SurveyOptions())
    twin = Bench(database).twin
    twin.jobs.run_next()
    live = twin.snapshot.model
    assert twin.jobs.get(good.id).state == "done"
    assert len(live.transmitters) == 5

    bad = twin.upload_survey("bad.csv", io.BytesIO(b"name,age\nx,3\n"), SurveyOptions())
    twin.jobs.run_next()
    assert twin.jobs.get(bad.id).state == "failed"
    assert twin.jobs.get(bad.id).message.startswith("bad.csv")
    assert twin.snapshot.model is live
    assert file_names(database) == ["room.dxf", "good.csv"]
