"""What is known of a machine at this moment. None always means unknown."""

from collections import defaultdict
from typing import NamedTuple

import polars as pl

from twin.production.events import END_S, SCHEMA, STATES, State
from twin.production.kpis.sequence import IS_FIRST
from twin.production.live.thinning import AFTER_SILENCE, HEARD_UNTIL_S, IS_CHANGE, WORK


class MachineNow(NamedTuple):
    name: str
    state: State
    reason: str
    since_s: float | None
    heard_s: float | None
    order: str | None
    product: str | None
    step: str | None
    queue: int | None
    """Lots that wait for it."""
    power_kw: float | None
    sensors: dict[str, float]
    """The latest of each."""


class Told(NamedTuple):
    """What a machine's events say, whatever the time is now."""

    heard_s: float
    heard_until_s: float
    state: State
    reason: str | None
    since_s: float
    order: str | None
    product: str | None
    step: str | None
    queue: float | None
    power_kw: float | None
    stretches: list["Stretch"]


class Stretch(NamedTuple):
    state: State
    reason: str | None
    since_s: float
    until_s: float
    power_kw: float | None


def told_by(rows: pl.DataFrame, now_s: float) -> dict[str, Told]:
    """From rows that are `in_order`, by the KPIs' rules, for all machines at once."""
    time, state, row = pl.col("time"), pl.col("state"), pl.col("row")
    rows = _settled(rows.with_row_index("row")).with_columns(
        _held(pl.when(IS_CHANGE).then("state"), pl.lit("unknown", SCHEMA["state"])).alias("held"),
        _held(pl.when(IS_CHANGE).then("power_kw"), pl.lit(-1.0)).alias("held_kw"),
        _held(pl.col("queue"), pl.lit(-1.0)),
        until_s=HEARD_UNTIL_S,
        after_silence=AFTER_SILENCE,
    )
    changed = pl.col("after_silence") | pl.col("held").ne_missing(pl.col("held").shift())
    began = pl.when(changed).then(row).forward_fill()
    rows = rows.with_columns(
        since_s=time.gather(began),
        held_reason=pl.when(IS_CHANGE & state.is_not_null() & (pl.col("reason") != ""))
        .then("reason")
        .when(changed)
        .then(pl.lit(""))
        .forward_fill(),
    )
    stretches = defaultdict[str, list[Stretch]](list)
    lasting = rows.filter(state.is_not_null(), ~IS_CHANGE, now_s < END_S)
    for machine, *stretch in lasting.select(
        "machine", "state", "reason", time, END_S.alias("end"), "power_kw"
    ).rows():
        stretches[machine].append(Stretch._make(stretch))
    last = _with_work(rows).filter(IS_FIRST.shift(-1, fill_value=True))
    columns = ("machine", "time", "until_s", "held", "held_reason", "since_s", "order", "product", "step")
    readings = (pl.when(pl.col(name) >= 0).then(name) for name in ("queue", "held_kw"))
    return {
        machine: Told._make([*told, stretches[machine]])
        for machine, *told in last.select(*columns, *readings).rows()
    }


def machine_now(name: str, told: Told | None, sensors: dict[str, float], now_s: float) -> MachineNow:
    """Silence is unknown, not stopped."""
    machine = MachineNow(name, "unknown", "", None, None, None, None, None, None, None, {})
    if told is None:
        return machine
    stretches = [each for each in told.stretches if each.since_s <= now_s < each.until_s]
    if now_s > told.heard_until_s and not stretches:
        return machine._replace(since_s=told.heard_until_s, heard_s=told.heard_s)
    queue = None if told.queue is None else int(told.queue)
    work = told.order, told.product, told.step
    machine = MachineNow(
        name, told.state, told.reason or "", told.since_s, told.heard_s, *work, queue, told.power_kw, sensors
    )
    if not stretches:
        return machine
    over = max(stretches, key=lambda each: STATES.index(each.state))
    power_kw = told.power_kw if over.power_kw is None else over.power_kw
    return machine._replace(
        state=over.state, reason=over.reason or "", since_s=over.since_s, power_kw=power_kw
    )


def _held(told: pl.Expr, lost: pl.Expr) -> pl.Expr:
    return pl.coalesce(told, pl.when(AFTER_SILENCE).then(lost)).forward_fill()


def _settled(rows: pl.DataFrame) -> pl.DataFrame:
    """One state a moment. One that comes with the state before it was a blip within the clock's tick."""
    state, time = pl.col("state"), pl.col("time")
    is_first = IS_FIRST | time.ne_missing(time.shift())
    is_last = is_first.shift(-1, fill_value=True)
    told = rows.filter(state.is_not_null(), IS_CHANGE)
    if told.select(is_first.all()).item():
        return rows
    before = pl.when(is_first & is_last).then(state).forward_fill().over("machine")
    blips = told.sort("machine", time, state.eq_missing(before), state, "reason").filter(~is_last)["row"]
    return rows.with_columns(pl.when(~pl.col("row").is_in(blips.implode())).then(state))


def _with_work(rows: pl.DataFrame) -> pl.DataFrame:
    """A new product ends the order, and a new order ends the step."""
    is_new = IS_FIRST
    for name in WORK:
        is_source = pl.col(name).is_not_null() | is_new
        rows = rows.with_columns(pl.col(name).gather(pl.when(is_source).then("row").forward_fill()))
        is_new |= pl.col(name).ne_missing(pl.col(name).shift())
    return rows
