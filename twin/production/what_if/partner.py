"""A second process that takes half of a what-if's runs. It imports only the simulator, so it starts fast."""

from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from twin.jobs.children import Child, Receive, Send

if TYPE_CHECKING:
    from twin.production.what_if.results import Outcome
    from twin.production.what_if.workload import Workload


class Partner(Child):
    def __init__(self) -> None:
        super().__init__(_simulate_all, two_way=True)

    def begin(self, loads: "Sequence[Workload]", runs: range) -> None:
        self.send((loads, runs))

    def outcomes(self) -> "list[list[Outcome]]":
        """For each workload, of each run."""
        outcomes: list[list[Outcome]] = self.receive(None)
        return outcomes


def _simulate_all(send: Send, receive: Receive) -> None:
    from twin.production.what_if.simulation import simulate

    with suppress(EOFError, ConnectionError):  # the job was cancelled
        while True:
            loads, runs = receive()
            send([[simulate(load, run) for run in runs] for load in loads])
