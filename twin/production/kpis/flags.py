"""What a reader should know before trusting a machine's figures, with the likely cause."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from twin.production.kpis.history import History
from twin.production.kpis.results import Flag
from twin.production.kpis.states import RUNNING
from twin.production.kpis.tally import Tally, ratio
from twin.production.shop import Shop
from twin.wording import listed

FULL_SPEED = 1.0005
"""Anything less is shown as 100.0%."""


def flags_of(history: History, tally: Tally, shop: Shop, since_s: float) -> Iterator[Flag]:
    """The tally's first window is the period, and the others are its shifts."""
    machine, parts = history.machine, history.parts
    if shop.machines and machine not in shop.machine_named:
        yield Flag(kind="not in shop", machine=machine, message="The shop has no machine of this name.")
    if early := _carried_in(history, tally, since_s):
        message = (
            f"Effectiveness is over 100%, as work on the first {early:,.0f} parts began before the period. "
            "Parts count when they are reported."
        )
        yield Flag(kind="carried in", machine=machine, message=message)
    elif cause := _too_fast(history, tally):
        yield Flag(kind="over 100%", machine=machine, message=cause)
    if tally.timed[0] > 0 and np.isnan(tally.ideal_s[0]):
        products = set(parts.rows["product"].filter(parts.rows["ideal_cycle_s"].is_null()).drop_nulls())
        which = f" for {listed(sorted(map(repr, products)), 3)}" if products else ""
        message = f"Effectiveness is unknown, as there is no ideal cycle time{which}."
        yield Flag(kind="no ideal cycle", machine=machine, message=message)
    made, good, scrap = tally.made[0], tally.good[0], tally.scrap[0]
    if good < 0 or scrap < 0 or abs(made - good - scrap) > 0.5:
        message = f"{made:,.0f} made, {good:,.0f} good and {scrap:,.0f} scrap cannot all be right."
        yield Flag(kind="counts disagree", machine=machine, message=message)
    if made > 0 and np.isnan(scrap) and parts.rows["scrap"].is_not_nan().any():
        message = "Quality is unknown, as some counts say nothing of scrap. Where there is none, send 0."
        yield Flag(kind="ungraded parts", machine=machine, message=message)
    if (untimed := made - tally.timed[0]) >= 1:
        message = (
            f"Parts counted outside working time or in an unknown state: {untimed:,.0f}. "
            "They are in the totals, but not in effectiveness or throughput."
        )
        yield Flag(kind="untimed parts", machine=machine, message=message)
    if parts.resets:
        message = f"Counter resets: {parts.resets:,}. Counting went on from 0."
        yield Flag(kind="counter", machine=machine, message=message)
    if parts.steps_back:
        message = (
            f"Small falls of a counter: {parts.steps_back:,}. A correction or a clock set back is likely, "
            "so counting went on from the earlier peak."
        )
        yield Flag(kind="counter", machine=machine, message=message)
    if history.repeats:
        yield Flag(kind="repeats", machine=machine, message=f"Repeated events left out: {history.repeats:,}.")


def _carried_in(history: History, tally: Tally, since_s: float) -> float:
    """The parts of a lot that the period's start cut through, if they explain a speed above the ideal."""
    running_s, ideal_s = tally.state_s[0, RUNNING], tally.ideal_s[0]
    if not ideal_s > FULL_SPEED * running_s > 0:
        return 0
    made = pl.col("made")
    lot = history.parts.rows.filter(pl.col("time") > since_s, pl.col("began_s") < since_s, made > 0).head(1)
    parts, lot_s = lot.select(made.sum(), lot_s=(made * pl.col("ideal_cycle_s")).sum()).row(0)
    return float(parts) if ideal_s - lot_s <= running_s else 0


def _too_fast(history: History, tally: Tally) -> str | None:
    running_s, ideal_s, timed = tally.state_s[0, RUNNING], tally.ideal_s[0], tally.timed[0]
    effectiveness = ratio(tally.ideal_s, tally.state_s[:, RUNNING])
    if not effectiveness[0] > FULL_SPEED:
        if shifts := int((effectiveness[1:] > FULL_SPEED).sum()):
            return (
                f"Shifts with an effectiveness over 100%: {shifts}. Parts count when they are reported, so "
                "some were probably made in the shift before, or one product's ideal cycle is too long."
            )
        return None
    counts = history.parts.rows.filter(history.parts.rows["made"] > 0)
    after_stop = history.states.just_before(counts["time"].to_numpy()) != RUNNING
    if (
        ideal_s - counts.select((counts["made"] * counts["ideal_cycle_s"]).filter(after_stop).sum()).item()
        < running_s
    ):
        cause = "Parts came while it was stopped: a state is mapped wrongly, or the ideal cycle is too long."
    elif effectiveness[0] > 20:
        cause = "The ideal cycle is probably in another unit or for a lot, or the count is a running counter."
    else:
        cause = "The ideal cycle is probably too long, or a cycle makes several parts."
    return (
        f"Effectiveness is {effectiveness[0]:.1%}: a part took {running_s / timed:.4g} s of running, "
        f"and its ideal cycle is {ideal_s / timed:.4g} s. {cause}"
    )
