"""Where two sources tell the same thing of one machine at one time, only one of them may count.

States, counts and power are settled apart, so a list of stops and a log of counts complete each other.
"""

from collections.abc import Iterable

import polars as pl

from twin.production.events import END_S, Events
from twin.production.kpis.counts import COUNTERS, COUNTS

_TOPICS = {
    "state": ["state"],
    "counts": [*COUNTS, *COUNTERS],
    "power": ["power_kw"],
}
_TIME = pl.col("time")
_TICK_S = 1e-4


def closed(events: Events) -> Events:
    """A state that holds until the next row ends with its log, and not with whatever the site hears next."""
    is_last = _TIME.max().over("machine") == _TIME
    silence_s = pl.col("silence_s").fill_null(pl.when(is_last).then(END_S.max() - _TIME))
    return Events(events.rows.with_columns(silence_s))


def covered_by(rows: pl.DataFrame, across_silences: bool) -> pl.DataFrame:
    """Columns topic, machine, since_s and until_s: when the rows tell of that topic."""
    after_silence = ((_TIME + pl.col("silence_s")).shift() < _TIME).fill_null(False).over("machine")
    # A stretch's parts count at its end, so those at its start are another's.
    since_s = _TIME + _TICK_S * pl.col("holds_s").is_not_null()
    runs = rows.sort("time").with_columns(run=0 if across_silences else after_silence)
    runs = runs.with_columns(pl.col("run").cum_sum().over("machine"))
    return pl.concat(
        runs.filter(_tells(names))
        .group_by("machine", "run")
        .agg(since_s=since_s.min(), until_s=END_S.max())
        .select("machine", "since_s", "until_s", topic=pl.lit(topic))
        for topic, names in _TOPICS.items()
    )


def outside(events: Events, covers: Iterable[pl.DataFrame]) -> Events:
    """Without what the covers, from `covered_by`, tell already."""
    rows = events.rows
    if not (covers := list(covers)):
        return events
    spans = pl.concat(covers).sort("since_s")
    rows = rows.with_columns(end_s=END_S, had_topic=_tells_any()).sort("end_s")
    for topic, names in _TOPICS.items():
        reach = spans.filter(topic=topic).select(
            "machine", "since_s", pl.col("until_s").cum_max().over("machine")
        )
        rows = (
            rows.join_asof(reach, left_on="end_s", right_on="since_s", by="machine", check_sortedness=False)
            .with_columns(
                pl.when(~(pl.col("end_s") <= pl.col("until_s")).fill_null(False)).then(name).alias(name)
                for name in names
            )
            .drop("since_s", "until_s")
        )
    return Events(rows.filter(_tells_any() | ~pl.col("had_topic")).drop("end_s", "had_topic"))


def _tells(names: list[str]) -> pl.Expr:
    return pl.any_horizontal(pl.col(names).is_not_null())


def _tells_any() -> pl.Expr:
    return _tells([name for names in _TOPICS.values() for name in names])
