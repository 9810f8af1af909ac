import csv
import io
import json
import subprocess
import sys

import numpy as np
import polars as pl
import pytest
from typer.testing import CliRunner

from app.cli import cli
from tests.production.forecasts.plants import history_of, presses, pumps, quietly
from twin.errors import InputError
from twin.production.forecasts.forecaster import Forecaster
from twin.production.forecasts.forecasting import forecast, read_readings
from twin.production.forecasts.options import FileOptions
from twin.production.forecasts.training import train


@pytest.fixture(scope="module")
def life(tmp_path_factory):
    return train(history_of(pumps().drop("cycle"), tmp_path_factory.mktemp("life")), quietly)


@pytest.fixture(scope="module")
def risk_file(tmp_path_factory):
    folder = tmp_path_factory.mktemp("risk")
    presses().write_csv(folder / "presses.csv")
    arguments = ["forecast", "train", str(folder / "presses.csv"), "--out", str(folder / "model"), "--json"]
    return folder / "model", json.loads(CliRunner().invoke(cli, arguments, catch_exceptions=False).stdout)


def forecasts(forecaster, frame, folder):
    frame.write_csv(folder / "readings.csv")
    table = read_readings(folder / "readings.csv", forecaster.summary, FileOptions())
    return forecast(forecaster, table, FileOptions())


def test_copied_failures_that_would_meet_across_folds_are_noted(risk_file, tmp_path):
    frame = presses(rows=100)
    copied = pl.concat([frame, frame.filter(pl.col("jam") == 1)])
    assert "overstated" in " ".join(train(history_of(copied, tmp_path), quietly).summary.notes)
    assert "overstated" not in " ".join(risk_file[1]["notes"])


def test_remaining_life_is_learnt_across_repairs_and_holds_on_new_machines(life, tmp_path):
    summary, fresh = life.summary, pumps(seed=5, machines=60, lives=2)
    assert (summary.kind, summary.unit, summary.failures) == ("life", "hours", 12)
    assert summary.quality.validation == "machine"
    assert summary.quality.score < 0.6 * summary.quality.naive_score
    found = forecasts(Forecaster.from_bytes(life.to_bytes(), "model"), fresh.drop("left"), tmp_path)
    truth = fresh.group_by("pump", maintain_order=True).last()["left"].clip(0, summary.horizon).to_numpy()
    value, low, high = np.array([(each.value, each.low, each.high) for each in found]).T
    assert np.sqrt(np.mean((value - truth) ** 2)) < 1.5 * summary.quality.score
    assert ((low <= truth) & (truth <= high)).mean() > 0.75
    assert {each.reasons[0].column for each in found if each.value < 10} == {"shake"}


def test_doubtful_readings_carry_a_caution(life, tmp_path):
    frame = pumps(seed=6, machines=1, lives=2)
    until_failure = frame.head(frame["broke"].arg_max() + 1)
    cases = {
        "": frame,
        "Failed at": until_failure,
        "miss the start": until_failure.tail(8).head(5),
        "No reading of shake": frame.with_columns(pl.col("shake").shift(-1)),
        "No reading of heat": frame.with_columns(pl.col("heat").shift(-1, fill_value=-9999)),
        "every 1 hours": frame.tail(15).gather_every(3),
    }
    for words, readings in cases.items():
        (only,) = forecasts(life, readings, tmp_path)
        assert words in only.caution and bool(words) == bool(only.caution)
    with pytest.raises(InputError, match="no column 'heat'"):
        forecasts(life, frame.drop("heat"), tmp_path)


def test_one_machine_is_validated_on_later_lives(tmp_path):
    history = history_of(pumps(machines=1, lives=7).drop("cycle", "pump"), tmp_path, kind="life")
    quality = train(history, quietly).summary.quality
    assert quality.validation == "time"
    assert quality.score < quality.naive_score


def test_failures_that_come_without_warning_get_a_risk(tmp_path):
    frame = presses(rows=450).with_columns(
        machine=pl.int_range(450) // 150, jam=pl.col("oil") - pl.col("water") > 13.2
    )
    summary = train(history_of(frame, tmp_path), quietly).summary
    assert (summary.kind, summary.quality.validation) == ("risk", "machine")
    assert "risk instead" in summary.notes[0]


def test_the_commands_learn_a_risk_and_explain_it_without_scikit_learn(risk_file, tmp_path):
    model, summary = risk_file
    assert summary["quality"]["validation"] == "stratified"
    assert summary["quality"]["score"] > 0.95 > 0.2 > summary["quality"]["naive_score"]
    (tmp_path / "now.csv").write_text("Grade;OIL;hum;water\na;55,5;50;40\nnew;49;50;40\n")
    script = "import sys; sys.modules['sklearn'] = None; from app.cli import main; main()"
    arguments = [sys.executable, "-c", script, "forecast", "run", model, tmp_path / "now.csv"]
    hot, cool = csv.DictReader(io.StringIO(subprocess.check_output(arguments, text=True)))
    assert float(hot["high"]) >= float(hot["risk"]) >= float(hot["low"]) > 0.5
    assert hot["reasons"].startswith("oil (")
    assert float(cool["risk"]) < 0.01
    assert (cool["line"], cool["reasons"]) == ("3", "")


def test_a_damaged_forecaster_is_refused(life, risk_file):
    for stored in (life.to_bytes(), risk_file[0].read_bytes()):
        arrays = dict(np.load(io.BytesIO(stored)))
        for name, array in arrays.items():
            for damaged in (array[None], np.full(array.shape, np.nan)):
                file = io.BytesIO()
                np.savez(file, **arrays | {name: damaged})
                with pytest.raises(InputError, match="model is not a forecaster"):
                    Forecaster.from_bytes(file.getvalue(), "model")
        with pytest.raises(InputError, match="not a forecaster"):
            Forecaster.from_bytes(stored[:-40], "model")
