import gzip

import numpy as np
import polars as pl
import pytest

from tests.production.forecasts.plants import history_of, presses, pumps
from twin.errors import InputError
from twin.production.forecasts.history import read_history
from twin.production.forecasts.options import HistoryOptions

PUMPS, PRESSES = pumps(), presses()
BY_DATE, BY_CYCLE = PUMPS.drop("cycle", "left"), PUMPS.drop("stamp", "left")
JAM, BROKE, LEFT, CYCLE = map(pl.col, ("jam", "broke", "left", "cycle"))


def roles(history):
    return [column and column.name for column in history.roles]


def left_out(history, for_life):
    return {each.column for each in history.inputs(for_life=for_life)[1] if each.leaks}


@pytest.mark.parametrize(
    "frame",
    [
        BY_DATE,
        BY_CYCLE,
        BY_DATE.sample(fraction=1, shuffle=True, seed=1),
        BY_DATE.sort("stamp"),
        BY_CYCLE.reverse(),
        BY_CYCLE.with_columns(
            pump=pl.when(CYCLE == 3).then(pl.col("pump").str.to_lowercase()).otherwise("pump")
        ),
        BY_CYCLE.drop("broke"),
        BY_DATE.with_columns(broke=pl.when(BROKE == 1).then(pl.lit("x"))),
        BY_DATE.with_columns(broke=pl.when(BROKE == 1).then(pl.lit("Seal")).otherwise(pl.lit("None"))).rename(
            {"broke": "Fault"}
        ),
        BY_DATE.with_columns(Date=pl.col("stamp").str.head(10), stamp=pl.col("stamp").str.tail(8)),
        BY_DATE.with_columns(pl.col("stamp").str.to_datetime().dt.epoch("s") / 86_400 + 25_569),
        pl.concat([pl.DataFrame({"shake": ["mm/s"], "heat": ["°C"]}), BY_DATE], how="diagonal_relaxed"),
        BY_DATE.rename({"pump": "q", "stamp": "r"}),
        BY_CYCLE.rename({"pump": "q", "cycle": "r"}),
    ],
)
def test_lives_are_found_however_they_are_written(frame, tmp_path):
    line = history_of(frame, tmp_path).line
    remaining, ended = line.remaining
    assert sorted(line.machines) == [f"P{each}" for each in range(6)]
    assert line.life_begins.sum() == 18
    assert (line.life_begins & ended).sum() == 12
    assert np.allclose(np.sort(remaining[ended]), np.sort(_ended(PUMPS)["left"]))


def _ended(frame):
    return frame.filter(BROKE.max().over((CYCLE == 1).cum_sum()) == 1)


def test_a_countdown_tells_which_lives_go_on(tmp_path):
    frame = PUMPS.drop("stamp", "broke").with_columns(pump=(CYCLE == 1).cum_sum())
    history = history_of(frame, tmp_path)
    assert (history.line.life_begins & history.line.remaining[1]).sum() == 12
    assert left_out(history, True) == {"left"}


@pytest.mark.parametrize(
    ("separator", "pack"), [("  ", gzip.compress), ("\t", bytes), (",", bytes), (";", bytes)]
)
def test_bare_numbers_need_no_header(separator, pack, tmp_path):
    frame = _ended(PUMPS).select((CYCLE == 1).cum_sum().alias("unit"), "cycle", "shake", "heat")
    text = "".join(separator.join(map(str, row)) + "  \r\n" for row in frame.rows())
    (tmp_path / "bare").write_bytes(pack(text.encode()))
    history = read_history(tmp_path / "bare", HistoryOptions())
    assert roles(history) == ["column 1", "column 2", None, None]
    assert history.table.lines.tolist() == list(range(1, len(frame) + 1))


def test_what_is_written_after_a_failure_is_left_out_and_a_strong_sensor_stays(tmp_path):
    random, jam = np.random.default_rng(1), PRESSES["jam"].to_numpy()
    kind = random.integers(0, 2, len(jam))
    leaks = {
        "a": jam * kind,
        "b": jam * (1 - kind),
        "stray": np.isin(np.arange(len(jam)), np.flatnonzero(jam == 0)[:3]) * 1,
        "bill": jam * random.uniform(100, 900, len(jam)).round(),
        "spend": (random.normal(100, 5, len(jam)) + 3000 * jam).round(1),
        "speed": (1 - jam) * random.normal(1500, 50, len(jam)).round(),
        "cause": np.where(jam, "seal", "-"),
        "row": random.permutation(2 * len(jam))[: len(jam)],
        "code": [f"K{each}" for each in range(len(jam))],
    }
    honest = {
        "gap": (PRESSES["oil"] - PRESSES["water"]).round(1),
        "strong": (random.normal(0, 1, len(jam)) + 6 * jam).round(2),
        "lamp": (random.random(len(jam)) < 0.04 + 0.5 * jam) * 1,
    }
    frame = PRESSES.hstack(pl.DataFrame(leaks | honest))
    assert left_out(history_of(frame, tmp_path, failure="jam"), False) == set(leaks)
    assert left_out(history_of(frame, tmp_path, failure="jam", keep="speed, a"), False) == set(leaks) - {
        "speed",
        "a",
    }


