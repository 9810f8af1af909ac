"""The parts that one machine made: when, how many, for what and in what ideal time."""

from typing import NamedTuple

import numpy as np
import polars as pl

from twin.production.events import END_S
from twin.production.kpis.steps import Floats
from twin.production.shop import Shop

COUNTS = ("made", "good", "scrap")
HAS_COUNT = pl.any_horizontal(pl.col(*COUNTS, *(f"{name}_counter" for name in COUNTS)).is_not_null())


class Parts(NamedTuple):
    rows: pl.DataFrame
    """A row a count, by time: time, began_s, made, good, scrap (NaN if the machine does not tell them),
    order, product, step, stage (the step's index in the shop's routing) and ideal_cycle_s."""
    resets: int
    steps_back: int


def parts_of(rows: pl.DataFrame, machine: str, shop: Shop) -> Parts:
    counts, resets, steps_back = {}, 0, 0
    for name in COUNTS:
        readings = rows[f"{name}_counter"]
        rises = np.zeros(len(rows))
        if readings.count():
            where = readings.is_not_null().to_numpy()
            rises[where], reset, stepped_back = counter_rises(readings.drop_nulls().to_numpy())
            resets, steps_back = resets + reset, steps_back + stepped_back
        if readings.count() or rows[name].count():
            # A source that sends both tells the same parts twice.
            counts[name] = rises if readings.count() else rows[name].fill_null(0).to_numpy()
    counted = (
        _with_work(rows, shop)
        .with_columns(pl.Series(name, values) for name, values in _all_three(counts, len(rows)).items())
        .filter(rows.select(HAS_COUNT).to_series())
        .select(
            *COUNTS,
            *("order", "product", "step", "ideal_cycle_s"),
            time=END_S,
            began_s=pl.when(pl.col("holds_s").is_not_null())
            .then("time")
            .otherwise(pl.max_horizontal("work_since_s", pl.col("time").shift())),
        )
        .sort("time", maintain_order=True)
    )
    return Parts(_with_routing(counted, machine, shop), resets, steps_back)


def counter_rises(readings: Floats) -> tuple[Floats, int, int]:
    """The parts that each reading adds, and how often the counter was reset and how often it stepped back.

    A fall to nearer 0 than the last reading, or to what two usual readings add, is a reset. A smaller fall
    is a correction or a clock that was set back, and nothing counts until the counter is past its peak.
    """
    changes = np.diff(readings, prepend=readings[0])
    usual = np.median(changes[changes > 0]) if (changes > 0).any() else 0.0
    is_reset = (changes < 0) & ((readings <= -changes) | (readings <= 2 * usual))
    peaks = (
        pl.DataFrame({"reading": readings, "run": np.cumsum(is_reset)})
        .select(pl.col("reading").cum_max().over("run"))
        .to_series()
        .to_numpy()
    )
    rises = np.where(is_reset, readings, np.diff(peaks, prepend=peaks[0]))
    return rises, int(is_reset.sum()), int(((changes < 0) & ~is_reset).sum())


def _all_three(told: dict[str, Floats], length: int) -> dict[str, Floats]:
    made, good, scrap = (told.get(name, np.full(length, np.nan)) for name in COUNTS)
    if "made" not in told:
        made = good + scrap if "scrap" in told else good
    elif "good" not in told:
        good = made - scrap
    elif "scrap" not in told:
        scrap = made - good
    return {"made": made, "good": good, "scrap": scrap}


def _with_work(rows: pl.DataFrame, shop: Shop) -> pl.DataFrame:
    """Names what each event belongs to. A new product ends the order, and a new order ends the step."""
    products = {order.name: order.product for order in shop.orders}
    ordered = pl.col("order").replace_strict(products, default=None, return_dtype=pl.String)
    rows = rows.with_columns(product=pl.coalesce("product", ordered), is_new=pl.int_range(pl.len()) == 0)
    for name in ("product", "order", "step"):
        if rows[name].count():
            rows = rows.with_columns(_kept(name))
            rows = rows.with_columns(is_new=pl.col("is_new") | pl.col(name).ne_missing(pl.col(name).shift()))
    return rows.with_columns(
        _kept("ideal_cycle_s"), work_since_s=pl.when("is_new").then("time").forward_fill()
    )


def _kept(name: str) -> pl.Expr:
    """The column's last value, unless the work has changed since."""
    is_source = pl.col(name).is_not_null() | pl.col("is_new")
    return pl.col(name).gather(pl.when(is_source).then(pl.int_range(pl.len())).forward_fill())


def _with_routing(counted: pl.DataFrame, machine: str, shop: Shop) -> pl.DataFrame:
    names = ["product", "step"]
    known = pl.DataFrame(
        [(*work, *_routing(machine, shop, *work)) for work in counted.select(names).unique().rows()],
        {"product": pl.String, "step": pl.String, "stage": pl.Int64, "routed_s": pl.Float64},
        orient="row",
    )
    return (
        counted.join(known, on=names, how="left", nulls_equal=True, maintain_order="left")
        .with_columns(ideal_cycle_s=pl.coalesce("ideal_cycle_s", "routed_s"))
        .drop("routed_s")
    )


def _routing(
    machine: str, shop: Shop, product: str | None, step: str | None
) -> tuple[int | None, float | None]:
    """The stage and the ideal cycle, where all of the machine's work that fits the names agrees on them."""
    if product is not None and product not in shop.product_named:
        return None, None
    ways = [
        (each.name, stage, way.cycle_s)
        for made in (shop.products if product is None else [shop.product_named[product]])
        for stage, each in enumerate(made.steps)
        for way in each.ways
        if way.machine == machine
    ]
    fitting = [way for way in ways if way[0] == step] or ways
    stages, cycles_s = {way[1] for way in fitting}, {way[2] for way in fitting}
    return stages.pop() if len(stages) == 1 else None, cycles_s.pop() if len(cycles_s) == 1 else None
