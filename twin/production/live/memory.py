"""The events that the live state rests on: each machine's latest as they came, and the rest thinned."""

import math
from typing import NamedTuple

import polars as pl

from twin.production.events import SCHEMA
from twin.production.kpis.counts import HAS_COUNT
from twin.production.kpis.parts import parts_of, with_products
from twin.production.kpis.sequence import in_order
from twin.production.live.state import Told, told_by
from twin.production.live.thinning import closing, steadied, thinned
from twin.production.shop import Shop

LATEST_KEPT = 100
"""Moments of each machine. An event that is later than that is put in its place by reading the archive."""


class Worked(NamedTuple):
    """One machine's parts for one step of one order."""

    machine: str
    order: str | None
    product: str | None
    stage: int | None
    good: float
    scrap: float
    last_s: float
    made_since_count: float
    """Since the stock of the product's material was last counted."""


class Memory:
    """For one shop and one count of its stock. Not for several threads at once."""

    def __init__(
        self,
        shop: Shop,
        counted_s: dict[str, float],
        digests: pl.DataFrame,
        whole: pl.DataFrame,
        now_s: float,
    ) -> None:
        self.shop, self.counted_s = shop, counted_s
        self._older = self._closing = self._latest = SCHEMA.to_frame()
        self._thinned_size = 0
        self._settled_s: dict[str, float] = {}
        self._worked: dict[str, list[Worked]] = {}
        self._uncounted = set(digests["machine"].unique())
        self.told: dict[str, Told] = {}
        # A whole day may lie among the digests, and none of its events is late.
        last_s = digests.group_by("machine").agg(last_s=pl.col("time").max())
        whole = steadied(in_order(whole)).join(last_s, "machine", "left", maintain_order="left")
        is_among = (pl.col("time") <= pl.col("last_s")).fill_null(False)
        among, after = (whole.filter(each).drop("last_s") for each in (is_among, ~is_among))
        self._keep_thinned(in_order(pl.concat([digests, among])), now_s)
        self.add(after, now_s)

    def add(self, rows: pl.DataFrame, now_s: float) -> bool:
        """Whether all found their place. Those among the thinned events cannot."""
        settled_s = pl.col("machine").replace_strict(
            self._settled_s, default=-math.inf, return_dtype=pl.Float64
        )
        timely = rows.filter(pl.col("time") > settled_s) if self._settled_s else rows
        self._uncounted.update(timely.filter(HAS_COUNT)["machine"].unique())
        self._latest = in_order(pl.concat([self._latest, timely]))
        if len(self._latest) > 2 * LATEST_KEPT * self._latest["machine"].n_unique():
            self._settle(now_s)
        both = pl.concat([self._closing, self._latest]).sort("machine", "time", maintain_order=True)
        self.told = told_by(with_products(both, self.shop), now_s)
        return len(timely) == len(rows)

    @property
    def has_new_counts(self) -> bool:
        return bool(self._uncounted)

    def worked(self) -> list[Worked]:
        """Counted by the KPIs' own engine, for the machines that have counted since the last call."""
        if self._uncounted:
            is_due = pl.col("machine").is_in(self._uncounted)
            rows = pl.concat([self._older.filter(is_due), steadied(self._latest.filter(is_due))])
            for (machine,), own in rows.partition_by("machine", as_dict=True).items():
                self._worked[machine] = self._count(machine, own.sort("time", maintain_order=True))
            self._uncounted = set()
        return [each for own in self._worked.values() for each in own]

    def _count(self, machine: str, rows: pl.DataFrame) -> list[Worked]:
        counted_s = {
            each.name: self.counted_s.get(each.material or "", math.inf) for each in self.shop.products
        }
        since_s = pl.col("product").replace_strict(counted_s, default=math.inf, return_dtype=pl.Float64)
        made, scrap = pl.col("made").fill_nan(0), pl.col("scrap").fill_nan(0)
        totals = (
            parts_of(rows, machine, self.shop)
            .rows.with_columns(is_used=pl.col("time") > since_s)
            .group_by("order", "product", "stage")
            .agg(
                good=(made - scrap).sum(),
                scrap=scrap.sum(),
                last_s=pl.col("time").filter(made > 0).max().fill_null(0),
                used=made.filter("is_used").sum(),
            )
        )
        return [Worked(machine, *row) for row in totals.rows()]

    def _settle(self, now_s: float) -> None:
        is_old = pl.col("time").rank("dense", descending=True).over("machine") > LATEST_KEPT
        self._keep_thinned(steadied(self._latest).filter(is_old), now_s)
        self._latest = self._latest.filter(~is_old)

    def _keep_thinned(self, old: pl.DataFrame, now_s: float) -> None:
        if old.is_empty():
            return
        cuts_s = [*self.counted_s.values(), now_s]
        self._settled_s |= dict(old.group_by("machine").agg(pl.col("time").max()).rows())
        old = thinned(old, cuts_s)
        self._closing = closing(in_order(pl.concat([self._closing, old])), now_s)
        self._older = pl.concat([self._older, old])
        if self._thinned_size and len(self._older) > 2 * self._thinned_size:
            self._older, self._thinned_size = thinned(in_order(self._older), cuts_s), 0
        self._thinned_size = self._thinned_size or len(self._older)
