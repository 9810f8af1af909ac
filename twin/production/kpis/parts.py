"""The parts that one machine made: when, how many, for what and in what ideal time."""

from typing import NamedTuple

import polars as pl

from twin.production.events import END_S
from twin.production.kpis.counts import COUNTERS, COUNTS, HAS_COUNT, counts_of
from twin.production.shop import Shop


class Parts(NamedTuple):
    rows: pl.DataFrame
    """A row a count, by time: time, began_s, made, good, scrap (NaN if the machine does not tell them),
    order, product, step, stage (the step's index in the shop's routing) and ideal_cycle_s."""
    resets: int
    steps_back: int


def _kept(name: str) -> pl.Expr:
    """The column's last value, unless the work has changed since."""
    is_source = pl.col(name).is_not_null() | pl.col("is_new")
    return pl.col(name).gather(pl.when(is_source).then(pl.int_range(pl.len())).forward_fill())


# Made once, as making an expression takes longer than running it on a machine's week.
_KEPT = {name: _kept(name) for name in ("product", "order", "step", "ideal_cycle_s")}
_READ = ["time", "holds_s", "counter_id", *COUNTS, *COUNTERS, *_KEPT]
_IS_FIRST = pl.int_range(pl.len()) == 0
_WORK_SINCE_S = pl.when("is_new").then("time").forward_fill()
_BEGAN_S = (
    pl.when(pl.col("holds_s").is_not_null())
    .then("time")
    .otherwise(pl.max_horizontal("work_since_s", pl.col("time").shift()))
)


def parts_of(rows: pl.DataFrame, machine: str, shop: Shop) -> Parts:
    counted = _with_work(rows[_READ], shop).filter(HAS_COUNT)
    counts, resets, steps_back = counts_of(counted)
    counted = counted.select(
        *(pl.Series(name, counts[name]) for name in COUNTS), *_KEPT, time=END_S, began_s=_BEGAN_S
    )
    if not counted["time"].is_sorted():
        counted = counted.sort("time", maintain_order=True)
    return Parts(_with_routing(counted, machine, shop), resets, steps_back)


def with_products(rows: pl.DataFrame, shop: Shop) -> pl.DataFrame:
    """An event that names only its order has that order's product."""
    if not rows["order"].count():
        return rows
    named = set(rows["order"].unique())
    products = {order.name: order.product for order in shop.orders if order.name in named}
    ordered = pl.col("order").replace_strict(products, default=None, return_dtype=pl.String)
    return rows.with_columns(product=pl.coalesce("product", ordered))


def _with_work(rows: pl.DataFrame, shop: Shop) -> pl.DataFrame:
    """Names what each event belongs to. A new product ends the order, and a new order ends the step."""
    rows = with_products(rows, shop).with_columns(is_new=_IS_FIRST)
    for name in ("product", "order", "step"):
        if rows[name].count():
            rows = rows.with_columns(_KEPT[name])
            rows = rows.with_columns(is_new=pl.col("is_new") | pl.col(name).ne_missing(pl.col(name).shift()))
    return rows.with_columns(_KEPT["ideal_cycle_s"], work_since_s=_WORK_SINCE_S)


def _with_routing(counted: pl.DataFrame, machine: str, shop: Shop) -> pl.DataFrame:
    names = ["product", "step"]
    if not any(counted[name].count() for name in names):
        stage, cycle_s = _routing(machine, shop, None, None)
        routed_s = pl.coalesce("ideal_cycle_s", pl.lit(cycle_s, pl.Float64))
        return counted.with_columns(stage=pl.lit(stage, pl.Int64), ideal_cycle_s=routed_s)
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
