"""Commands that run and train the control of a road scenario."""

import json
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from app.commands.options import AsJson
from app.commands.terminal import check_writable, content_of, tell_progress
from twin.errors import InputError
from twin.messages import parse
from twin.traffic.results import CONTROLLERS, MOST_RUNS, TITLES, Choice, CurvePoint, Preset, Schooling

if TYPE_CHECKING:
    from twin.traffic.scenario import Scenario

Source = Annotated[Path, Argument(help="A .sumocfg, a zip with one, or an OpenStreetMap extract.")]
PolicyFile = Annotated[Path | None, Option(metavar="FILE", help="DDPG's policy. By default the shipped one.")]


def run(
    scenario: Source,
    controller: Annotated[Choice, Option(help="best tries the others first, on perturbed demand.")] = "best",
    policy: PolicyFile = None,
    seed: Annotated[int, Option(min=0, max=2**31 - 1, help="SUMO's.")] = 42,
    tripinfo: Annotated[Path | None, Option(metavar="FILE", help="Keep SUMO's record of every trip.")] = None,
    as_json: AsJson = False,
) -> None:
    """Run a scenario under one controller, and print the mean delay over all its demand.

    Example: floortwin traffic run town.sumocfg --controller ddpg --seed 7
    """
    from twin.traffic.runs import Run
    from twin.traffic.trials import choose_best, outcome

    weights = _read(policy)
    check_writable(tripinfo)
    with _staged(scenario) as staged:
        if controller == "best":
            verdict = choose_best(staged, weights, tell_progress)
            print(verdict.reason, file=sys.stderr)
            controller = verdict.controller
        result = outcome(staged, Run(controller, seed, weights), tripinfo)
    if not result.vehicles:
        print(
            f"No vehicle was due from {staged.begin_s:g} s to {staged.end_s:g} s. "
            f"If the traffic starts later, set begin and end in {scenario.name}.",
            file=sys.stderr,
        )
    if as_json:
        period = {"begin_s": staged.begin_s, "end_s": staged.end_s}
        print(json.dumps({"controller": controller, **result.model_dump(), **period}))
        return
    print(
        f"{TITLES[controller]}, simulated from {staged.begin_s:g} s to {staged.end_s:g} s: "
        f"{result.mean_delay_s:.1f} s of delay in a trip of "
        f"{result.mean_trip_s:.1f} s, on average.\n{result.arrived:,} of {result.vehicles:,} vehicles "
        f"arrived, with {result.teleports} teleports and {result.collisions} collisions."
    )


def compare(
    scenario: Source,
    runs: Annotated[int, Option(min=2, max=MOST_RUNS, help="For each controller.")] = 5,
    policy: PolicyFile = None,
    as_json: AsJson = False,
) -> None:
    """Run every controller on the same demand, and print 95% confidence intervals.

    Example: floortwin traffic compare town.sumocfg --runs 5
    """
    from twin.traffic import trials

    with _staged(scenario) as staged:
        comparison = trials.compare(staged, CONTROLLERS, _read(policy), runs, tell_progress)
    if as_json:
        print(comparison.model_dump_json())
        return
    print(f"{'Simulated':<14}{'Delay (s)':>18}{'Trip (s)':>18}{'Delay against own plan (s)':>30}")
    for each in comparison.standings:
        cells = [
            f"{part.mean:.1f} ± {part.high - part.mean:.1f}"
            for part in (each.delay_s, each.trip_s, each.delay_change_s)
        ]
        print(f"{TITLES[each.controller]:<14}{cells[0]:>18}{cells[1]:>18}{cells[2]:>30}")


def train(
    scenario: Source,
    out: Annotated[Path, Option(metavar="POLICY", help="Where to write the policy.")],
    minutes: Annotated[float, Option(help="The longest that it may take.")] = Schooling().minutes,
    preset: Annotated[Preset, Option(help="The published ones differ in their learning rates.")] = "default",
    policy: PolicyFile = None,
    seed: Annotated[int, Option(help="Another seed perturbs the demand differently.")] = 0,
    as_json: AsJson = False,
) -> None:
    """Train DDPG on perturbed copies of a scenario's demand.

    Example: floortwin traffic train town.sumocfg --out town.policy --minutes 5
    """
    from twin.traffic import training
    from twin.traffic.control.learned import read_policy

    schooling, start = parse(Schooling, {"minutes": minutes, "preset": preset, "seed": seed}), _read(policy)
    check_writable(out)
    curve = []
    with _staged(scenario) as staged:
        for part in training.train(staged, schooling, start, lambda share, doing: None):
            if isinstance(part, CurvePoint):
                curve.append(part._asdict())
                learnt = f"reward {part.reward:.2f}, critic's loss {part.critic_loss:.4f}"
                print(f"{part.seconds:4.0f} s, episode {part.episodes}: {learnt}", file=sys.stderr)
            else:
                graduate = part
    kept = graduate.improved or preset != "default"
    out.write_bytes(graduate.policy if kept else read_policy(start).to_bytes())
    if as_json:
        marks = {name: value for name, value in graduate._asdict().items() if name != "policy"}
        print(json.dumps(marks | {"curve": curve}))
        return
    print(
        f"Simulated delay on held-out demand: {graduate.before_delay_s:.1f} s before, "
        f"{graduate.after_delay_s:.1f} s after."
    )
    which = "new policy" if kept else "earlier policy, as the new one was not clearly better"
    print(f"{out} holds the {which}.")


@contextmanager
def _staged(source: Path) -> Iterator["Scenario"]:
    from twin.store.scratch import scratch_folder
    from twin.traffic.scenarios.staging import stage

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the copy is cleared away
    with scratch_folder() as folder:
        yield stage(source, folder, confined=source.suffix.lower() == ".zip")


def _read(policy: Path | None) -> bytes | None:
    if policy is None:
        return None
    from models.signals.policy import SignalPolicy

    try:
        return SignalPolicy.from_bytes(content_of(policy)).to_bytes()
    except ValueError as error:
        raise InputError(f"{policy} is {error}.") from None
