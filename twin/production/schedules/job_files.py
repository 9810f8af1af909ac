"""Flexible job-shop text files, as Brandimarte laid them out.

First the numbers of jobs and machines. Then for each job its number of steps, and for each step a count
of pairs of machine and time.
"""

import re
from pathlib import Path
from typing import NamedTuple

from twin.errors import InputError
from twin.production.schedules.plan import MOST_OPERATIONS
from twin.unpacking import read_at_most, reading, text_of

MOST_BYTES = 8_000_000
MOST_MACHINES = 1000
LONGEST_TIME = 10**9
_WHOLE = re.compile(r"([0-9]{1,18})(\.0*)?")
_DECIMAL = re.compile(r"[0-9]*[.,]?[0-9]+\.?")

Job = list[dict[int, int]]
"""For each step, its time on each machine that can do it."""


class JobFile(NamedTuple):
    machines: int
    jobs: list[Job]
    """Machines count from 1, however the file counts them."""


class _Line(NamedTuple):
    number: int
    words: list[str]


def read_job_file(path: Path) -> JobFile:
    with reading(str(path)):
        text = text_of(read_at_most(path, MOST_BYTES))
    rows = enumerate(text.rstrip("\x1a").split("\n"), start=1)
    lines = [_Line(number, words) for number, row in rows if (words := row.partition("#")[0].split())]
    if not lines:
        raise InputError(f"{path} is empty. Its first line must give the numbers of jobs and machines.")
    if "\0" in "".join(lines[0].words):
        raise InputError(f"{path} is not plain text. Save it as UTF-8.")
    count, machines = _first_line(path, lines[0])
    try:
        jobs = _jobs(
            _Numbers(path, lines[1:] or [_Line(lines[0].number, [])], "file"), range(count), machines
        )
    except InputError:
        if len(lines) - 1 == count:  # a line for each job, so the one at fault can be named
            for job, line in enumerate(lines[1:]):
                _jobs(_Numbers(path, [line], "line"), range(job, job + 1), machines)
        raise
    if (operations := sum(map(len, jobs))) > MOST_OPERATIONS:
        raise InputError(f"{path} has {operations:,} operations, and a schedule holds {MOST_OPERATIONS:,}.")
    shift = any(0 in step for job in jobs for step in job)
    return JobFile(
        machines, [[{at + shift: time for at, time in step.items()} for step in job] for job in jobs]
    )


class _Numbers:
    def __init__(self, path: Path, lines: list[_Line], whole: str) -> None:
        self.path, self.whole, self.line = path, whole, lines[0].number
        self.words = ((line.number, word) for line in lines for word in line.words)

    def take(self, what: str, least: int, most: int) -> int:
        self.line, word = next(self.words, (self.line, ""))
        if not word:
            raise self.error(f"the {self.whole} ends where {what} should be")
        if not (match := _WHOLE.fullmatch(word)) or not least <= int(match[1]) <= most:
            raise self.error(f"{what} is {word[:20]!r}, and must be a whole number from {least} to {most:,}")
        return int(match[1])

    def require_end(self, after: str) -> None:
        self.line, word = next(self.words, (self.line, ""))
        if word:
            raise self.error(f"{word[:20]!r} follows {after}, where the {self.whole} should end")

    def error(self, cause: str) -> InputError:
        return InputError(f"{self.path}, line {self.line}: {cause}.")


def _first_line(path: Path, line: _Line) -> tuple[int, int]:
    """A third number, the mean count of machines for a step, says nothing new."""
    words = line.words
    numbers = _Numbers(path, [line._replace(words=words[:2] + words[3:])], "line")
    jobs = numbers.take("the number of jobs", 1, MOST_OPERATIONS)
    machines = numbers.take("the number of machines", 1, MOST_MACHINES)
    if len(words) > 2 and not _DECIMAL.fullmatch(words[2]):
        raise numbers.error(f"{words[2][:20]!r} is not a number")
    numbers.require_end("the third number")
    return jobs, machines


def _jobs(numbers: _Numbers, wanted: range, machines: int) -> list[Job]:
    jobs, used = [], set()
    for job in wanted:
        steps: Job = []
        for step in range(numbers.take(f"the number of steps of job {job + 1}", 1, MOST_OPERATIONS)):
            where, times = f"step {step + 1} of job {job + 1}", dict[int, int]()
            for _ in range(numbers.take(f"the number of machines for {where}", 1, MOST_MACHINES)):
                machine = numbers.take(f"a machine for {where}", 0, machines)
                used.add(machine)
                if 0 in used and machines in used:
                    raise numbers.error(
                        f"machines 0 and {machines} both occur, but there are only {machines}"
                    )
                time = numbers.take(f"a time for {where}", 0, LONGEST_TIME)
                times[machine] = min(time, times.get(machine, time))
            steps.append(times)
        jobs.append(steps)
    numbers.require_end(f"job {wanted.stop}")
    return jobs
