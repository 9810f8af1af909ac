"""Trains DDPG: a child explores in SUMO, on perturbed demand only, while this process learns."""

import time
from collections.abc import Generator, Iterator, Sequence
from itertools import count
from statistics import fmean
from typing import NamedTuple

import numpy as np

from models.signals.experience import PRESETS, Experience, Settings, transitions
from models.signals.policy import ACTIONS, SignalPolicy, Singles
from twin.errors import InputError
from twin.intervals import interval
from twin.jobs.children import Child, Receive, Send, end_with_starting_thread
from twin.jobs.jobs import Progress
from twin.traffic.control.control import Control
from twin.traffic.control.learned import Learner, learner_for, read_policy
from twin.traffic.control.lights import Lights
from twin.traffic.control.limits import SpeedLimits
from twin.traffic.results import CurvePoint, Graduate, Outcome, Schooling
from twin.traffic.runs import Run, drive, started
from twin.traffic.scenario import Scenario
from twin.traffic.trials import answer, outcomes

LEARNING_SHARE = 0.7
"""Of the time. The rest is for the exam."""
TRAINING_SEEDS, EXAM_SEEDS = (2_000_000, 2**31 - 1), 1_100_000
MOST_EXAM_PAIRS = 20
REPORT_EVERY_S = 2.0


class Episode(NamedTuple):
    experience: list[Experience]
    """Of each junction."""
    reward: float
    """Minus the vehicle-seconds lost, for each second and junction."""
    took_s: float


def train(
    scenario: Scenario, schooling: Schooling, policy: bytes | None, progress: Progress
) -> Iterator[CurvePoint | Graduate]:
    """Refines `policy`, or the shipped one. The published presets begin from nothing."""
    ends_s = time.monotonic() + schooling.minutes * 60
    settings, present = PRESETS[schooling.preset], read_policy(policy)
    start = present
    if not (settings.residual and present.residual):
        start = SignalPolicy.untrained(schooling.seed, settings.residual)
    learning_s = schooling.minutes * 60 * LEARNING_SHARE
    progress(0.0, "Loading TensorFlow")
    trained, last = yield from learn(
        [scenario],
        start,
        settings,
        schooling.seed,
        learning_s,
        lambda share, doing: progress(share * LEARNING_SHARE, doing),
    )
    yield last
    progress(LEARNING_SHARE, "Trying the old and the new policy on held-out demand")
    # With little time, the exam takes episodes and not whole runs.
    whole_s = last.seconds / last.episodes * (scenario.end_s - scenario.begin_s) / settings.episode_s
    span_s = None if 3 * whole_s < ends_s - time.monotonic() else settings.episode_s
    before, after = _examine(scenario, present, trained, span_s, ends_s)
    if not any(each.vehicles for each in before):
        raise InputError(f"{scenario.name} has no traffic between its beginning and end to learn from.")
    before_s, after_s = (fmean(each.mean_delay_s for each in found) for found in (before, after))
    yield Graduate(trained.to_bytes(), before_s, after_s, clearly_better(before, after))


def clearly_better(before: Sequence[Outcome], after: Sequence[Outcome]) -> bool:
    """Less delay beyond the noise, and quicker trips. Luck alone would swap a good policy for a worse one."""
    pairs = list(zip(before, after, strict=True))
    if len(pairs) < 2 or sum(new.mean_trip_s - old.mean_trip_s for old, new in pairs) >= 0:
        return False
    return interval([new.mean_delay_s - old.mean_delay_s for old, new in pairs]).high < 0


def learn(
    scenarios: Sequence[Scenario],
    start: SignalPolicy,
    settings: Settings,
    seed: int,
    seconds: float,
    progress: Progress,
) -> Generator[CurvePoint, None, tuple[SignalPolicy, CurvePoint]]:
    """Returns the policy and the curve's last point. It takes one episode, however short the time."""
    began_s, random = time.monotonic(), np.random.default_rng(seed)
    with Child(_explore, settings, two_way=True) as explorer:

        def send_off(policy: SignalPolicy, episode: int) -> None:
            explorer.send(
                (scenarios[episode % len(scenarios)], policy, int(random.integers(*TRAINING_SEEDS)))
            )

        send_off(start, 0)
        from models.signals.ddpg import Ddpg  # it loads while the first episode runs

        ddpg, rewards, reported_s = Ddpg(start, settings, seed), list[float](), 0.0
        for episodes in count(1):
            while (episode := answer(explorer, scenarios[0], 0 if ddpg.hungry else None)) is None:
                ddpg.learn()
            send_off(ddpg.policy, episodes)
            for part in episode.experience:
                ddpg.replay.add(part)
            rewards.append(episode.reward)
            if ddpg.hungry:  # even if the next episode is there already
                ddpg.learn()
            spent_s = time.monotonic() - began_s
            share = max((spent_s + episode.took_s) / seconds, episodes / (settings.episodes or np.inf))
            point = CurvePoint(spent_s, episodes, fmean(rewards), ddpg.critic_loss)
            if share >= 1:
                break
            if spent_s > reported_s + REPORT_EVERY_S:
                progress(share, f"Episode {episodes}")
                yield point
                rewards, reported_s = [], spent_s
    return ddpg.policy, point


def _examine(
    scenario: Scenario, old: SignalPolicy, new: SignalPolicy, span_s: float | None, ends_s: float
) -> tuple[list[Outcome], list[Outcome]]:
    """Both on the same demand, on as many seeds as there is time for."""
    before, after = list[Outcome](), list[Outcome]()
    longest_s = 0.0
    for seed in range(EXAM_SEEDS, EXAM_SEEDS + MOST_EXAM_PAIRS):
        began_s = time.monotonic()
        if before and began_s + 1.5 * longest_s > ends_s:
            break
        runs = [Run("ddpg", seed, each.to_bytes(), perturbed=True, span_s=span_s) for each in (old, new)]
        first, second = outcomes(scenario, runs)
        before.append(first)
        after.append(second)
        longest_s = max(longest_s, time.monotonic() - began_s)
    return before, after


def _explore(send: Send, receive: Receive, settings: Settings) -> None:
    end_with_starting_thread()
    while True:
        send(_episode(settings, *receive()))


def _episode(settings: Settings, scenario: Scenario, policy: SignalPolicy, seed: int) -> Episode:
    began_s, random = time.monotonic(), np.random.default_rng(seed)
    learners: list[Learner] = []

    def noise() -> Singles:
        return random.normal(0, settings.noise, ACTIONS).astype(np.float32)

    def make_rule(lights: Lights, limits: SpeedLimits) -> Learner:
        learners.append(learner_for(policy, lights, limits, noise))
        return learners[-1]

    run = Run("ddpg", seed, perturbed=True, span_s=settings.episode_s)
    with started(scenario, run) as (sumo, end_s):
        length_s = end_s - sumo.simulation.getTime()
        control = Control(sumo, "fixed")
        control.use(make_rule)
        drive(sumo, control, end_s)
    if not learners:
        raise InputError(
            f"{scenario.name} has no traffic signal that could be controlled, so there is nothing to learn."
        )
    experience = [transitions(each.decisions, settings) for each in learners if len(each.decisions) > 1]
    reward = -fmean(each.delay_s for each in learners) / length_s
    return Episode(experience, reward, time.monotonic() - began_s)
