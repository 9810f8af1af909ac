"""The simulated machines at work. Time jumps from change to change, so days pass as exactly as seconds."""

import math
from collections.abc import Iterator, Mapping
from random import Random

from twin.demo.production.choosing import Choices, QueueOf
from twin.demo.production.state import Lot, PlantState, Unit
from twin.demo.production.voices import Voices
from twin.demo.production.wear import Wear
from twin.production.calendar import shift_spans
from twin.production.events import State
from twin.production.shop import Machine, Order, Shop

CALENDAR_S, MOST_RELEASED = 900.0, 200
"""The calendar is read at least this often, and gives the oldest of the open orders."""
SLOWER = 1.02, 1.1
"""The least and the most that a lot takes, in ideal cycles."""
FAULTS = ("Bearing worn", "Drive overheated", "Air leak")
MOST_FINISHED = 4
"""That wait for a robot. Any more are taken away by hand."""
AT_ONCE_S = 1e-3


class Floor:
    def __init__(self, shop: Shop, state: PlantState, random: Random) -> None:
        self._state, self._random = state, random
        self.voices = Voices(random)
        self.stock: dict[str, float] = {}
        self.queue_of: QueueOf = lambda machine: ()
        self._doing: dict[str, State] = {}
        self._closed: dict[str, State] = {}
        self._released: list[Order] = []
        self.follow(shop)

    def follow(self, shop: Shop) -> None:
        """A lot goes with its order, machine or step. One at a machine that cannot work it moves on."""
        self.shop, state, self._calendar_until_s = shop, self._state, -math.inf
        products = {order.name: shop.product_named[order.product] for order in shop.orders}
        state.units = {
            name: state.units.get(name) or Unit(Wear.new(self._random)) for name in shop.machine_named
        }
        state.lots = [
            lot
            for lot in state.lots
            if (product := products.get(lot.order)) and lot.at in state.units
            if product.name == lot.product and lot.step < len(product.steps)
        ]
        state.finished = [lot for lot in state.finished if lot.at in state.units]
        for lot in state.lots:
            able = [way.machine for way in products[lot.order].steps[lot.step].ways]
            if lot.stage != "blocking" and (lot.bound_for or lot.at) not in able:
                lot.stage, lot.bound_for, lot.mission_id = "leaving", able[0], None

    def take_stock(self, booked: Mapping[str, float]) -> None:
        """The twin books material when a first step is counted, so what is on a machine is still in it."""
        self.stock = dict(booked)
        for lot in self._state.lots:
            if lot.step == 0:
                self._use_material(lot)

    def advance(self, until_s: float) -> None:
        self._settle()
        while self._state.now_s < until_s:
            self._work_until(min(until_s, self._calendar_until_s, *self._changes_s()))
            self._settle()

    def deliver(self, lot: Lot) -> None:
        if lot in self._state.finished:
            self._state.finished.remove(lot)
        lot.at, lot.stage, lot.bound_for, lot.mission_id = lot.bound_for or lot.at, "waiting", None, None

    def _changes_s(self) -> Iterator[float]:
        now_s = self._state.now_s
        for machine in self.shop.machines:
            unit, doing = self._state.units[machine.name], self._doing[machine.name]
            if doing == "running":
                yield now_s + max(min(unit.work_left_s, unit.wear.left_s(machine)), AT_ONCE_S)
            elif doing == "setup":
                yield now_s + unit.setup_left_s
            elif unit.repaired_s:
                yield unit.repaired_s

    def _work_until(self, until_s: float) -> None:
        elapsed_s, self._state.now_s = until_s - self._state.now_s, until_s
        for machine in self.shop.machines:
            unit, doing = self._state.units[machine.name], self._doing[machine.name]
            if doing == "setup":
                unit.setup_left_s -= elapsed_s
            elif doing == "running":
                unit.work_left_s -= elapsed_s
                unit.wear.run(machine, elapsed_s)

    def _settle(self) -> None:
        """Do all that is due now, and say what has changed."""
        state = self._state
        if state.now_s >= self._calendar_until_s:
            self._read_calendar()
        choices = Choices(self.shop, state, self._released, self.queue_of)
        for worked in [lot for lot in state.lots if lot.stage == "worked"]:
            if state.units[worked.at].work_left_s < AT_ONCE_S:
                self._finish(worked, choices)
        for blocking in [lot for lot in state.lots if lot.stage == "blocking"]:
            self._pass_on(blocking, choices)
        held = {lot.at: lot for lot in state.lots if lot.stage in ("worked", "blocking")}
        for machine in self.shop.machines:
            name, unit = machine.name, state.units[machine.name]
            self._mend_or_fail(machine, unit)
            lot = held.get(name) or (self._take_next(name, choices) if self._is_up(name) else None)
            self._doing[name], reason = self._doing_of(name, lot, choices)
            job = (lot, choices.step_of(lot).name) if lot and lot.stage == "worked" else None
            queue = sum(each.at == name and each.stage == "waiting" for each in state.lots)
            self.voices.tell(machine, state.now_s, self._doing[name], reason, job, queue, unit.wear)

    def _read_calendar(self) -> None:
        shop, now_s = self.shop, self._state.now_s
        shifts = shift_spans(shop, now_s, now_s + CALENDAR_S)
        is_open = bool(shifts) and shifts[0].start_s <= now_s
        self._closed = {} if is_open else dict.fromkeys(shop.machine_named, "off")
        for each in shop.maintenance:
            if each.start_s <= now_s < each.end_s:
                self._closed[each.machine] = "maintenance"
        in_progress = {lot.order for lot in self._state.lots}
        self._released = [
            order
            for order in sorted(shop.orders, key=lambda order: order.release_s or 0)
            if (order.release_s or 0) <= now_s
            if order.name in in_progress or self._state.started.get(order.name, 0) < order.quantity
        ][:MOST_RELEASED]
        edges_s = [edge_s for shift in shifts for edge_s in (shift.start_s, shift.end_s)]
        edges_s += [edge_s for each in shop.maintenance for edge_s in (each.start_s, each.end_s)]
        edges_s += [order.release_s or 0 for order in shop.orders]
        self._calendar_until_s = min(edge_s for edge_s in (*edges_s, now_s + CALENDAR_S) if edge_s > now_s)

    def _is_up(self, name: str) -> bool:
        return name not in self._closed and not self._state.units[name].repaired_s

    def _mend_or_fail(self, machine: Machine, unit: Unit) -> None:
        now_s = self._state.now_s
        is_serviced = self._closed.get(machine.name) == "maintenance" and unit.wear.share > 0
        if is_serviced or (unit.repaired_s or math.inf) <= now_s:
            unit.wear, unit.repaired_s = Wear.new(self._random), None
        elif unit.wear.share == 1 and not unit.repaired_s:
            unit.repaired_s = now_s + max(machine.mttr_s * self._random.gammavariate(4, 1 / 4), 1.0)

    def _take_next(self, name: str, choices: Choices) -> Lot | None:
        state, unit = self._state, self._state.units[name]
        here = [lot for lot in state.lots if lot.at == name and lot.stage == "waiting"]
        new = [lot for lot in choices.unstarted(name) if not self._lacking(lot)]
        lot = choices.first_of(here + new if new and choices.has_room(name) else here, name)
        if lot is None or (way := choices.way(lot, name)) is None:
            return None
        if lot in new:
            state.lots.append(lot)
            state.started[lot.order] = state.started.get(lot.order, 0) + lot.parts
            self._use_material(lot)
        unit.setup_left_s = way.setup_s if unit.set_up_for != (lot.product, lot.step) else 0.0
        unit.work_left_s = lot.parts * way.cycle_s * self._random.uniform(*SLOWER)
        unit.set_up_for, lot.stage = (lot.product, lot.step), "worked"
        return lot

    def _use_material(self, lot: Lot) -> None:
        if material := (product := self.shop.product_named[lot.product]).material:
            self.stock[material] = self.stock.get(material, 0) - lot.parts * product.material_per_part

    def _lacking(self, lot: Lot) -> str | None:
        product = self.shop.product_named[lot.product]
        is_short = self.stock.get(product.material or "", 0) < round(lot.parts * product.material_per_part, 9)
        return product.material if is_short else None

    def _finish(self, lot: Lot, choices: Choices) -> None:
        way = choices.way(lot, lot.at)
        assert way
        scrap = sum(self._random.random() < way.scrap_share for _ in range(lot.parts))
        self.voices.count(self._state.now_s, lot, choices.step_of(lot).name, scrap)
        lot.parts, lot.step, lot.stage = lot.parts - scrap, lot.step + 1, "blocking"
        if not lot.parts or lot.step == len(self.shop.product_named[lot.product].steps):
            self._state.lots.remove(lot)
            if lot.parts and len(self._state.finished) < MOST_FINISHED:
                lot.ready_s = self._state.now_s
                self._state.finished.append(lot)

    def _pass_on(self, lot: Lot, choices: Choices) -> None:
        """If no machine has a place for it, it goes on blocking its own."""
        for goal in sorted(choices.goals(lot), key=lambda goal: not self._is_up(goal)):
            if choices.has_room(goal) or self._waits_for(goal, lot.at, choices):
                lot.stage, lot.bound_for, lot.ready_s = "leaving", goal, self._state.now_s
                if goal == lot.at or not all(self.shop.machine_named[at].position for at in (lot.at, goal)):
                    self.deliver(lot)
                return

    def _waits_for(self, first: str, last: str, choices: Choices) -> bool:
        """Whether a chain of blocked machines leads from one to the other. Such a ring swaps its lots."""
        chain = [first]
        for machine in chain:
            for lot in self._state.lots:
                if lot.at == machine and lot.stage == "blocking":
                    chain += [goal for goal in choices.goals(lot) if goal not in chain]
        return last in chain

    def _doing_of(self, name: str, lot: Lot | None, choices: Choices) -> tuple[State, str]:
        unit = self._state.units[name]
        if closed := self._closed.get(name):
            return closed, "Planned service" if closed == "maintenance" else ""
        if unit.repaired_s:
            return "down", FAULTS[int(unit.repaired_s) % len(FAULTS)]
        if lot and lot.stage == "blocking":
            return "blocked", "No room at the next machine"
        if lot:
            return ("setup", "Changeover") if unit.setup_left_s >= AT_ONCE_S else ("running", "")
        if choices.lots_for(name):
            return "starved", "Waiting for a co-bot"
        if material := next(filter(None, map(self._lacking, choices.unstarted(name))), None):
            return "starved", f"Waiting for {material}"
        if self._expects_work(name):
            return "starved", "Waiting for the step before"
        return "idle", "No work released"

    def _expects_work(self, name: str) -> bool:
        return any(
            way.machine == name
            for lot in self._state.lots
            for step in self.shop.product_named[lot.product].steps[lot.step + 1 :]
            for way in step.ways
        )
