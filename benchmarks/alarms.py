"""How many alarms the demo raises, with its people, robot and machines stepped by hand. No roads run."""

from collections import Counter
from collections.abc import Iterator

from benchmarks.report import Row
from benchmarks.stepped_demo import TRUE_PACE, stepped_demo
from twin.units import HOUR_S

SEEDS = (101, 102)
"""The demo's rules were chosen on seeds 1 to 4."""


def raised_in_an_hour(seed: int) -> Counter[str]:
    with stepped_demo(TRUE_PACE, seed) as demo:
        demo.run(HOUR_S)
        raised = Counter[str]()
        for alarm in demo.twin.alarms.active() + demo.twin.alarms.history():
            raised[alarm.words] += alarm.times
    return raised


def run() -> Iterator[Row]:
    raised = sum(map(raised_in_an_hour, SEEDS), Counter[str]())
    rate = raised.total() / (6 * len(SEEDS))
    yield Row(f"Alarms in ten minutes, over {len(SEEDS)} h", f"{rate:.2f}", "", "about 1", 0.5 <= rate <= 2)
    yield from (Row(words, str(times)) for words, times in raised.most_common())
