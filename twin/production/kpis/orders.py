"""Parts followed through their orders: output, work in progress, lead time, lateness and material flow."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from twin.production.kpis.history import History
from twin.production.kpis.results import Flow, Link, OrderKpis
from twin.production.kpis.steps import Floats, Steps
from twin.production.kpis.tally import known_rows, ratio, sums
from twin.production.shop import Shop
from twin.units import HOUR_S

_TIME, _STAGE = pl.col("time"), pl.col("stage")


def ordered_parts(histories: Sequence[History]) -> pl.DataFrame:
    """The counts that name an order, by time. Parts that nobody graded move on as good ones."""
    scrap = pl.col("scrap").fill_nan(0)
    naming = [each for each in histories if each.parts.rows["order"].count()]
    return pl.concat(
        each.parts.rows.filter(pl.col("order").is_not_null(), pl.col("made").is_not_nan())
        .select("time", "began_s", "order", "step", "stage", "made", scrap, good=pl.col("made") - scrap)
        .with_columns(machine=pl.lit(each.machine))
        for each in naming or histories[:1]
    ).sort("time", maintain_order=True)


def order_kpis(
    parts: pl.DataFrame, shop: Shop, windows_s: Floats, counted_s: Floats, shift_s: Floats, last_s: float
) -> list[OrderKpis]:
    """For the windows of `tally_of`, with the shift time in each. It needs the shop's orders."""
    moves = _moves(parts, shop)
    if moves.is_empty():
        return [OrderKpis()] * len(windows_s)
    orders = _orders(moves)
    done = orders.filter("is_whole", pl.col("done_s").is_not_null())
    # An order is judged when it is done or falls due, whichever is first.
    judged = orders.filter("is_whole", pl.col("due_s").is_not_null()).select(
        time=pl.min_horizontal("done_s", "due_s"),
        on_time=(pl.col("done_s") <= pl.col("due_s")).fill_null(False),
    )
    judged = judged.filter(last_s >= _TIME)

    def total(rows: pl.DataFrame, when: str, value: pl.Expr) -> Floats:
        rows = rows.select(when, value=value.cast(pl.Float64)).sort(when)
        return sums(rows["value"].to_numpy(), np.searchsorted(rows[when].to_numpy(), counted_s, "right"))

    finished, finished_orders = total(moves, "time", pl.col("finished")), total(done, "done_s", pl.lit(1))
    logged_s = windows_s.clip(orders["began_s"].to_numpy().min(), last_s)
    is_logged = logged_s[:, 1] > logged_s[:, 0]
    columns = {
        "finished_parts": finished,
        "finished_parts_per_h": ratio(finished * HOUR_S, shift_s),
        "parts_in_progress": ratio(
            _in_progress(moves, orders, last_s).within(logged_s), np.diff(logged_s)[:, 0]
        ),
        "finished_orders": finished_orders,
        "lead_time_s": ratio(total(done, "done_s", pl.col("done_s") - pl.col("began_s")), finished_orders),
        "on_time_share": ratio(total(judged, "time", pl.col("on_time")), total(judged, "time", pl.lit(1))),
    }
    rows = known_rows({name: np.where(is_logged, values, np.nan) for name, values in columns.items()})
    return [OrderKpis.model_validate(row) for row in rows]


def _moves(parts: pl.DataFrame, shop: Shop) -> pl.DataFrame:
    """Adds to each count the parts that it brought into the shop, finished, and took out of it."""
    orders = pl.DataFrame(
        [
            (each.name, each.quantity, each.due_s, len(shop.product_named[each.product].steps) - 1)
            for each in shop.orders
        ],
        {"order": pl.String, "quantity": pl.Float64, "due_s": pl.Float64, "last_stage": pl.Int64},
        orient="row",
    )
    finished = pl.col("good") * (pl.col("last_stage") == _STAGE)
    return (
        parts.drop_nulls("stage")
        .join(orders, on="order", maintain_order="left")
        .with_columns(
            entered=pl.col("made") * (_STAGE == 0), finished=finished, left=finished + pl.col("scrap")
        )
    )


def _orders(moves: pl.DataFrame) -> pl.DataFrame:
    """A row an order. It is whole unless more parts left than were seen to enter: it began before the log."""
    left = pl.col("left").cum_sum()
    unseen = (pl.col("left").sum() - pl.col("entered").sum()).clip(0)
    return moves.group_by("order", maintain_order=True).agg(
        pl.col("began_s").min(),
        pl.col("due_s").first(),
        done_s=_TIME.filter(left >= pl.col("quantity")).first(),
        unseen=unseen,
        is_whole=(unseen == 0) & (pl.col("entered").sum() > 0),
    )


def _in_progress(moves: pl.DataFrame, orders: pl.DataFrame, last_s: float) -> Steps:
    changes = pl.concat(
        [
            orders.select(time=pl.col("began_s").min(), change="unseen"),
            moves.select(time="began_s", change="entered"),
            moves.select("time", change=-pl.col("left")),
        ]
    ).sort("time", maintain_order=True)
    return Steps(
        np.append(changes["time"].to_numpy(), last_s), np.append(changes["change"].cum_sum().to_numpy(), 0)
    )


def flow_of(parts: pl.DataFrame, since_s: float, until_s: float) -> Flow:
    """A step's parts came from the machines of the order's step before, in proportion to their good parts."""
    if parts.is_empty():
        return Flow(layers=[], links=[])
    # An order that the shop does not route took its steps in the order in which they began.
    parts = parts.with_columns(step=pl.coalesce("step", "machine"))
    work = parts.group_by("order", "step", "stage", "machine", maintain_order=True).agg(
        pl.col("began_s").min(),
        pl.col("good").sum(),
        worked=pl.col("made").filter(_TIME.is_between(since_s, until_s, "right")).sum(),
    )
    work = work.with_columns(pl.col("began_s").min().over("order", "step")).with_columns(
        stage=pl.when(_STAGE.is_null().any().over("order"))
        .then(pl.col("began_s").rank("dense").over("order"))
        .otherwise(_STAGE)
    )
    sources = work.filter(pl.col("good") > 0).select(
        "order",
        _STAGE + 1,
        source="machine",
        share=pl.col("good") / pl.col("good").sum().over("order", "stage"),
    )
    links = (
        work.join(sources, on=["order", "stage"], maintain_order="left_right")
        .group_by("source", target="machine")
        .agg(parts=(pl.col("worked") * pl.col("share")).sum().round(6))
        .filter(pl.col("parts") > 0, pl.col("source") != pl.col("target"))
        .sort(-pl.col("parts"), "source", "target")
    )
    import networkx as nx  # here, or it would slow the server's start

    loops = nx.condensation(nx.DiGraph(links.select("source", "target").rows()))
    layers = [
        sorted(machine for loop in layer for machine in loops.nodes[loop]["members"])
        for layer in nx.topological_generations(loops)
    ]
    return Flow(layers=layers, links=[Link(**row) for row in links.rows(named=True)])
