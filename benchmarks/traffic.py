"""Mean delay under each controller: on the public scenarios, and on networks that nothing was trained on.

Every scored run has the scenario's own trips, a fresh process, and a seed that no training or trial uses.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import fmean, geometric_mean
from tempfile import TemporaryDirectory
from typing import NamedTuple, get_args

from benchmarks.report import DATA, Row
from models.signals.policy import SignalPolicy
from twin.traffic.results import TITLES, Controller, Graduate, Preset, Schooling
from twin.traffic.runs import Run
from twin.traffic.scenario import Scenario
from twin.traffic.scenarios.generated import generate
from twin.traffic.scenarios.staging import stage
from twin.traffic.training import train
from twin.traffic.trials import choose_best, outcomes

SEEDS = (11, 12, 13)
UNSEEN_NETWORKS = range(5000, 5008)
TRAINING_MINUTES = 3.0
TUNED_MAX_PRESSURE_S = {"cologne1": 23.0, "cologne3": 16.7, "ingolstadt1": 12.6, "ingolstadt7": 29.5}
"""From an earlier trial on the same SUMO. The target is set against these."""
CLASSICAL: tuple[Controller, ...] = ("fixed", "actuated", "max-pressure")


class Score(NamedTuple):
    delay_s: float
    trip_s: float
    collisions: int

    def __str__(self) -> str:
        return f"{self.delay_s:.1f} / {self.trip_s:.1f}"


def score(scenario: Scenario, controller: Controller, policy: bytes | None = None) -> Score:
    found = list(outcomes(scenario, [Run(controller, seed, policy) for seed in SEEDS]))
    delay_s, trip_s = fmean(each.mean_delay_s for each in found), fmean(each.mean_trip_s for each in found)
    return Score(delay_s, trip_s, sum(each.collisions for each in found))


def together(scores: Sequence[Score]) -> Score:
    delays_s, trips_s, collisions = zip(*scores, strict=True)
    return Score(geometric_mean(delays_s), geometric_mean(trips_s), sum(collisions))


def public(name: str, folder: Path) -> Scenario:
    return stage(next((DATA / "roads" / name).glob("*.sumocfg")), folder / name, confined=False)


def trained(scenario: Scenario, schooling: Schooling) -> Graduate:
    *_, graduate = train(scenario, schooling, None, lambda share, doing: None)
    assert isinstance(graduate, Graduate)
    return graduate


def under(ours_s: float, theirs_s: float) -> str:
    return f"{ours_s:.1f} s, {1 - ours_s / theirs_s:.1%} under"


def cities(folder: Path) -> Iterator[Row]:
    table: dict[str, list[Score]] = {}
    uncorrected = SignalPolicy.untrained(0, residual=True).to_bytes()
    for name in TUNED_MAX_PRESSURE_S:
        scenario = public(name, folder)
        graduate = trained(scenario, Schooling(minutes=TRAINING_MINUTES))
        scores = {TITLES[each]: score(scenario, each) for each in CLASSICAL}
        scores["Look-ahead alone"] = score(scenario, "ddpg", uncorrected)
        scores["DDPG, shipped"] = shipped = score(scenario, "ddpg")
        scores["DDPG, trained"] = score(scenario, "ddpg", graduate.policy) if graduate.improved else shipped
        for title, found in scores.items():
            table.setdefault(title, []).append(found)
    for title, found_each in table.items():
        mean = together(found_each)
        yield Row(
            f"{title}: delay / trip (s)",
            f"{'; '.join(map(str, found_each))}; mean {mean}; {mean.collisions} collisions",
        )
    ours, own, pressure = (together(table[each]) for each in ("DDPG, trained", "Own plan", "Max-pressure"))
    tuned_s = geometric_mean(TUNED_MAX_PRESSURE_S.values())
    met = ours.delay_s <= 0.8 * tuned_s
    yield Row(
        "DDPG against tuned max-pressure", under(ours.delay_s, tuned_s), f"{tuned_s:.1f} s", "20% under", met
    )
    met = ours.delay_s < own.delay_s / 2
    yield Row(
        "DDPG against the own plan",
        under(ours.delay_s, own.delay_s),
        f"{own.delay_s:.1f} s",
        "50% under",
        met,
    )
    met = ours.trip_s <= pressure.trip_s
    yield Row(
        "DDPG's trip time", f"{ours.trip_s:.1f} s", f"max-pressure {pressure.trip_s:.1f} s", "no worse", met
    )


def bologna(folder: Path) -> Iterator[Row]:
    scenario = public("bologna_acosta", folder)
    chosen = choose_best(scenario, None, lambda share, doing: None).controller
    ours, own = score(scenario, chosen), score(scenario, "fixed")
    met = ours.delay_s <= 0.85 * own.delay_s and ours.trip_s < own.trip_s
    words = f"{under(ours.delay_s, own.delay_s)}; trip {ours.trip_s:.1f} s"
    yield Row(f"bologna_acosta: best ({TITLES[chosen]})", words, f"own plan {own}", "15% under", met)


def unseen(folder: Path) -> Iterator[Row]:
    table: dict[str, list[Score]] = {each: [] for each in (*CLASSICAL, "best")}
    for seed in UNSEEN_NETWORKS:
        scenario = generate(seed, folder / str(seed))
        chosen = choose_best(scenario, None, lambda share, doing: None).controller
        scores = {each: score(scenario, each) for each in {*CLASSICAL, chosen}}
        for each in CLASSICAL:
            table[each].append(scores[each])
        table["best"].append(scores[chosen])
    ours = together(table["best"])
    for each in CLASSICAL:
        yield Row(f"Unseen networks: {TITLES[each]}, delay / trip (s)", str(together(table[each])))
    rival = together(list(map(min, table["actuated"], table["max-pressure"])))
    met = ours.delay_s <= 0.9 * rival.delay_s and ours.trip_s < rival.trip_s
    words = f"{under(ours.delay_s, rival.delay_s)}; trip {ours.trip_s:.1f} s"
    yield Row("Unseen networks: best", words, f"the better of the two on each: {rival}", "10% under", met)
    worse = sum(mine.delay_s > own.delay_s for mine, own in zip(table["best"], table["fixed"], strict=True))
    yield Row("Unseen networks where best lost to the own plan", str(worse), "", "0", not worse)


def published(folder: Path) -> Iterator[Row]:
    scenario = public("cologne1", folder)
    own = score(scenario, "fixed")
    for preset in get_args(Preset)[1:]:
        graduate = trained(scenario, Schooling(preset=preset, minutes=10))
        yield Row(
            f"cologne1, {preset}: delay / trip (s)",
            str(score(scenario, "ddpg", graduate.policy)),
            f"own plan {own}",
        )


def run() -> Iterator[Row]:
    for part in (cities, bologna, unseen, published):
        with TemporaryDirectory() as folder:
            yield from part(Path(folder))