def test_columns_that_know_the_end_of_a_life_are_left_out(tmp_path):
    leaks = {
        "capped": LEFT.clip(0, 20),
        "days": (LEFT / 24).round(2),
        "soon": LEFT < 10,
        "light": pl.when(LEFT < 5)
        .then(pl.lit("red"))
        .when(LEFT < 15)
        .then(pl.lit("amber"))
        .otherwise(pl.lit("green")),
        "used": CYCLE / (CYCLE + LEFT),
        "length": CYCLE + LEFT,
        "bill": BROKE * pl.col("hum"),
    }
    frame = PUMPS.with_columns(**leaks, exact_wear=(CYCLE / (CYCLE + LEFT)) ** 3)
    history = history_of(frame, tmp_path, failure="broke")
    assert left_out(history, True) == {*leaks, "left"}


def test_a_running_count_of_failures_is_no_input_to_a_risk(tmp_path):
    frame = BY_DATE.with_columns(tally=BROKE.cum_sum().over("pump"))
    assert left_out(history_of(frame, tmp_path), False) == {"tally"}


def test_the_public_labels_are_noticed_under_other_names_and_in_another_order(data, tmp_path):
    frame = pl.read_csv(data / "production" / "ai4i2020.csv").sample(fraction=1, shuffle=True, seed=0)
    frame.columns = [f"c{at}" for at in range(frame.width)]
    history = history_of(frame.select(sorted(frame.columns, reverse=True)), tmp_path)
    assert roles(history) == [None, None, None, "c8"]
    assert left_out(history, False) == {"c0", "c1", "c9", "c10", "c11", "c12", "c13"}


@pytest.mark.parametrize(
    ("frame", "options", "message"),
    [
        (
            PRESSES.with_columns(door=pl.col("hum") > 56),
            {},
            "any of 'jam', 'door'. Name it with the option fail",
        ),
        (
            BY_DATE.with_columns(motor=pl.col("pump")),
            {},
            "any of 'pump', 'motor'. Name it with the option mach",
        ),
        (PRESSES.drop("jam"), {}, "none of 'water', .* marks failures"),
        (PRESSES, {"failure": "jams"}, "no column 'jams'. Its columns are 'water'"),
        (PRESSES, {"failure": "grade"}, "marks 600 of 600 .* failed_value"),
        (PRESSES, {"failure": "jam", "time": "jam"}, "different columns"),
        (BY_DATE.drop("broke").with_columns(failure=None), {}, "'failure' marks 0 of"),
        (PRESSES.head(20), {}, "20 readings"),
        (PRESSES.select("jam", copy=JAM), {"failure": "jam"}, "no column is left .* 'copy' is set only at"),
        (BY_DATE.with_columns(pl.col("stamp").shift(1)), {}, "line 2: .* should give the time"),
        (PRESSES.with_columns(pl.col("oil").cast(str).shift(1, fill_value="ERR")), {}, "line 2: 'ERR' in"),
    ],
)
def test_a_doubtful_history_is_refused_with_the_way_out(frame, options, message, tmp_path):
    with pytest.raises(InputError, match=message):
        history_of(frame, tmp_path, **options).inputs(for_life=False)


END_S = pl.col("stamp").str.to_datetime().dt.epoch("s") + 3600 * LEFT
DATED = PUMPS.with_columns(epoch=END_S, serial_day=(END_S / 86_400 + 25_569).round(3))
WARNED = DATED.with_columns(broke=(LEFT < 5) * 1)


@pytest.mark.parametrize(
    ("frame", "for_life"),
    [
        (DATED.drop("cycle"), True),
        (DATED.drop("cycle", "pump"), True),
        (WARNED.drop("cycle", "pump"), False),
        (WARNED.drop("cycle", "pump", "stamp"), False),
    ],
)
def test_a_failures_date_and_the_time_left_are_left_out_with_or_without_machines(frame, for_life, tmp_path):
    history = history_of(frame, tmp_path, failure="broke")
    assert left_out(history, for_life) == {"left", "epoch", "serial_day"}


def test_an_ok_flag_is_left_out_or_read_the_right_way_round(tmp_path):
    wider = PRESSES.with_columns(OK=((JAM == 0) & (pl.col("hum") < 57)) * 1)
    assert left_out(history_of(wider, tmp_path, failure="jam"), False) == {"OK"}
    alone = history_of(PRESSES.with_columns(OK=1 - JAM).drop("jam"), tmp_path)
    assert alone.line.marks.tolist() == PRESSES["jam"].to_list()
