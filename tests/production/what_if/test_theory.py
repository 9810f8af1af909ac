"""The simulator against closed forms. A tolerance is about three standard errors of its sample."""

import math

import numpy as np
import pytest

from tests.production.what_if.shops import MONDAY, line, run, step
from twin.production.shop import Order

SERVICE_S = 60


def poisson_orders(load, count=8000):
    gaps_s = np.random.default_rng(0).exponential(size=count)
    releases_s = MONDAY + np.cumsum(gaps_s / gaps_s.mean() * SERVICE_S / load)
    return [
        Order(name=str(at), product="P", quantity=1, release_s=each) for at, each in enumerate(releases_s)
    ]


def erlang_wait(servers, load):
    queued = load**servers / math.factorial(servers) * servers / (servers - load)
    waits = queued / (queued + sum(load**busy / math.factorial(busy) for busy in range(servers)))
    return waits / (servers - load)


@pytest.mark.parametrize(
    ("machines", "load", "spread", "wait", "tolerance"),
    [
        pytest.param("A", 0.5, 1, erlang_wait(1, 0.5), 0.2, id="M/M/1"),
        pytest.param("A", 0.5, 0, 0.5 / (2 * (1 - 0.5)), 0.1, id="M/D/1"),
        pytest.param("ABC", 1.8, 1, erlang_wait(3, 1.8), 0.3, id="M/M/3"),
    ],
)
def test_a_queue_waits_as_long_as_theory_says(machines, load, spread, wait, tolerance):
    shop = line(step(**dict.fromkeys(machines, SERVICE_S)), orders=poisson_orders(load))
    found = run(shop, spread=spread, days=30)
    wait_s = found.measures["flow_time_s"] - found.measures["lead_time_s"]
    assert wait_s == pytest.approx(wait * SERVICE_S, rel=tolerance)
    assert sum(shares["busy"] for shares in found.machines.values()) == pytest.approx(load, rel=0.04)


def test_two_machines_with_no_buffer_make_two_thirds_of_what_one_would():
    shop = line(step(A=SERVICE_S), step(B=SERVICE_S), quantity=4000, B={"buffer": 0})
    assert run(shop, spread=1).measures["good_per_hour"] == pytest.approx(60 * 2 / 3, rel=0.04)


def test_availability_is_mtbf_over_mtbf_and_mttr():
    shop = line(step(A=1000), quantity=1000, A={"mtbf_s": 100, "mttr_s": 25})
    assert run(shop).machines["A"]["busy"] == pytest.approx(100 / 125, abs=0.01)


def test_an_idle_machine_does_not_wear():
    shop = line(step(A=1000), step(B=100), quantity=500, B={"mtbf_s": 20, "mttr_s": 5})
    shares = run(shop).machines["B"]
    assert shares["down"] / shares["busy"] == pytest.approx(5 / 20, rel=0.1)


def test_littles_law_holds_with_blocking_failures_and_robots():
    shop = line(
        step(A=30),
        step(B=70, C=90),
        step(D=40),
        orders=poisson_orders(1.0, 1000),
        A={"position": (0, 0)},
        B={"position": (5, 0), "buffer": 1, "mtbf_s": 900, "mttr_s": 200},
        D={"buffer": 0},
    )
    found = run(shop, spread=0.5).measures
    assert found["work_in_progress"] == pytest.approx(found["good_per_hour"] / 3600 * found["lead_time_s"])
