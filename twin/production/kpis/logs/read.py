"""From a log to events, settling what its counts and the gaps between its rows mean."""

from pathlib import Path
from typing import NamedTuple

import polars as pl

from twin.production.calendar import shift_spans
from twin.production.events import END_S, Events
from twin.production.kpis.counts import COUNTS
from twin.production.kpis.logs.cells import fields_of
from twin.production.kpis.logs.contents import Log, look_into
from twin.production.kpis.logs.options import LogOptions
from twin.production.shop import Shop
from twin.units import DAY_S
from twin.wording import listed

MISSED_ROWS = 3
"""A regular log is silent after this many of its usual intervals."""
_SURE_OF_COUNTER = 12
"""So many changes, nearly all upwards, do not happen by chance."""
_TIME, _STATE, _HOLDS_S = pl.col("time"), pl.col("state"), pl.col("holds_s")


class Reading(NamedTuple):
    events: Events
    notes: list[str]
    """Every guess that was made."""


def read_log(
    path: Path, options: LogOptions, shop: Shop, since_s: float | None = None, until_s: float | None = None
) -> Reading:
    """Times with no zone are in the shop's. The period matters only to a list of stops, which has no ends."""
    return events_of(look_into(path, options), options, shop, since_s, until_s)


def events_of(
    log: Log, options: LogOptions, shop: Shop, since_s: float | None = None, until_s: float | None = None
) -> Reading:
    if log.contents.questions:
        raise log.table.source.error("\nAlso, ".join(log.contents.questions))
    notes = [*log.table.notes, *_mapping_notes(log)]
    fields = fields_of(log, options, shop)
    if "machine" not in fields:
        only = shop.machines[0].name if len(shop.machines) == 1 else "Machine"
        fields = fields.with_columns(machine=pl.lit(options.machine or only))
    rows = Events.from_columns(fields).rows.sort("machine", "time")
    ideal_s = pl.col("ideal_cycle_s")
    rows = rows.with_columns(ideal_s.replace(0, None).fill_null(pl.lit(options.ideal_cycle_s, pl.Float64)))
    rows = _blank_scrap_as_none(_with_counters(rows, log, options, notes), notes)
    has_ends = "holds_s" in fields
    if options.reports and has_ends != (options.reports in ("stops", "stretches")):
        needs = "has no" if not has_ends else "has a"
        raise log.table.source.error(
            f"it {needs} column of ends or durations, so --reports {options.reports} does not fit."
        )
    if not has_ends:
        return Reading(Events(_with_silence(rows, options, notes)), notes)
    rows = _closed(rows, notes)
    if options.reports == "stretches" or (not options.reports and (rows["state"] == "running").any()):
        notes.append("Time that no row covers is unknown. If the machines ran then, give --reports stops.")
        return Reading(Events(rows), notes)
    notes.append("The rows are stops, and the machines ran between them. If not, give --reports stretches.")
    return Reading(Events(_running_between(rows, shop, since_s, until_s)), notes)


def _mapping_notes(log: Log) -> list[str]:
    columns, values = log.contents.columns, log.contents.values
    notes = ["Columns: " + ", ".join(f"{each.role}={each.name}" for each in columns if each.role) + "."]
    if unused := [each.name for each in columns if not each.role]:
        notes.append(f"Not used: {listed(unused, 30)}. To use one, give --column ROLE=NAME.")
    if renamed := [
        f"{each.value[:60]}={each.state}" for each in values if each.value.casefold() != each.state
    ]:
        notes.append(f"States: {listed(renamed, 30)}.")
    return notes


def _with_counters(rows: pl.DataFrame, log: Log, options: LogOptions, notes: list[str]) -> pl.DataFrame:
    """A count that keeps rising is a running counter, whatever its name."""
    guessed = [name for name in COUNTS if name in log.roles and name not in options.columns]
    rising = {}
    for name in guessed:
        changes = rows.drop_nulls(name).select(pl.col(name).diff().over("machine")).to_series()
        rises, falls = int((changes > 0).sum()), int((changes < 0).sum())
        if rises >= max(2 * falls, 1):
            rising[name] = rises, falls
    is_sure = any(rises >= max(_SURE_OF_COUNTER, 5 * falls) for rises, falls in rising.values())
    for name, (rises, falls) in rising.items():
        title = log.roles[name].name
        if is_sure:
            rows = rows.with_columns(
                pl.col(name).alias(f"{name}_counter"), pl.lit(None, pl.Float64).alias(name)
            )
            notes.append(
                f"{title!r} keeps rising, so it is a running counter. If not, give --column '{name}={title}'."
            )
        elif rises >= max(2, 3 * falls):
            raise log.table.source.error(
                f"the column {title!r} may be a running counter, or the parts since the row before. "
                f"Give --column '{name}_counter={title}' or --column '{name}={title}'."
            )
    return rows


