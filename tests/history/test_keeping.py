import numpy as np
import polars as pl
import pytest
import sqlalchemy as sql

from tests.history.yard import START_S, Yard
from twin.access.acting import Actor, Role, acting
from twin.errors import Forbidden
from twin.history import blocks, views
from twin.history.history import Retention
from twin.history.rows import SCHEMA, STEPS_S
from twin.store.schema import position_blocks
from twin.units import DAY_S

SECONDS = 7_500


def wandering(assets=("ann", "bob", "cart"), since_s=START_S):
    """A row a second each for over two hours, with gaps."""
    rng, count = np.random.default_rng(0), SECONDS * len(assets)
    goes_on = (rng.random(count) > 0.002) & (np.arange(count) >= len(assets))
    rows = pl.DataFrame(
        {
            "asset": list(assets) * SECONDS,
            "time_ms": round(1000 * since_s) + 1000 * (1 + np.arange(count) // len(assets)),
            **{name: rng.integers(1, 500, count) for name in ("x_cm", "y_cm", "radius_cm")},
            "spent_ms": 1000 * goes_on,
            "walked_cm": rng.integers(0, 150, count) * goes_on,
        }
    )
    return rows.with_columns(kind=pl.lit("tag"), floor=pl.lit("0"), positions=1).select(*SCHEMA).cast(SCHEMA)


@pytest.fixture
def yard(database, monkeypatch):
    """Holds `wandering()`, its end still loose. Small limits make it span many blocks and pieces."""
    monkeypatch.setattr(blocks, "FULL_BLOCK", 3_000)
    monkeypatch.setattr(blocks, "PIECE", 5_000)
    yard = Yard(database, START_S + SECONDS)
    for part in wandering().iter_slices(4_700):
        yard.history.tidy()
        yard.history.add(part)
    return yard


def sums(rows):
    return rows.select(pl.col("spent_ms", "walked_cm").sum(), gaps=(pl.col("spent_ms") == 0).sum()).row(0)


def test_tidying_keeps_every_row_and_each_level_keeps_the_sums_and_gaps(yard):
    assert yard.rows().rename({"id": "asset"}).select(*SCHEMA).equals(wandering())
    levels = [yard.rows(step_s) for step_s in STEPS_S]
    assert {sums(rows) for rows in levels} == {sums(wandering())}
    assert len(levels[-1]) < len(levels[0]) / 100


@pytest.mark.parametrize("most_rows", [10**6, 1_000])
def test_distance_and_heat_add_up_whichever_level_is_read(yard, monkeypatch, most_rows):
    monkeypatch.setattr(views, "MOST_SUMMED", most_rows)
    selection = yard.select(since=str(START_S + 600), until=str(START_S + 4200), tag=["bob"])
    spent_ms, walked_cm, _ = sums(wandering().filter(selection.holds))
    [bob] = views.distances(yard.history, selection)
    assert (bob.id, bob.walked_m, bob.tracked_s) == ("bob", walked_cm / 100, spent_ms / 1000)
    assert views.heat(yard.history, selection).cells["spent_s"].sum() == pytest.approx(bob.tracked_s)
    assert sum(views.activity(yard.history, selection).walked_m) == pytest.approx(bob.walked_m)


def test_too_many_paths_are_sampled_in_whole_stretches_from_all_of_the_period(yard, monkeypatch):
    monkeypatch.setattr(views, "MOST_DRAWN", 2_250)
    paths = views.paths(yard.history, yard.select())
    assert paths.share == pytest.approx(0.1)
    assert len(paths.rows) == pytest.approx(2_250, rel=0.05)
    assert paths.rows.select(pl.col("time_ms").diff().filter("joined").unique()).rows() == [(1000,)]
    assert np.ptp(paths.rows["time_ms"].to_numpy()) > 900 * SECONDS


def test_a_replay_has_the_rows_on_either_side_of_its_stretch(yard):
    selection = yard.select(since=str(START_S + 100.5), until=str(START_S + 102.5), tag=["ann"])
    times_s = views.replay(yard.history, selection).rows["time_ms"] / 1000 - START_S
    assert times_s.to_list() == pytest.approx([100, 101, 102, 103])


def test_erasing_leaves_no_trace_of_one_and_all_of_the_others(yard, database):
    for _ in range(2):
        yard.report({"ann": (1, 1)})
    yard.twin.erase("ann")
    yard.report({}, after_s=100)
    for row in database.read(sql.select(position_blocks)):
        assert "ann" not in pl.read_parquet(row.content)["asset"]
    others = wandering().filter(pl.col("asset") != "ann")
    assert {sums(yard.rows(step_s)) for step_s in STEPS_S} == {sums(others)}


def test_the_oldest_goes_past_the_age_limit_even_when_nothing_is_heard(yard):
    yard.report({}, after_s=29 * DAY_S - 3_600)
    yard.report({}, after_s=DAY_S)
    assert yard.history.kept().since_s == START_S + 3_601
    yard.report({}, after_s=3_601)
    assert yard.history.kept().megabytes == 0


def test_the_oldest_goes_past_the_size_limit(yard, monkeypatch):
    monkeypatch.setattr("twin.history.history.MEGABYTE", 1_000)
    yard.history.tidy()
    limit = round(yard.history.kept().megabytes / 2)
    yard.history.retain(Retention(megabytes=limit))
    assert 0.5 * limit < yard.history.kept().megabytes <= limit
    assert yard.rows()["time_ms"].max() == wandering()["time_ms"].max()


def test_only_an_admin_sets_the_limits_and_they_outlast_a_restart(database):
    history = Yard(database).history
    with acting(Actor("shift lead", Role.OPERATOR)), pytest.raises(Forbidden):
        history.retain(Retention(days=1))
    history.retain(Retention(days=2))
    assert Yard(database).history.retention.days == 2
