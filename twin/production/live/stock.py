"""Material on hand: what a person last counted, plus deliveries, less what first steps have used since."""

import threading
from collections.abc import Mapping, Sequence

from twin.production.live.memory import Worked
from twin.production.shop import Shop
from twin.store.database import Database

MOST_ON_HAND = 1e12
MARKS_KEPT = 1000
_SETTING, _MARKS_SETTING = "deliveries", "latest deliveries"


class Stock:
    def __init__(self, database: Database) -> None:
        self._database, self._changing = database, threading.Lock()
        self._delivered: dict[str, list[float]] = database.setting(_SETTING) or {}
        """For each material, when it was counted and how much has come since."""
        self._marks: list[list[str]] = database.setting(_MARKS_SETTING) or []

    def deliver(self, material: str, amount: float, counted_s: Mapping[str, float], mark: str | None) -> None:
        """Nothing happens if one of the latest deliveries of the material had that mark."""
        with self._changing:
            if [material, mark] in self._marks:
                return
            totals = {name: [since_s, self._since(name, since_s)] for name, since_s in counted_s.items()}
            totals[material][1] += amount
            marks = [*self._marks, [material, mark]][-MARKS_KEPT:] if mark else self._marks
            with self._database.write():
                self._database.set_setting(_SETTING, totals)
                self._database.set_setting(_MARKS_SETTING, marks)
            self._delivered, self._marks = totals, marks

    def on_hand(
        self, shop: Shop, counted_s: Mapping[str, float], worked: Sequence[Worked]
    ) -> dict[str, float]:
        amounts = {
            each.name: each.on_hand + self._since(each.name, counted_s[each.name]) for each in shop.materials
        }
        for each in worked:
            product = shop.product_named.get(each.product or "")
            if each.stage == 0 and product and product.material:
                amounts[product.material] -= each.made_since_count * product.material_per_part
        return {name: min(max(0.0, amount), MOST_ON_HAND) for name, amount in amounts.items()}

    def _since(self, material: str, counted_s: float) -> float:
        since_s, amount = self._delivered.get(material, (None, 0.0))
        return amount if since_s == counted_s else 0.0
