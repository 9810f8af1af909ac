"""Which part of the history is asked for."""

from dataclasses import dataclass, replace
from typing import Self

import polars as pl
from pydantic import ConfigDict, Field

from twin.errors import InputError
from twin.messages import Floor, Kind, Message, Name
from twin.production.calendar import Span
from twin.production.kpis.periods import PeriodName, moment_s, span_of
from twin.production.shop import Shop
from twin.tracking.tags import Tags

MOST_TAGS = 100


class Query(Message):
    """As a route or the page gives it. What is left out does not narrow it."""

    model_config = ConfigDict(extra="forbid")

    period: PeriodName | None = None
    since: str | None = None
    until: str | None = None
    floor: Floor | None = None
    tag: list[Name] = Field(default=[], max_length=MOST_TAGS)
    kind: Kind | None = None
    group: Name | None = None


@dataclass(frozen=True)
class Selection:
    """The rows after `since_s`, up to and with `until_s`."""

    since_s: float
    until_s: float
    floor: str | None = None
    assets: frozenset[str] | None = None
    kind: Kind | None = None

    def during(self, since_s: float, until_s: float) -> Self:
        return replace(self, since_s=since_s, until_s=until_s)

    @property
    def holds(self) -> pl.Expr:
        conditions = [
            pl.col("time_ms") > round(1000 * self.since_s),
            pl.col("time_ms") <= round(1000 * self.until_s),
            *(pl.col(name) == value for name, value in (("floor", self.floor), ("kind", self.kind)) if value),
        ]
        if self.assets is not None:
            conditions.append(pl.col("asset").is_in(list(self.assets)))
        return pl.all_horizontal(conditions)


def selection_of(query: Query, tags: Tags, shop: Shop, now_s: float, kept_s: Span) -> Selection:
    assets = frozenset(map(tags.id_of, query.tag)) if query.tag else None
    if query.group:
        if query.group not in tags.groups():
            raise InputError(f"No tag is in the group {query.group!r}.")
        assets = frozenset(each for each in assets or tags.naming.tags if tags.group_of(each) == query.group)
    floor = None if query.floor is None else str(query.floor)
    return Selection(*_span_s(query, shop, now_s, kept_s), floor, assets, query.kind)


def _span_s(query: Query, shop: Shop, now_s: float, kept_s: Span) -> Span:
    if query.period:
        if query.since or query.until:
            raise InputError("Give either a period's name, or since and until.")
        if span_s := span_of(query.period, shop, now_s, kept_s):
            return span_s
        raise InputError("No shift is running now.")
    since_s, until_s = (
        otherwise_s if text is None else moment_s(text, shop.time_zone)
        for text, otherwise_s in zip((query.since, query.until), kept_s, strict=True)
    )
    if query.since and query.until and since_s >= until_s:
        raise InputError("The period must end after it starts.")
    return since_s, until_s
