"""Which lot a simulated machine takes next, and where a finished one goes."""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import cache

from twin.demo.production.state import Lot, PlantState
from twin.production.schedules.plan import Operation
from twin.production.shop import Order, Shop, Step, Way

QueueOf = Callable[[str], Sequence[Operation]]
LARGEST_BUFFER = 30


class Choices:
    """At one moment. The adopted schedule's order holds; what it leaves out goes by its order's release.

    No machine stands still for a lot that the schedule wants first, and that has not come.
    """

    def __init__(self, shop: Shop, state: PlantState, released: Sequence[Order], queue_of: QueueOf) -> None:
        self._shop, self._state, self._released, self._queue_of = shop, state, released, queue_of
        self._turns = cache(self._planned_turns)

    def step_of(self, lot: Lot) -> Step:
        return self._shop.product_named[lot.product].steps[lot.step]

    def way(self, lot: Lot, machine: str) -> Way | None:
        return next((way for way in self.step_of(lot).ways if way.machine == machine), None)

    def lots_for(self, machine: str) -> list[Lot]:
        """Those that have a place there."""
        return [lot for lot in self._state.lots if (lot.bound_for or lot.at) == machine]

    def has_room(self, machine: str) -> bool:
        buffer = self._shop.machine_named[machine].buffer
        return len(self.lots_for(machine)) <= min(
            LARGEST_BUFFER if buffer is None else buffer, LARGEST_BUFFER
        )

    def unstarted(self, machine: str) -> list[Lot]:
        """The next lot of each released order that this machine is to begin."""
        lots = []
        for order in self._released:
            if (left := order.quantity - self._state.started.get(order.name, 0)) > 0:
                product = self._shop.product_named[order.product]
                lot = Lot(order.name, product.name, min(left, product.lot_size), machine)
                if self.way(lot, machine) and machine in (self._planned_machines(lot) or [machine]):
                    lots.append(lot)
        return lots

    def first_of(self, lots: Iterable[Lot], machine: str) -> Lot | None:
        def turn(lot: Lot) -> tuple[float, int]:
            planned = self._turns(machine).get((lot.order, lot.step), [math.inf])
            return planned[0], next(
                (at for at, each in enumerate(self._released) if each.name == lot.order), 0
            )

        return min(lots, key=turn, default=None)

    def goals(self, lot: Lot) -> list[str]:
        """The machines for its next step, the best first."""

        def busy_s(way: Way) -> float:
            ahead = self.lots_for(way.machine)
            return (len(ahead) + 1) * lot.parts * way.cycle_s

        by_load = [way.machine for way in sorted(self.step_of(lot).ways, key=busy_s)]
        return self._planned_machines(lot)[:1] or by_load

    def _planned_machines(self, lot: Lot) -> list[str]:
        """Those with a turn for such a lot that no other has taken, the earliest first."""
        free = []
        for way in self.step_of(lot).ways:
            if turns := self._turns(way.machine).get((lot.order, lot.step)):
                taken = sum(
                    (each.order, each.step) == (lot.order, lot.step) and each.stage != "blocking"
                    for each in self.lots_for(way.machine)
                )
                free += [(start_s, way.machine) for start_s in turns[taken : taken + 1]]
        return [machine for _, machine in sorted(free)]

    def _planned_turns(self, machine: str) -> dict[tuple[str, int], list[float]]:
        """The planned starts by order and step, as an order's lots are all alike."""
        turns: dict[tuple[str, int], list[float]] = {}
        for each in self._queue_of(machine):
            turns.setdefault((each.order, each.step), []).append(each.start_s)
        return turns
