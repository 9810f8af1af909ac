"""The child process: one SUMO with its publisher and reactor, which answers the server's orders in turn."""

import math
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from traci.exceptions import FatalTraCIError

from twin.errors import InputError
from twin.jobs.children import Receive, Send, end_with_starting_thread
from twin.traffic.control.control import Control
from twin.traffic.pipeline import saved_states
from twin.traffic.pipeline.getters import Reader, direct_reader
from twin.traffic.pipeline.network import read_network
from twin.traffic.pipeline.orders import (
    Address,
    Fault,
    Imposed,
    Ready,
    Refusal,
    Resume,
    Start,
    Step,
    StillWorking,
    Wish,
)
from twin.traffic.pipeline.publisher import Publisher
from twin.traffic.pipeline.reactor import Reactor
from twin.traffic.pipeline.wire import Wire
from twin.traffic.results import Controller
from twin.traffic.sumo import Sumo, embedded

SAVE_EVERY_S = 120.0
MAX_HANDBACK_S = 300.0


class Simulation:
    def __init__(self, sumo: Sumo, read: Reader, start: Start) -> None:
        self._sumo = sumo
        network = read_network(sumo)
        self._publisher = Publisher(read, network, start.resume)
        self._reactor = Reactor(sumo, network, Control(sumo, start.controller, start.policy), start.measures)
        if isinstance(start.source, Address):
            end_s, self._save_at_s = sumo.simulation.getEndTime(), math.inf
        else:
            end_s, self._save_at_s = start.source.end_s, self._publisher.time_s + SAVE_EVERY_S
        opening = self._publisher.publish()
        self._reactor.catch_up(self._publisher.time_s)
        step_s = sumo.simulation.getDeltaT()
        self.ready = Ready(
            network.map, step_s, end_s if end_s > 0 else math.inf, None if start.resume else opening
        )

    def advance(self, feedback: bool) -> Step:
        recommendations = self._reactor.step(self._publisher.time_s, feedback)
        self._sumo.simulationStep()
        step, saved = self._publisher.publish(), None
        if self._publisher.time_s >= self._save_at_s:
            self._save_at_s = self._publisher.time_s + SAVE_EVERY_S
            saved = saved_states.save(self._sumo)
        return step._replace(recommendations=tuple(recommendations), saved=saved)

    def catch_up(self, resume: Resume, send: Send) -> None:
        """Runs unseen to where the fault was. It may not go as before, so who has arrived is taken off."""
        self._save_at_s = resume.time_s + self.ready.step_s
        while self._publisher.time_s < resume.time_s:
            self.advance(feedback=True)
            send(StillWorking())
        self._reactor.catch_up(resume.time_s)
        present = self._sumo.vehicle.getIDList() + self._sumo.simulation.getPendingVehicles()
        for vehicle in resume.counted.intersection(present):
            self._sumo.vehicle.remove(vehicle)

    def use(self, controller: Controller, policy: bytes | None) -> None:
        self._reactor.control.switch(controller, policy)

    def impose(self, wish: Wish) -> Imposed | Refusal:
        try:
            return self._reactor.impose(wish, self._publisher.time_s)
        except InputError as error:
            return Refusal(str(error))

    def lift(self, measure_id: int) -> None:
        self._reactor.lift(measure_id)

    def hand_back(self) -> list[Step]:
        """Signals go back to their own plan through their yellows, and that takes steps."""
        self._reactor.lift_all()
        steps, until_s = [], self._publisher.time_s + MAX_HANDBACK_S
        while not self._reactor.control.released and self._publisher.time_s < until_s:
            steps.append(self.advance(feedback=False))
        return steps


def serve(send: Send, receive: Receive) -> None:
    """An order is a `Start`, a method of `Simulation` with its arguments, or None to let go of SUMO."""
    end_with_starting_thread()
    with suppress(EOFError, ConnectionError):  # the server has gone
        while True:
            if isinstance(start := receive(), Start):
                send(_run(start, send, receive))


def _run(start: Start, send: Send, receive: Receive) -> Fault | None:
    try:
        with _opened(start) as (sumo, read):
            simulation = Simulation(sumo, read, start)
            if start.resume:
                simulation.catch_up(start.resume, send)
            send(simulation.ready)
            while order := receive():
                method, *arguments = order
                send(getattr(simulation, method)(*arguments))
    except InputError as error:
        return Fault(str(error))
    except Exception as error:
        if isinstance(start.source, Address) and isinstance(error, OSError):
            return Fault(f"SUMO at {start.source} has ended, or the connection to it was lost.")
        return Fault(f"The simulation failed: {str(error).strip().rstrip('.') or type(error).__name__}.")
    return None


@contextmanager
def _opened(start: Start) -> Iterator[tuple[Sumo, Reader]]:
    if isinstance(start.source, Address):
        wire = Wire(start.source)
        try:
            yield wire, wire.read
        finally:
            with suppress(OSError, FatalTraCIError):
                wire.close()
        return
    with ExitStack() as stack:
        with saved_states.options_to_load(start.resume.saved if start.resume else None) as loading:
            # A closed lane breaks routes, which would otherwise end the run.
            options = (*saved_states.SAVE_OPTIONS, "--ignore-route-errors", *loading)
            sumo = stack.enter_context(embedded(start.source, start.seed, options))
        yield sumo, direct_reader(sumo)
