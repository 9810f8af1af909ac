"""How fast what-ifs run, and what the optimiser's schedules gain once machines fail and times vary."""

import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean

from benchmarks.report import Row, median_seconds
from benchmarks.running import RunningTwin, wait_until
from twin.demo.shop import generated_shop, lab_shop
from twin.production.carrying import carrying_s
from twin.production.schedules.plan import Goal, Schedule
from twin.production.schedules.search import improve
from twin.production.shop import Shop
from twin.production.standing import Standing
from twin.production.what_if.comparing import compare, replicate, what_if
from twin.production.what_if.results import Comparison, Measure
from twin.production.what_if.trial import Trial
from twin.production.what_if.workload import workload

MONDAY_S = 1_767_571_200.0
START = Standing(now_s=MONDAY_S)
SEEDS = (1, 2, 3, 4, 5)
GOALS: tuple[Goal, ...] = ("makespan", "energy")
SEARCH_S = 4.0
TO_THE_END = Trial(days=21)
"""Long enough for both sides to finish every order, so that they make the same parts."""
ROOMY = "Lab without buffer limits"
"""Shows what blocking costs a schedule."""
PUBLISHED: dict[Measure, tuple[str, str]] = {
    "good_per_hour": ("throughput", "+14.5%"),
    "kwh_per_good_part": ("energy for a good part", "-13.9%"),
    "scrap_share": ("share of good parts", "+15.8%"),
}


def run() -> Iterator[Row]:
    lab = lab_shop(MONDAY_S)
    week_s = median_seconds(lambda: _replicate(lab, 30), 3)
    yield Row("30 runs of the lab's week", f"{week_s:.2f} s", target="5 s", met=week_s <= 5)
    asked_s = _asked_of_the_demo_s()
    yield Row(
        "The live demo's week, 30 runs a side, from request to result",
        f"{asked_s:.1f} s",
        "",
        "5 s",
        asked_s <= 5,
    )
    one_s, ten_s = (min(_cpu_s(shop) for _ in range(3)) for shop in (lab, _side_by_side(lab, 10)))
    yield Row("Ten labs as one shop, against one", f"{ten_s / one_s:.1f} times as long")

    generated = [generated_shop(seed, MONDAY_S) for seed in SEEDS]
    roomy = lab.model_copy(
        update={"machines": [each.model_copy(update={"buffer": None}) for each in lab.machines]}
    )
    _schedule(lab, GOALS[0])  # compiles the search, which must not eat into the first one's time
    for goal in GOALS:
        plan = _schedule(lab, goal)
        labs = {name: _against_first_come(shop, plan) for name, shop in (("Lab", lab), (ROOMY, roomy))}
        others = [_against_first_come(shop, _schedule(shop, goal)) for shop in generated]
        for measure, (title, published) in PUBLISHED.items():
            what = f"{title}, scheduled for {goal} against first come (simulated)"
            for name, found in labs.items():
                mean, half = _gain(found, measure)
                yield Row(f"{name}: {what}", f"{mean:+.1%} ± {half:.1%}", f"published {published}")
            gains = [_gain(found, measure)[0] for found in others]
            ours = f"{fmean(gains):+.1%} ({min(gains):+.1%} to {max(gains):+.1%})"
            yield Row(f"{len(gains)} generated shops: {what}", ours, f"published {published}")


def _quiet(share: float, doing: str) -> None:
    pass


def _asked_of_the_demo_s() -> float:
    """Over HTTP, while the demo's people, robot, machines and roads run."""
    with tempfile.TemporaryDirectory() as folder, RunningTwin(["demo"], Path(folder)) as twin:
        wait_until(lambda: twin.call("GET", "suggestions").ok, 300)

        def ask() -> None:
            scenario = {"changes": [{"kind": "add-machine", "like": "FMC 1"}]}
            job = twin.ended(f"jobs/{twin.call('POST', 'what-ifs', json=scenario).json()['job']}")
            if job["state"] != "done":
                raise RuntimeError(job["message"])

        return median_seconds(ask, 3)


def _replicate(shop: Shop, runs: int) -> None:
    what_if(shop, START, None, (), Trial(runs=runs), _quiet)


def _cpu_s(shop: Shop) -> float:
    started_s = time.thread_time()
    _replicate(shop, 10)
    return time.thread_time() - started_s


def _side_by_side(shop: Shop, copies: int) -> Shop:
    """Copies that share only their robots."""
    names = ("name", "machine", "product", "material")

    def renamed(part: object, copy: int) -> object:
        if isinstance(part, dict):
            return {
                key: f"{value} #{copy}" if key in names and value else renamed(value, copy)
                for key, value in part.items()
            }
        return [renamed(each, copy) for each in part] if isinstance(part, tuple) else part

    fields = shop.model_dump()
    for table in ("machines", "products", "orders", "materials", "maintenance"):
        fields[table] = [renamed(part, copy) for copy in range(copies) for part in fields[table]]
    return Shop.model_validate(fields | {"robots": shop.robots * copies})


def _schedule(shop: Shop, goal: Goal) -> Schedule:
    *_, best = improve(shop, START, carrying_s(shop, None), goal, SEARCH_S)
    return best


def _against_first_come(shop: Shop, schedule: Schedule) -> Comparison:
    loads = [workload(shop, START, None, TO_THE_END, each) for each in (None, schedule)]
    return compare(*replicate(loads, range(TO_THE_END.runs), _quiet))


def _gain(comparison: Comparison, measure: Measure) -> tuple[float, float]:
    """As a share of the baseline, with half its confidence interval. Scrap is turned into good parts."""
    found = comparison.measures[measure]
    assert found.baseline and found.change
    scale = -1 / (1 - found.baseline.mean) if measure == "scrap_share" else 1 / found.baseline.mean
    return found.change.mean * scale, (found.change.high - found.change.mean) * abs(scale)
