"""A search as a job's child does it."""

import time
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import Any

from twin.jobs.jobs import Progress
from twin.production.carrying import carrying_s
from twin.production.schedules.proposal import Proposal, Wish
from twin.production.schedules.stored import Found, Point
from twin.production.shop import Machine, Order, Product, Shop, Step, Way
from twin.production.situation import read_situation
from twin.production.standing import Standing

TELLING_EVERY_S = 0.5


def search(paths: list[Path], options: dict[str, Any], progress: Progress) -> Iterator[Found]:
    progress(0.0, "Preparing the solver. After an install it is compiled first, which adds to the wait.")
    from twin.production.schedules.search import improve

    compile_solver()
    progress(0.0, "Measuring the ways between the machines")
    wish, (shop, standing, routes) = Wish(**options["wish"]), read_situation(paths)
    carrying = carrying_s(shop, routes)
    began, told_s = time.monotonic(), -TELLING_EVERY_S

    def tell_time() -> None:
        nonlocal told_s
        if told_s + TELLING_EVERY_S <= (spent_s := time.monotonic() - began) < wish.seconds:
            told_s = spent_s
            progress(spent_s / wish.seconds, f"Searching, {spent_s:.0f} of {wish.seconds:g} s")

    for schedule in improve(
        shop, standing, carrying, wish.goal, wish.seconds, least_gap_s=TELLING_EVERY_S, each_round=tell_time
    ):
        proposal = Proposal(shop=shop, standing=standing, schedule=schedule)
        yield Found(
            Point(time.monotonic() - began, schedule.value),
            schedule.status,
            schedule.bound,
            proposal.figures(),
            len(schedule.operations),
            proposal.model_dump_json().encode(),
        )


def compile_solver() -> None:
    """Searches a toy shop, by a clock that counts. Its set-up keeps the search from meeting the bound."""
    from twin.production.schedules.search import improve

    step = Step(name="Step", ways=(Way(machine="Machine", cycle_s=1, setup_s=1),))
    shop = Shop(
        machines=(Machine(name="Machine"),),
        products=(Product(name="Product", steps=(step,)),),
        orders=(Order(name="Order", product="Product", quantity=2),),
    )
    list(improve(shop, Standing(now_s=0), carrying_s(shop, None), "makespan", 40, clock=count().__next__))
