"""Fewer events that tell the same about all other times.

Times before or after some events need only how many parts each job made in them, and how they left each
machine. Repeated states, power readings and all but a job's first and last counts can go.
"""

from collections.abc import Sequence

import numpy as np
import polars as pl

from twin.production.events import END_S, SCHEMA
from twin.production.kpis.counts import COUNTERS, COUNTS, HAS_COUNT, IS_OTHER_COUNTER, PAUSE_S, counter_rises
from twin.production.kpis.sequence import IS_FIRST

WORK = ("product", "order", "step")
_PAIRS = list(zip(COUNTS, COUNTERS, strict=True))

_TIME, _STATE, _ROW = pl.col("time"), pl.col("state"), pl.col("row")
IS_CHANGE = pl.col("holds_s").is_null()
HEARD_UNTIL_S = (_TIME + pl.col("silence_s")).fill_null(np.inf)
AFTER_SILENCE = IS_FIRST | (HEARD_UNTIL_S.shift() < _TIME)
"""Like all here, of rows that are `in_order`."""


def steadied(rows: pl.DataFrame) -> pl.DataFrame:
    """A counter that stepped back stays at its peak. Once thinned, that could pass for a reset."""
    for name in COUNTERS:
        read = rows.select("machine", "counter_id", name).with_row_index("row").drop_nulls(name)
        fell = read.filter(~IS_FIRST & (pl.col(name).diff() < 0))["machine"]
        for own in read.filter(pl.col("machine").is_in(fell.implode())).partition_by("machine"):
            has_risen = pl.Series(counter_rises(own, name).parts > 0)
            is_new = has_risen | (pl.col(name) == 0) | IS_FIRST | IS_OTHER_COUNTER
            peaks = own.select(pl.when(is_new).then(name).forward_fill()).to_series()
            rows = rows.with_columns(rows[name].clone().scatter(own["row"], peaks))
    return rows


def thinned(rows: pl.DataFrame, cuts_s: Sequence[float]) -> pl.DataFrame:
    """No part moves across a cut, and all that reaches past the last one stays."""
    rows = rows.with_row_index("row").with_columns(
        pl.when(pl.col(counter).is_null()).then(name).alias(name) for name, counter in _PAIRS
    )
    cuts = pl.lit(pl.Series(sorted(cuts_s), dtype=pl.Float64))
    is_crossing = cuts.search_sorted(_TIME, "left") != cuts.search_sorted(END_S, "right")
    naming = pl.any_horizontal(pl.col(*WORK, "ideal_cycle_s").is_not_null())
    named = rows.filter(naming).filter(_differs(*WORK, "ideal_cycle_s"))
    together = rows.filter(HAS_COUNT).filter(_SHARES_MOMENT)
    stands_alone = is_crossing | _among(together)
    starts_run = IS_FIRST | _among(named, _counted_otherwise(rows)) | (cuts.search_sorted(_TIME).diff() != 0)
    rows = rows.with_columns(starts=(starts_run | stands_alone | stands_alone.shift()).fill_null(True))
    rows = rows.with_columns(run=pl.col("starts").cum_sum())

    kept = [rows.filter("starts"), *_last_words(rows, max(cuts_s))]
    run = pl.col("run")
    is_end = run.ne_missing(run.shift()) | run.ne_missing(run.shift(-1))
    for name, counter in _PAIRS:
        plain = rows.select("row", "run", name).drop_nulls()
        breaks = (pl.col(counter).diff() < 0) | IS_OTHER_COUNTER
        if len(plain):
            breaks |= _TIME.diff() > PAUSE_S
        read = rows.select("row", "run", "time", "counter_id", counter).drop_nulls(counter)
        read = read.filter(is_end | breaks | breaks.shift(-1))
        # No plain count may move past a reading.
        before_reading = pl.lit(read["row"]).search_sorted(_ROW).diff().shift(-1) > 0
        kept += [read, plain.filter(is_end | before_reading)]
    rows = rows.with_columns(is_kept=_among(*kept))
    return _only_kept(rows.with_columns(_summed(rows, name) for name in COUNTS if rows[name].count()))


def closing(rows: pl.DataFrame, since_s: float) -> pl.DataFrame:
    """The few events that tell each machine's state, job and readings from that moment on, but no counts."""
    rows = rows.with_row_index("row")
    return _only_kept(rows.with_columns(is_kept=_among(*_last_words(rows, since_s))))


def _differs(*names: str) -> pl.Expr:
    return IS_FIRST | pl.any_horizontal(pl.col(name).ne_missing(pl.col(name).shift()) for name in names)


_SHARES_MOMENT = ~_differs("time") | ~_differs("time").shift(-1, fill_value=True)


def _counted_otherwise(rows: pl.DataFrame) -> pl.DataFrame:
    """The counts that tell other things together than the count before them did."""
    told = {name: pl.any_horizontal(pl.col(name, counter).is_not_null()) for name, counter in _PAIRS}
    is_lone = pl.sum_horizontal(told.values()) == 1
    kinds = rows.filter(HAS_COUNT).select("row", "machine", **{name: told[name] & ~is_lone for name in told})
    return kinds.filter(_differs(*COUNTS))


def _among(*parts: pl.DataFrame) -> pl.Expr:
    return _ROW.is_in(pl.concat(part["row"] for part in parts).implode())


def _last_words(rows: pl.DataFrame, since_s: float) -> list[pl.DataFrame]:
    def last(part: pl.DataFrame, *of_each: pl.Expr) -> pl.DataFrame:
        return part.group_by("machine", *of_each).agg(_ROW.last())

    changes = rows.filter(_STATE.is_not_null(), IS_CHANGE)
    return [
        last(rows),
        rows.filter(AFTER_SILENCE | (since_s <= END_S)),
        last(changes, _STATE, pl.col("reason").fill_null("") != ""),
        last(changes.filter(_differs("state"))),
        # Which of a moment's states holds depends on the state before.
        changes.filter(_SHARES_MOMENT | _SHARES_MOMENT.shift(-1)),
        last(rows.filter(~IS_CHANGE).sort(END_S), _STATE),
        last(rows.filter(pl.col("power_kw").is_not_null()), IS_CHANGE),
        last(rows.drop_nulls("queue")),
        *(last(rows.drop_nulls(name)) for name in WORK),
        *(last(rows.drop_nulls(name).filter(_differs(name))) for name in WORK),
    ]


def _summed(rows: pl.DataFrame, name: str) -> pl.Series:
    """The parts of the counts that go are added to the next one that stays."""
    count = pl.col(name)
    heir = pl.when(pl.col("is_kept") & count.is_not_null()).then(_ROW).backward_fill()
    return rows.select(pl.when(count.is_not_null()).then(count.sum().over(heir))).to_series()


def _only_kept(rows: pl.DataFrame) -> pl.DataFrame:
    """Each is heard for as long as those that went after it were."""
    is_kept = pl.col("is_kept")
    until_s = pl.when(is_kept.shift(-1, fill_value=True)).then(HEARD_UNTIL_S).backward_fill()
    silence_s = pl.when(until_s.is_finite()).then(until_s - _TIME)
    return rows.with_columns(silence_s=silence_s).filter(is_kept).select(SCHEMA.names())
