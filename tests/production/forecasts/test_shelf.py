import io

import polars as pl
import pytest
from flask import Flask

from app.api.production import production_routes
from tests.bench import Bench
from tests.production.forecasts.plants import presses
from tests.production.forecasts.sites import HOUR, add_forecaster, by_cycles, by_the_hour, learnt, wearing
from twin.errors import InputError
from twin.production.events import MachineEvent
from twin.production.forecasts import shelf
from twin.production.forecasts.forecaster import Forecaster
from twin.production.forecasts.forecasting import forecast, read_readings
from twin.production.forecasts.options import FileOptions, HistoryOptions
from twin.store import schema

NOW = 1_800_000_000.0


def site(database, *forecasters):
    for each in forecasters:
        add_forecaster(database, each)
    return Bench(database, robots=(), now_s=NOW)


def said(bench, *events, after_s=10):
    production = bench.twin.production
    if events:
        production.machines.receive(events)
    bench.now_s += after_s
    production.forecasts.step()
    return production.forecasts.now()


def from_a_file(forecaster, events, folder):
    rows = [{"pump": "A", "stamp": e.time, "cycle": at + 1, **e.sensors} for at, e in enumerate(events)]
    pl.DataFrame(rows).write_csv(folder / "readings.csv")
    table = read_readings(folder / "readings.csv", forecaster.summary, FileOptions())
    return forecast(forecaster, table, FileOptions())[0]


@pytest.mark.parametrize(("forecaster", "each_hour"), [(by_the_hour, 1), (by_the_hour, 20), (by_cycles, 1)])
def test_a_live_machine_gets_what_the_command_gives_for_its_readings(
    database, tmp_path, forecaster, each_hour
):
    live = said(site(database, forecaster()), *wearing("A", 45, NOW, each_hour))["A"]
    filed = from_a_file(forecaster(), wearing("A", 45, NOW), tmp_path)
    assert (live.value, live.low, live.high) == pytest.approx((filed.value, filed.low, filed.high))
    assert [each.column for each in live.reasons] == [each.column for each in filed.reasons]
    assert live.needs_attention
    assert live.coming_failure(NOW).moment_s(0.5) == pytest.approx(NOW + live.value * HOUR)


@pytest.mark.parametrize("stop", [{"state": "down"}, {"state": "maintenance", "holds_s": 1800}])
def test_a_new_life_begins_after_a_repair_or_maintenance(database, stop):
    bench = site(database, by_the_hour())
    events = [*wearing("A", 45, NOW), MachineEvent(machine="A", time=NOW + 1, **stop)]
    assert said(bench, *events)["A"].status == "stopped"
    bench.now_s = NOW + 2 * HOUR
    assert said(bench, MachineEvent(machine="A", time=NOW + HOUR, state="idle"))["A"].status == "waiting"
    renewed = said(bench, *wearing("A", 1, bench.now_s))["A"]
    assert renewed.value > 0.8 * renewed.horizon
    assert len(renewed.traces[0].values) == 1


def test_a_count_that_starts_again_begins_a_life(database):
    events = [*wearing("A", 45, NOW - 3 * HOUR), *wearing("A", 3, NOW)]
    counted = [
        each.model_copy(update={"sensors": each.sensors | {"Cycle": at % 45 + 1.0}})
        for at, each in enumerate(events)
    ]
    assert said(site(database, by_cycles()), *counted)["A"].began_s == NOW - 2 * HOUR


def test_a_sensor_that_is_missing_or_silent_is_named_in_place_of_a_forecast(database):
    bench = site(database, by_the_hour())
    others = [
        MachineEvent(machine="B", time=NOW, sensors={"Shake": 2, "heat": 60}),
        MachineEvent(machine="C", time=NOW, state="idle"),
    ]
    now = said(bench, *wearing("A", 45, NOW), *others)
    assert set(now) == {"A", "B"}
    assert now["B"].words == "No forecast: it sends no hum"
    bench.now_s += 2 * HOUR
    assert said(bench, MachineEvent(machine="A", time=bench.now_s, sensors={"shake": 4, "hum": 50}))[
        "A"
    ].value
    stale = said(bench, after_s=1.5 * HOUR)["A"]
    assert (stale.words, stale.needs_attention) == ("No forecast: no recent reading of heat", False)
    assert bench.twin.production.forecasts.failures() == {}


def test_nothing_is_read_while_nothing_is_new(database, monkeypatch):
    bench = site(database, by_the_hour())
    before = said(bench, *wearing("A", 20, NOW))
    monkeypatch.delattr(type(bench.twin.production.archive), "readings")
    assert said(bench, after_s=HOUR) == before


def test_each_machine_gets_the_forecaster_that_fits_and_words_come_as_flags(database):
    press = MachineEvent(machine="Press", time=NOW, sensors={"water": 40, "oil": 56, "hum": 50, "grade=a": 1})
    now = said(site(database, by_the_hour(), learnt("risk")), *wearing("A", 20, NOW), press)
    assert (now["A"].kind, now["Press"].kind) == ("life", "risk")
    assert now["Press"].needs_attention
    assert now["Press"].reasons[0].column == "oil"


def test_a_history_is_uploaded_kept_and_removed_with_its_file(database, monkeypatch):
    twin, server = site(database).twin, Flask(__name__)
    server.register_blueprint(production_routes(twin.production))
    client, files = server.test_client(), len(database.read(schema.files.select()))
    history = presses(rows=200).with_columns(bill=pl.col("jam") * 100).write_csv().encode()
    client.put("/api/v1/forecasters/presses.csv?failure=jam", data=history)
    twin.jobs.run_next()
    (stored,) = client.get("/api/v1/forecasters").json["forecasters"]
    assert [each["column"] for each in stored["summary"]["left_out"]] == ["bill"]
    assert (
        Forecaster.from_bytes(client.get(f"/api/v1/forecasters/{stored['id']}/file").data, "").summary.kind
        == "risk"
    )
    assert len(database.read(schema.files.select())) == files + 1

    monkeypatch.setattr(shelf, "MOST_FORECASTERS", 1)
    with pytest.raises(InputError, match="Remove one first"):
        twin.production.forecasts.upload("more.csv", io.BytesIO(history), HistoryOptions())
    assert client.delete(f"/api/v1/forecasters/{stored['id']}").json == {"forecasters": []}
    assert len(database.read(schema.files.select())) == files


@pytest.mark.parametrize("stop", [{"state": "down"}, {"state": "down", "holds_s": 60}])
def test_a_short_stop_is_no_repair(database, stop):
    bench = site(database, by_the_hour())
    jam = [
        MachineEvent(machine="A", time=NOW - 99, **stop),
        MachineEvent(machine="A", time=NOW - 9, state="idle"),
    ]
    worn = said(bench, *wearing("A", 45, NOW), *jam)["A"]
    assert (worn.began_s, worn.needs_attention) == (None, True)
