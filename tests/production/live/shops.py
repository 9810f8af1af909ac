"""A small shop, a site that tests wind by hand, and random days of its machines."""

import random

from twin.production.events import STATES, MachineEvent
from twin.production.shop import Machine, Material, Order, Product, Shop, Step, Way
from twin.twin import Twin

DAY_S = 86_400
START_S = 20_833 * DAY_S


def step(name, *machines):
    return Step(name=name, ways=[Way(machine=machine, cycle_s=60, setup_s=30) for machine in machines])


def shop(quantity=20):
    steps = [step("cut", "Saw"), step("mill", "Mill 1", "Mill 2"), step("check", "Gauge")]
    return Shop(
        machines=[Machine(name=name, mttr_s=600, buffer=1) for name in ("Saw", "Mill 1", "Mill 2", "Gauge")],
        materials=[Material(name="Steel", on_hand=100_000)],
        products=[Product(name="Flange", steps=steps, lot_size=5, material="Steel", material_per_part=2)],
        orders=[
            Order(name=f"A{number}", product="Flange", quantity=quantity, due_s=START_S + number * DAY_S + 99)
            for number in (1, 2, 3)
        ],
    )


class Site:
    def __init__(self, database, now_s=START_S, tables=None):
        self.now_s = now_s
        self.production = Twin(database, lambda: self.now_s).production
        self.machines, self.archive = self.production.machines, self.production.archive
        if tables:
            self.production.tables.change(lambda _: tables)

    def tell(self, machine, ago_s=0.0, **fields):
        self.machines.receive([MachineEvent(machine=machine, time=self.now_s - ago_s, **fields)])

    def digest(self):
        for _ in range(12):
            self.archive.step()


def random_events(seed, days=4):
    """With repeats, silences, stretches, resets, steps back, and several events in a moment."""
    rng, events = random.Random(seed), []
    for machine in shop().machine_named:
        time_s, counter, by_counter = START_S, 0, rng.random() < 0.5
        silence_s, steps_back = rng.choice([None, 2500.0, 900.0]), rng.random() < 0.3
        while (time_s := time_s + rng.choice([0, *[300] * 6, 600, 600, 900, 1200])) < START_S + days * DAY_S:
            told = {}
            if rng.random() < 0.3:
                told |= {
                    "state": rng.choice([*STATES, "down"]),
                    "reason": rng.choice([None, None, "jam", "tool"]),
                }
                told |= {"holds_s": rng.choice([100, 4000, 30_000])} if rng.random() < 0.05 else {}
            if rng.random() < 0.04:
                told |= {"order": rng.choice(["A1", "A2", "A3", "other"])}
            if rng.random() < 0.2:
                told |= {"power_kw": rng.randrange(9)}
            if rng.random() < 0.5:
                made = rng.randint(1, 3)
                is_back = steps_back and counter > 50 and rng.random() < 0.02
                counter = made if rng.random() < 0.01 else counter - 4 if is_back else counter + made
                told |= {"made_counter": counter} if by_counter else {"made": made}
                told |= {"scrap": int(rng.random() < 0.1)}
            events += [MachineEvent(machine=machine, time=time_s, silence_s=silence_s, **told)] * rng.choice(
                [1] * 9 + [2]
            )
    return events
