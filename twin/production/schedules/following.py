"""What is left of a schedule, as the shop works through it.

Each standing numbers its lots anew, so work is struck off by the parts of an order that have passed a step.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from twin.production.schedules.plan import Operation
from twin.production.schedules.proposal import Proposal
from twin.production.shop import Order, Shop
from twin.production.standing import Standing

Task = tuple[str, int]
"""An order and one of its steps."""


class Ahead(NamedTuple):
    operations: dict[int, Operation]
    """By their place in the schedule, each with the parts that are left of it."""
    queues: dict[str, list[Operation]]
    lacking: list[str]
    """Orders that need work which the schedule does not hold."""
    altered: list[str]
    """Unfinished orders of the schedule that were changed or removed."""


class Follower:
    """For one thread at a time."""

    def __init__(self, proposal: Proposal, struck: Sequence[int] = ()) -> None:
        self.proposal, self._operations = proposal, proposal.schedule.operations
        self.struck = list(struck) or [0] * len(self._operations)
        """For each operation, the parts that are done."""
        self._orders = {order.name: order for order in proposal.shop.orders}
        self._places = defaultdict[Task, list[int]](list)
        for place, each in enumerate(self._operations):
            self._places[each.order, each.step].append(place)
        self._passed_at_first = _passed(proposal.shop, proposal.standing)
        self._running, self._looked_s = _running(proposal.standing), proposal.standing.now_s
        self._seen: object = None
        self._ahead = Ahead({}, {}, [], [])

    def look(self, shop: Shop, standing: Standing) -> Ahead:
        lots = [(lot.order, lot.step, lot.parts) for lot in standing.lots]
        seen = shop.orders, shop.products, dict(standing.done), lots
        running = _running(standing)
        if seen != self._seen:
            passed = _passed(shop, standing)
            for task in self._places.keys() & passed.keys():
                self._strike(task, passed[task] - self._passed_at_first[task], standing, running)
            self._ahead = self._left(shop, passed)
        self._seen, self._running, self._looked_s = seen, running, standing.now_s
        return self._ahead

    def _strike(
        self, task: Task, parts: int, standing: Standing, running: dict[tuple[Task, str], float]
    ) -> None:
        """A standing does not say which machine did the parts, so the likeliest operations go first."""
        places = self._places[task]
        if parts < sum(self.struck[place] for place in places):  # a count was corrected
            for place in places:
                self.struck[place] = 0
        if (parts := parts - sum(self.struck[place] for place in places)) <= 0:
            return
        unfinished = [place for place in places if self.struck[place] < self._operations[place].parts]
        next_on = {self._operations[place].machine: place for place in reversed(unfinished)}
        set_up = self._orders[task[0]].product, task[1]

        def doubt(place: int) -> int:
            machine = self._operations[place].machine
            was_left_s, left_s = self._running.get((task, machine)), running.get((task, machine))
            if next_on[machine] != place or was_left_s is None:
                return 2 if standing.set_up_for.get(machine) == set_up else 3
            if left_s is None or left_s > was_left_s:
                return 0  # the machine has just finished a lot
            was_due = self._looked_s + was_left_s <= standing.now_s
            return 1 if was_due else 4

        for place in sorted(unfinished, key=doubt):
            taken = min(parts, self._operations[place].parts - self.struck[place])
            self.struck[place] += taken
            parts -= taken

    def _left(self, shop: Shop, passed: dict[Task, int]) -> Ahead:
        orders = {order.name: order for order in shop.orders}
        needed = Counter({task: orders[task[0]].quantity - parts for task, parts in passed.items()})
        operations, queues, altered = {}, defaultdict(list), {}
        for place, each in enumerate(self._operations):
            if not (parts := each.parts - self.struck[place]):
                continue
            order = orders.get(each.order)
            if order != self._orders[each.order]:
                altered[each.order] = True
            parts = min(parts, needed[each.order, each.step])
            if order and parts > 0 and self._still_fits(shop, order, each):
                needed[each.order, each.step] -= parts
                operations[place] = each if parts == each.parts else each.model_copy(update={"parts": parts})
                queues[each.machine].append(operations[place])
        lacking = dict.fromkeys(order for (order, _), parts in needed.items() if parts > 0)
        return Ahead(operations, dict(queues), list(lacking), list(altered))

    def _still_fits(self, shop: Shop, order: Order, operation: Operation) -> bool:
        if order.product != self._orders[order.name].product:
            return False
        step, planned = (
            each.product_named[order.product].steps[operation.step] for each in (shop, self.proposal.shop)
        )
        return step.name == planned.name and any(way.machine == operation.machine for way in step.ways)


def _passed(shop: Shop, standing: Standing) -> dict[Task, int]:
    """The parts that no longer need each step. Scrap needs none."""
    passed = {
        (order.name, step): standing.done.get(order.name, 0)
        for order in shop.orders
        for step in range(len(shop.product_named[order.product].steps))
    }
    for lot in standing.lots:
        for step in range(lot.step):
            passed[lot.order, step] += lot.parts
    return passed


def _running(standing: Standing) -> dict[tuple[Task, str], float]:
    """The seconds that are left, for each task on each machine."""
    return {((lot.order, lot.step), lot.at): lot.left_s for lot in standing.lots if lot.left_s is not None}
