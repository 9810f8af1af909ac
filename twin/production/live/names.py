"""Which machines report, and the shop's own spelling of the names in their events."""

import threading
from collections.abc import Iterable

import polars as pl

from twin.errors import InputError
from twin.production.rules import name_key
from twin.production.shop import Shop
from twin.store.database import Database

MOST_STRANGERS = 200
_SETTING = "machines that report"


class Spelling:
    """Names that differ from the shop's only in letter case or spaces become the shop's."""

    def __init__(self, shop: Shop, reporting: Iterable[str] = ()) -> None:
        self.shop = shop
        names = {
            "machine": [*reporting, *shop.machine_named],
            "order": [order.name for order in shop.orders],
            "product": list(shop.product_named),
            "step": [step.name for product in shop.products for step in product.steps],
        }
        self._spelt = {field: {name_key(name): name for name in own} for field, own in names.items()}
        self._exact = {field: set(own) for field, own in names.items()} | {"machine": set(shop.machine_named)}

    def of(self, field: str, name: str) -> str:
        return name if name in self._exact[field] else self._spelt[field].get(name_key(name), name)

    def applied(self, rows: pl.DataFrame) -> pl.DataFrame:
        for field in self._spelt.keys() & rows.columns:
            told = rows[field].drop_nulls().unique().to_list() if rows[field].count() else ()
            if others := {name: spelt for name in told if (spelt := self.of(field, name)) != name}:
                rows = rows.with_columns(pl.col(field).replace(others))
        return rows


class Reporting:
    """The machines that have sent an event themselves. One that is only in a log has no live state."""

    def __init__(self, database: Database) -> None:
        self._database, self._changing = database, threading.Lock()
        self.names: tuple[str, ...] = tuple(database.setting(_SETTING) or ())
        self._spelling = Spelling(Shop(), self.names)
        self._keys = set(map(name_key, self.names))

    def spelling(self, shop: Shop) -> Spelling:
        with self._changing:
            if self._spelling.shop is not shop:
                self._spelling = Spelling(shop, self.names)
            return self._spelling

    def admit(self, machines: Iterable[str], shop: Shop) -> None:
        new = {key: name for name in machines if (key := name_key(name)) not in self._keys}
        if not new:
            return
        with self._changing:
            known = set(map(name_key, shop.machine_named))
            strangers = [name for key, name in new.items() if key not in known and key not in self._keys]
            if strangers and len(strangers) + len(self._keys - known) > MOST_STRANGERS:
                raise InputError(
                    f"The shop has no machine {strangers[-1]!r}, and at most {MOST_STRANGERS} may report "
                    "without being in it. Add them on the Tables page."
                )
            self._keep((*self.names, *(name for key, name in new.items() if key not in self._keys)), shop)

    def forget(self, machines: Iterable[str], shop: Shop) -> None:
        if gone := set(map(name_key, machines)):
            with self._changing:
                self._keep(tuple(name for name in self.names if name_key(name) not in gone), shop)

    def _keep(self, names: tuple[str, ...], shop: Shop) -> None:
        self._database.set_setting(_SETTING, names)
        self.names, self._spelling = names, Spelling(shop, names)
        self._keys = set(map(name_key, names))