def _blank_scrap_as_none(rows: pl.DataFrame, notes: list[str]) -> pl.DataFrame:
    """People leave the cell empty for 0. A machine whose cells are all empty tells nothing."""
    scrap = pl.col("scrap")
    is_lone = pl.sum_horizontal(pl.col("made", "good", "made_counter", "good_counter").is_not_null()) == 1
    is_blank = is_lone & scrap.is_null() & scrap.is_not_null().any().over("machine")
    if not (rows["scrap"].count() and (blanks := rows.select(is_blank.sum()).item())):
        return rows
    notes.append(f"Counts whose scrap is left empty, and taken as 0: {blanks:,}.")
    return rows.with_columns(scrap=pl.when(is_blank).then(0.0).otherwise(scrap))


def _with_silence(rows: pl.DataFrame, options: LogOptions, notes: list[str]) -> pl.DataFrame:
    told = (
        # With no states, such as in a log of power, the pace of the rows alone decides.
        rows.select("machine", "time", state=_STATE if rows["state"].count() else pl.lit("running"))
        .drop_nulls()
        .filter(_TIME.ne_missing(_TIME.shift()) | pl.col("machine").ne_missing(pl.col("machine").shift()))
        .with_columns(gap_s=_TIME.diff().over("machine"), repeats=(_STATE.shift() == _STATE).over("machine"))
        .drop_nulls()
    )
    if options.reports == "changes" or not (options.reports or options.silence_s or _is_regular(told)):
        notes.append("A state holds until the next row, as rows report changes. If not, give --silence-s.")
        return rows
    usual_s = told.group_by("machine").agg(pl.col("gap_s").median()).select(pl.col("gap_s").max()).item()
    silence_s = options.silence_s or MISSED_ROWS * (usual_s or 0)
    notes.append(
        f"A machine is unknown after {silence_s:,g} s with no row. For another limit give --silence-s, "
        "or --reports changes for none."
    )
    return rows.with_columns(silence_s=pl.lit(silence_s, pl.Float64))


def _is_regular(told: pl.DataFrame) -> bool:
    """Whether states are repeated at a steady pace, or stops are repeated at all. A row a part is neither."""
    gap_s, repeats = pl.col("gap_s"), pl.col("repeats")
    after = told.with_columns(usual_s=gap_s.median().over("machine")).with_columns(
        is_steady=(gap_s - pl.col("usual_s")).abs() <= 0.1 * pl.col("usual_s"),
        resumes=~repeats & (_STATE == "running"),
    )
    repeated = after.filter(repeats)
    if len(repeated) < max(3, 0.3 * len(told)):
        return False
    ended_stops = after.filter("resumes")
    is_quiet_in_stops = (
        len(ended_stops) > 0 and (ended_stops["gap_s"] > MISSED_ROWS * ended_stops["usual_s"]).all()
    )
    if (repeated["state"] != "running").any():
        return True
    return not is_quiet_in_stops and 2 * repeated["is_steady"].sum() >= len(repeated)


def _closed(rows: pl.DataFrame, notes: list[str]) -> pl.DataFrame:
    is_open = _HOLDS_S.is_null() & _STATE.is_not_null()
    if count := rows.select(is_open.sum()).item():
        notes.append(
            f"Rows with no end: {count:,}. Each lasts until its machine's next row, or the log's end."
        )
    next_s = pl.when(_TIME.shift(-1) > _TIME).then(_TIME.shift(-1)).backward_fill().over("machine")
    return rows.with_columns(
        holds_s=pl.when(is_open).then(next_s.fill_null(END_S.max()) - _TIME).otherwise(_HOLDS_S)
    )


def _running_between(
    stops: pl.DataFrame, shop: Shop, since_s: float | None, until_s: float | None
) -> pl.DataFrame:
    """The list covers the shifts of its first and last stop, and up to a day more of the given period."""
    first_s, last_s = Events(stops).span_s
    start_s = first_s if since_s is None else max(min(since_s, first_s), first_s - DAY_S)
    end_s = last_s if until_s is None else min(max(until_s, last_s), last_s + DAY_S)
    if shop.shifts:
        around = [
            each for at_s in (first_s, last_s) for each in shift_spans(shop, at_s - DAY_S, at_s + DAY_S)
        ]
        start_s = min([start_s, *(each.start_s for each in around if each.end_s > first_s)])
        end_s = max([end_s, *(each.end_s for each in around if each.start_s < last_s)])
    ends = stops.select("machine").unique().join(pl.DataFrame({"time": [start_s, end_s]}), how="cross")
    return pl.concat([stops, Events.from_columns(ends.with_columns(state=pl.lit("running"))).rows])
