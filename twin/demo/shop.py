"""Made-up shops: the lab's, and seeded ones of any size. `monday_s` is a Monday's midnight in UTC."""

from datetime import time

import numpy as np

from twin.demo.places import LAB_PLACES
from twin.plan.places import Station
from twin.production.shop import Machine, Maintenance, Material, Order, Product, Shift, Shop, Step, Way
from twin.units import DAY_S, HOUR_S, MINUTE_S

WEEKDAYS = (0, 1, 2, 3, 4)
SHIFTS = (
    Shift(name="Early", days=WEEKDAYS, start=time(6), end=time(14)),
    Shift(name="Late", days=WEEKDAYS, start=time(14), end=time(22)),
    Shift(name="Night", days=WEEKDAYS, start=time(22), end=time(6)),
)

_LAB_MACHINES = (
    # name, buffer, running kW, idle kW, MTBF h, MTTR min
    ("FMC 1", 6, 11.0, 3.2, 30, 45),
    ("Laser printer", 4, 7.5, 2.4, 40, 90),
    ("Jet printer", 4, 1.5, 0.4, 50, 30),
    ("3D scanner", 6, 0.6, 0.2, 150, 20),
    ("CMM", 6, 1.2, 0.5, 120, 40),
    ("Binder jet", 4, 4.0, 1.0, 35, 60),
    ("FMC 2", 6, 8.5, 2.1, 45, 40),
)
_LAB_PRODUCTS = (
    # name, lot size, material, how much of it in a part
    ("Bracket", 5, "Aluminium blanks", 1.0),
    ("Housing", 2, "Castings", 1.0),
    ("Impeller", 2, "Steel powder", 0.4),
    ("Gripper finger", 6, "Resin", 0.05),
)
_LAB_ROUTINGS = (
    # product, step, machine, cycle min, set-up min, scrap %
    ("Bracket", "Mill", "FMC 1", 5, 6, 2),
    ("Bracket", "Mill", "FMC 2", 6, 6, 1),
    ("Bracket", "Inspect", "CMM", 2, 2, 0),
    ("Bracket", "Inspect", "3D scanner", 3, 1, 0),
    ("Housing", "Rough", "FMC 1", 8, 6, 1),
    ("Housing", "Finish", "FMC 2", 10, 8, 2),
    ("Housing", "Measure", "CMM", 7, 3, 0),
    ("Impeller", "Print", "Laser printer", 24, 15, 3),
    ("Impeller", "Print", "Binder jet", 30, 10, 5),
    ("Impeller", "Finish", "FMC 2", 9, 6, 1),
    ("Impeller", "Finish", "FMC 1", 11, 6, 2),
    ("Impeller", "Scan", "3D scanner", 6, 2, 0),
    ("Impeller", "Scan", "CMM", 9, 3, 0),
    ("Gripper finger", "Print", "Jet printer", 8, 5, 2),
    ("Gripper finger", "Print", "Binder jet", 10, 10, 4),
    ("Gripper finger", "Scan", "3D scanner", 2, 1, 0),
)
_LAB_ORDERS = (
    # product, quantity, the weekday of its release, the weekday that it is due
    ("Housing", 40, 0, 1),
    ("Bracket", 120, 0, 0),
    ("Impeller", 44, 0, 2),
    ("Gripper finger", 96, 0, 1),
    ("Bracket", 80, 0, 1),
    ("Impeller", 30, 1, 1),
    ("Housing", 50, 1, 2),
    ("Gripper finger", 60, 1, 2),
    ("Bracket", 140, 1, 3),
    ("Housing", 24, 2, 2),
    ("Impeller", 50, 2, 3),
    ("Gripper finger", 120, 2, 4),
    ("Bracket", 60, 2, 3),
    ("Housing", 44, 3, 4),
    ("Impeller", 40, 3, 4),
    ("Bracket", 90, 3, 4),
    ("Gripper finger", 84, 3, 4),
    ("Housing", 20, 4, 4),
    ("Bracket", 50, 4, 4),
)


def lab_shop(monday_s: float) -> Shop:
    """The lab's seven machines, with a week of orders."""
    positions = {place.name: place.position for place in LAB_PLACES if isinstance(place, Station)}
    return Shop(
        machines=tuple(
            Machine(
                name=name,
                position=positions[name],
                buffer=buffer,
                running_kw=running_kw,
                idle_kw=idle_kw,
                mtbf_s=mtbf_h * HOUR_S,
                mttr_s=mttr_min * MINUTE_S,
            )
            for name, buffer, running_kw, idle_kw, mtbf_h, mttr_min in _LAB_MACHINES
        ),
        products=tuple(
            Product(
                name=name, steps=_lab_steps(name), lot_size=lot, material=material, material_per_part=each
            )
            for name, lot, material, each in _LAB_PRODUCTS
        ),
        orders=tuple(
            Order(
                name=f"WO-{number}",
                product=product,
                quantity=quantity,
                release_s=monday_s + release_day * DAY_S + 6 * HOUR_S,
                due_s=monday_s + due_day * DAY_S + 22 * HOUR_S,
            )
            for number, (product, quantity, release_day, due_day) in enumerate(_LAB_ORDERS, start=101)
        ),
        materials=(
            Material(name="Aluminium blanks", on_hand=240, delivery=120, delivery_every_s=DAY_S),
            Material(name="Castings", on_hand=100, delivery=80, delivery_every_s=2 * DAY_S),
            Material(name="Steel powder", on_hand=40, delivery=30, delivery_every_s=2 * DAY_S),
            Material(name="Resin", on_hand=25, delivery=20, delivery_every_s=7 * DAY_S),
        ),
        shifts=SHIFTS[:2],
        maintenance=(_morning_off("FMC 1", monday_s + 2 * DAY_S),),
        handling_s=20,
    )


