import io
import multiprocessing
import os
import signal
import threading
import time

import filelock
import pytest
import sqlalchemy as sql

from benchmarks.running import wait_until
from tests.bench import Bench, survey_csv
from tests.outage import FULL, outage
from twin.errors import Busy, Unavailable
from twin.jobs.children import NICENESS, Child
from twin.jobs.jobs import Job, JobKind, Jobs
from twin.radio.reading.options import SurveyOptions
from twin.store import schema
from twin.store.files import add_file


def lose_partner(paths, options, progress):
    with Child(be_killed) as partner:
        partner.receive(None)


def be_killed(*_):
    os.kill(os.getpid(), signal.SIGKILL)


def dawdle(path, options, progress):
    progress(0.5, "Half way")
    time.sleep(600)


def count_then_dawdle(paths, options, progress):
    yield from (1, 2)
    time.sleep(600)


def answer(paths, options, progress):
    return 42


def hold_lock(send, path):
    """The system frees the lock when this process ends, however it does."""
    with filelock.FileLock(path):
        send(os.nice(0))
        time.sleep(600)


def start_lock_holder(send, path):
    with Child(hold_lock, path) as holder:
        send(holder.receive(90))
        time.sleep(600)


def submit(database, work, **more):
    jobs = Jobs(database)
    jobs.register("test", JobKind(work, lambda *_: pytest.fail("stored"), **more))
    file_id = add_file(database, "input.csv", io.BytesIO(b"x"))
    return jobs, jobs.submit(Job(kind="test", name="input.csv", file_ids=[file_id], options={})).id


def file_names(database):
    return [row.name for row in database.read(sql.select(schema.files))]


@pytest.mark.parametrize("work", [be_killed, lose_partner])
def test_a_killed_process_fails_its_job_with_that_cause_and_leaves_nothing(database, work):
    jobs, job = submit(database, work)
    jobs.run_next()
    assert (jobs.get(job).state, file_names(database)) == ("failed", ["room.dxf"])
    assert "process was killed" in jobs.get(job).message


def test_a_result_waits_while_nothing_can_be_stored_and_a_full_lane_refuses(database, monkeypatch):
    monkeypatch.setattr(Unavailable, "retry_s", 0.01)
    monkeypatch.setattr("twin.jobs.jobs.STORING_TRIES", 10**6)
    monkeypatch.setattr("twin.jobs.jobs.MOST_IN_A_LANE", 1)
    jobs, wanted = Jobs(database), Job(kind="test", name="", file_ids=(), options={})
    jobs.register("test", JobKind(answer, lambda job, result: f"Got {result}."))
    job, runner = jobs.submit(wanted).id, threading.Thread(target=jobs.run_next, daemon=True)
    with pytest.raises(Busy):
        jobs.submit(wanted)
    with outage(database):
        runner.start()
        wait_until(lambda: (jobs.get(job).state, jobs.get(job).message) == ("queued", f"Waiting. {FULL}"))
    runner.join()
    assert (jobs.unfinished(), Jobs(database).get(job).message) == ([], "Got 42.")


def test_work_past_its_time_limit_fails(database):
    jobs, job = submit(database, dawdle, most_s=0)
    jobs.run_next()
    assert "took over the limit" in jobs.get(job).message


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
    good = Bench(database).twin.training.upload("good.csv", io.BytesIO(survey_csv()), SurveyOptions())
    twin = Bench(database).twin
    twin.jobs.run_next()
    live = twin.snapshot.model
    assert twin.jobs.get(good.id).state == "done"
    assert len(live.transmitters) == 5

    bad = twin.training.upload("bad.csv", io.BytesIO(b"name,age\nx,3\n"), SurveyOptions())
    twin.jobs.run_next()
    assert twin.jobs.get(bad.id).state == "failed"
    assert twin.jobs.get(bad.id).message.startswith("bad.csv")
    assert twin.snapshot.model is live
    assert file_names(database) == ["room.dxf", "good.csv"]


def test_long_work_keeps_its_parts_and_holds_up_no_other_lane(database):
    jobs, parts = Jobs(database), []
    long = JobKind(
        count_then_dawdle, lambda *_: "", store_part=lambda job, part: parts.append(part), lane="long"
    )
    jobs.register("long", long)
    jobs.register("short", JobKind(answer, lambda job, result: f"Got {result}."))
    first, second, short = (
        jobs.submit(Job(kind=kind, name=kind, file_ids=(), options={})).id
        for kind in ("long", "long", "short")
    )
    jobs.thread.start()
    try:
        wait_until(lambda: parts == [1, 2] and jobs.get(short).ended)
        assert [jobs.get(job).state for job in (first, second, short)] == ["running", "queued", "done"]
        assert jobs.get(short).message == "Got 42."
    finally:
        jobs.close()
    wait_until(lambda: not multiprocessing.active_children())


def test_a_child_runs_at_low_priority_and_ends_when_its_parent_is_killed(tmp_path):
    lock = filelock.FileLock(tmp_path / "lock")
    with Child(start_lock_holder, lock.lock_file) as parent:
        assert parent.receive(90) == max(os.nice(0), NICENESS)
        with pytest.raises(filelock.Timeout):
            lock.acquire(timeout=0)
    with lock.acquire(timeout=90):
        assert lock.is_locked


def test_old_jobs_go_but_for_the_last_of_each_kind_and_those_that_a_record_names(database, monkeypatch):
    monkeypatch.setattr("twin.jobs.jobs.KEPT_A_KIND", 2)
    jobs = Jobs(database)
    with database.write() as connection:
        connection.execute(schema.schedules.insert().values(record={"job": 2}))
        connection.execute(schema.what_ifs.insert().values(record={}))
    for kind in ("rare", *["frequent"] * 5):
        jobs.register(kind, JobKind(answer, lambda *_: ""))
        jobs.cancel(jobs.submit(Job(kind=kind, name="", file_ids=(), options={})).id, "Enough")
    assert sorted(row.id for row in database.read(sql.select(schema.jobs))) == [1, 2, 5, 6]
