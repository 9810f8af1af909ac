import tracemalloc
from dataclasses import replace

import pytest

from benchmarks.radio_sites import wander, with_first_moved
from benchmarks.workbench import OFFICE, alarms, office_walks
from twin.radio.reading import read_survey
from twin.radio.survey import Scan
from twin.radio.training import train
from twin.radio.workbench.health import Health


def without(scans, names, since_s):
    def kept(scan):
        return {
            name: dbm for name, dbm in scan.rssi_dbm.items() if name not in names or scan.time_s < since_s
        }

    return [replace(scan, rssi_dbm=kept(scan)) for scan in scans]


def by_name(health, now_s):
    return {radio.name: radio for radio in health.report(now_s)}


@pytest.fixture(scope="module")
def healthy(plan, field):
    return wander(plan, field, 200)


def test_a_healthy_hour_raises_no_alarm(plan, field, model):
    assert alarms(model, wander(plan, field, 3600, tags=3)) == {}


def test_dead_access_points_are_named_after_a_minute(model, healthy):
    raised = alarms(model, without(healthy, {"ap03", "ap07"}, since_s=60))
    assert raised == {(name, "dead"): pytest.approx(120, abs=3) for name in ("ap03", "ap07")}


def test_a_dead_receiver_is_named_from_single_readings(model, healthy):
    readings = [
        Scan(scan.tag, scan.time_s + number / 20, {name: dbm})
        for scan in without(healthy, {"ap03"}, since_s=60)
        for number, (name, dbm) in enumerate(scan.rssi_dbm.items())
    ]
    assert set(alarms(model, readings)) == {("ap03", "dead")}


def test_silence_with_nobody_listening_is_unheard_not_dead(model):
    health = Health()
    health.use(model)
    for second in range(100):
        health.hear([Scan("tag", second, {"ap01": -60.0})] * 2, None, second)
    now = by_name(health, 99)
    assert (now["ap01"].state, now["ap01"].last_heard_s) == ("ok", 99)
    assert now["ap01"].per_minute == pytest.approx(120, rel=0.05)
    assert (now["ap02"].state, now["ap02"].last_heard_s, now["ap02"].per_minute) == ("unheard", None, 0)
    later = by_name(health, 1000)["ap01"]
    assert (later.state, round(later.per_minute)) == ("unheard", 0)


def test_a_phone_that_repeats_one_scan_condemns_nothing(model, healthy):
    scan = without(healthy[4:5], {max(healthy[4].rssi_dbm, key=healthy[4].rssi_dbm.get)}, since_s=0)[0]
    assert alarms(model, [replace(scan, time_s=second) for second in range(280)]) == {}


def test_a_moved_access_point_is_named_and_its_neighbours_are_not(plan, field, model):
    assert set(alarms(model, wander(plan, with_first_moved(plan, field), 280))) == {("ap01", "moved")}


def test_a_steady_newcomer_is_named_and_a_passing_hotspot_is_not(model):
    scans = [
        Scan("tag", second, {"newcomer": -60.0, f"hotspot {second // 100}": -70.0}) for second in range(400)
    ]
    assert alarms(model, scans) == {("newcomer", "new"): 300}


def test_a_flood_of_names_neither_fills_memory_nor_hides_a_newcomer(model):
    health = Health()
    health.use(model)
    tracemalloc.start()
    for second in range(0, 400, 2):
        flood = {f"{second} {number}": -80.0 for number in range(500)}
        health.hear([Scan(f"tag {second}", second, flood | {"newcomer": -60.0})], None, second)
    held_bytes = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert held_bytes < 2e6
    assert [radio.name for radio in health.report(400) if radio.state == "new"] == ["newcomer"]


def test_what_was_heard_before_there_was_a_model_is_kept(model):
    health = Health()
    health.hear([Scan("tag", 5, {"ap01": -60.0})], None, 5)
    assert [(radio.name, radio.state) for radio in health.report(6)] == [("ap01", "ok")]
    health.use(model)
    assert (len(health.report(6)), by_name(health, 6)["ap01"].last_heard_s) == (10, 5)


def test_the_real_walks_raise_an_alarm_only_when_a_receiver_dies(data):
    model, walks = train(read_survey(OFFICE / "survey.csv")), office_walks()
    assert alarms(model, walks) == {}
    assert set(alarms(model, without(walks, {"sensor20"}, since_s=120))) == {("sensor20", "dead")}
