"""Small shops whose results can be worked out by hand."""

from twin.production.shop import Machine, Maintenance, Order, Product, Shop, Step, Way
from twin.production.standing import Standing
from twin.production.what_if.simulation import simulate
from twin.production.what_if.trial import Trial
from twin.production.what_if.workload import workload

MONDAY, HOUR = 1_767_571_200.0, 3600
START = Standing(now_s=MONDAY)


def step(name=None, setup_s=0, scrap_share=0, **cycles_s):
    ways = [
        Way(machine=machine, cycle_s=cycle_s, setup_s=setup_s, scrap_share=scrap_share)
        for machine, cycle_s in cycles_s.items()
    ]
    return Step(name=name or " or ".join(cycles_s), ways=ways)


def line(*steps, quantity=1, lot_size=1, material=None, due_s=None, **rest):
    """One product P and one order O. A machine's name as a keyword gives its settings."""
    names = dict.fromkeys(way.machine for each in steps for way in each.ways)
    machines = [Machine(name=name, **rest.pop(name, {})) for name in names]
    product = Product(name="P", steps=steps, lot_size=lot_size, material=material)
    order = Order(name="O", product="P", quantity=quantity, due_s=due_s)
    return Shop(machines=machines, products=[product], **{"orders": [order], **rest})


def crossing_shop(rng):
    """Tiny buffers, and routings that cross and come back."""
    names = "ABCD"[: rng.integers(2, 5)]
    machines = [
        Machine(name=name, buffer=rng.integers(2), position=(at, 0), mtbf_s=300, mttr_s=30)
        for at, name in enumerate(names)
    ]
    products = [
        Product(
            name=name,
            steps=[
                step(
                    f"Step {at}",
                    scrap_share=0.05,
                    **{str(each): rng.uniform(1, 30) for each in rng.choice(list(names), rng.integers(1, 3))},
                )
                for at in range(rng.integers(2, 6))
            ],
        )
        for name in "PQR"
    ]
    orders = [Order(name=name, product=name, quantity=6) for name in "PQR"]
    stop = Maintenance(machine="A", start_s=MONDAY + 100, end_s=MONDAY + 300)
    return Shop(machines=machines, products=products, orders=orders, maintenance=[stop])


def run(shop, number=0, spread=0, days=7):
    return simulate(workload(shop, START, None, Trial(spread=spread, days=days)), number)


def quiet(share, doing):
    assert 0 <= share <= 1
