"""`python -m twin.traffic.shipped` remakes the shipped signal policy from nothing, on generated networks."""

from pathlib import Path
from tempfile import TemporaryDirectory

import typer

from models.signals.experience import Settings
from models.signals.policy import SHIPPED, SignalPolicy
from twin.traffic.scenarios.generated import generate
from twin.traffic.training import learn

NETWORK_SEEDS = range(80)


def remake(minutes: float = 8.0, seed: int = 0, out: Path = SHIPPED) -> None:
    with TemporaryDirectory(prefix="floortwin-") as folder:
        scenarios = [generate(each, Path(folder, str(each))) for each in NETWORK_SEEDS]
        start = SignalPolicy.untrained(seed, residual=True)
        lesson = learn(scenarios, start, Settings(), seed, minutes * 60, lambda share, doing: None)
        try:
            while True:
                print(next(lesson))
        except StopIteration as end:
            out.write_bytes(end.value[0].to_bytes())


if __name__ == "__main__":
    typer.run(remake)