def _lab_steps(product: str) -> tuple[Step, ...]:
    ways: dict[str, list[Way]] = {}
    for of, step, machine, cycle_min, setup_min, scrap_percent in _LAB_ROUTINGS:
        if of == product:
            cycle_s, setup_s = cycle_min * MINUTE_S, setup_min * MINUTE_S
            way = Way(machine=machine, cycle_s=cycle_s, setup_s=setup_s, scrap_share=scrap_percent / 100)
            ways.setdefault(step, []).append(way)
    return tuple(Step(name=name, ways=tuple(each)) for name, each in ways.items())


def _morning_off(machine: str, midnight_s: float) -> Maintenance:
    return Maintenance(machine=machine, start_s=midnight_s + 9 * HOUR_S, end_s=midnight_s + 12 * HOUR_S)


def generated_shop(seed: int, monday_s: float, machines: int = 8) -> Shop:
    """A job shop with a week of orders.

    Shared evenly between each step's machines, they fill up to 85% of the busiest one's shifts.
    """
    rng = np.random.default_rng(seed)
    park = tuple(_generated_machine(rng, at, machines) for at in range(machines))
    products = tuple(
        _generated_product(rng, f"Product {number + 1}", park)
        for number in range(int(rng.integers(2, 5)) + machines // 2)
    )
    shifts = SHIFTS[: rng.choice([1, 2, 2, 3])]
    serviced = rng.choice(machines, 1 + machines // 8, replace=False)
    return Shop(
        machines=park,
        products=products,
        orders=_generated_orders(rng, products, monday_s, len(shifts)),
        shifts=shifts,
        maintenance=tuple(_morning_off(park[at].name, monday_s + rng.integers(5) * DAY_S) for at in serviced),
        robots=1 + machines // 6,
        handling_s=int(rng.integers(10, 31)),
    )


def _generated_machine(rng: np.random.Generator, at: int, machines: int) -> Machine:
    row, column = divmod(at, int(np.ceil(np.sqrt(2 * machines))))
    running_kw = round(rng.lognormal(1.7, 0.7), 1)
    return Machine(
        name=f"Machine {at + 1}",
        position=(3.0 + 5 * column, 3.0 + 7 * row),
        buffer=int(rng.integers(6, 16)) if rng.random() < 0.5 else None,
        running_kw=running_kw,
        idle_kw=round(running_kw * rng.uniform(0.15, 0.45), 2),
        mtbf_s=int(rng.integers(20, 150)) * HOUR_S,
        mttr_s=int(rng.integers(15, 90)) * MINUTE_S,
    )


def _generated_product(rng: np.random.Generator, name: str, park: tuple[Machine, ...]) -> Product:
    """Each step has its usual machine, and up to two of the next in the row can do it too."""
    lot_size, steps = int(rng.integers(1, 11)), []
    for number, usual in enumerate(rng.permutation(len(park))[: rng.integers(2, 7)], start=1):
        cycle_s = rng.uniform(10, 45) * MINUTE_S / lot_size
        ways = tuple(
            Way(
                machine=park[(usual + further) % len(park)].name,
                cycle_s=round(cycle_s * rng.uniform(0.8, 1.3)),
                setup_s=int(rng.integers(0, 11)) * MINUTE_S,
                scrap_share=round(rng.uniform(0, 0.03), 3),
            )
            for further in range(min(int(rng.integers(1, 4)), len(park)))
        )
        steps.append(Step(name=f"Step {10 * number}", ways=ways))
    return Product(name=name, steps=tuple(steps), lot_size=lot_size)


def _generated_orders(
    rng: np.random.Generator, products: tuple[Product, ...], monday_s: float, shifts: int
) -> tuple[Order, ...]:
    """Drawn until the week is full, counting each step's work as shared evenly between its machines."""
    full_s = rng.uniform(0.6, 0.85) * len(WEEKDAYS) * shifts * 8 * HOUR_S
    work_s: dict[str, float] = {}
    orders: list[Order] = []
    while True:
        product = products[rng.integers(len(products))]
        quantity = int(rng.integers(2 * product.lot_size, 10 * product.lot_size + 1))
        for step in product.steps:
            for way in step.ways:
                share_s = way.setup_s + quantity * way.cycle_s / len(step.ways)
                work_s[way.machine] = work_s.get(way.machine, 0.0) + share_s
        if orders and max(work_s.values()) > full_s:
            return tuple(orders)
        release_day = int(rng.integers(0, 4))
        due_day = min(release_day + int(rng.integers(1, 4)), 4)
        orders.append(
            Order(
                name=f"Order {len(orders) + 1}",
                product=product.name,
                quantity=quantity,
                release_s=monday_s + release_day * DAY_S + 6 * HOUR_S,
                due_s=monday_s + due_day * DAY_S + (6 + 8 * shifts) * HOUR_S,
            )
        )
