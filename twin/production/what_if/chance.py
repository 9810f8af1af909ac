"""Random numbers that belong to a lot's step or to a machine, and so stay with it when the shop changes."""

from bisect import bisect_left
from collections import Counter
from hashlib import blake2b

import numpy as np
from scipy.special import bdtr, gammaincinv

from twin.production.what_if.workload import Workload

Luck = list[list[float]]
"""For each step: the working time as a share of its mean, and a uniform number for the scrap."""


def stream(seed: int, run: int, *owner: str) -> np.random.Generator:
    key = blake2b(repr((seed, run, owner)).encode(), digest_size=16).digest()
    return np.random.default_rng(int.from_bytes(key))


def luck_of_lots(load: Workload, run: int) -> list[Luck]:
    """For each job."""
    lots = Counter(job.lot.order.name for job in load.jobs)
    luck: dict[str, list[Luck]] = {}
    for order in (each for each in load.shop.orders if lots[each.name]):
        steps = len(load.shop.product_named[order.product].steps)
        # A row for each lot, so that a larger order only adds rows.
        drawn = stream(load.trial.seed, run, "order", order.name).random((lots[order.name], steps, 2))
        variance = load.trial.spread**2
        drawn[..., 0] = variance * gammaincinv(1 / variance, drawn[..., 0]) if variance > 1e-12 else 1.0
        luck[order.name] = drawn.tolist()
    return [luck[job.lot.order.name][job.lot.number - 1] for job in load.jobs]


def scrapped(parts: int, share: float, uniform: float) -> int:
    """Binomial by inversion: with the same number, a worse machine never scraps fewer."""
    if uniform < (1 - share) ** parts:
        return 0
    return bisect_left(range(parts), True, key=lambda most: bool(bdtr(most, parts, share) > uniform))
