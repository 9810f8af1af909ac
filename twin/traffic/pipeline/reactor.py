"""The reactor: carries the controller's decisions and the operator's measures back to SUMO."""

from collections.abc import Iterable
from functools import cached_property

from twin.errors import InputError, NotFound
from twin.traffic.control.control import Control
from twin.traffic.pipeline import surges
from twin.traffic.pipeline.closures import Closures
from twin.traffic.pipeline.network import Network
from twin.traffic.pipeline.orders import Imposed, Wish
from twin.traffic.pipeline.turns import Turns
from twin.traffic.state import KMH_PER_M_S, Lane, Measure, Recommendation
from twin.traffic.sumo import Sumo


class Reactor:
    def __init__(self, sumo: Sumo, network: Network, control: Control, earlier: Iterable[Imposed]) -> None:
        """`earlier` are the measures from before a fault. Each takes effect again at its own time."""
        self._sumo, self._network, self.control = sumo, network, control
        self._step_s = sumo.simulation.getDeltaT()
        self._coming = {each.measure.id: each for each in earlier}
        self._in_force: dict[int, Imposed] = {}

    def step(self, now_s: float, feedback: bool) -> list[Recommendation]:
        self.catch_up(now_s)
        for each in self._in_force.values():
            if each.measure.kind == "surge":
                surges.send_lorries(self._sumo, each, now_s, self._step_s)
        if self._closed_lanes():
            self._closures.step()
        return self.control.step(apply=feedback)

    def catch_up(self, now_s: float) -> None:
        for each in [each for each in self._coming.values() if each.since_s <= now_s]:
            self._enforce(self._coming.pop(each.measure.id))

    def impose(self, wish: Wish, now_s: float) -> Imposed:
        plan = {"limit": self._limit, "closure": self._closure, "surge": self._surge}[wish.kind]
        imposed = plan(wish)._replace(since_s=now_s)
        self._enforce(imposed)
        return imposed

    def lift(self, measure_id: int) -> None:
        if (lifted := self._in_force.pop(measure_id, None)) is None:
            return
        if lifted.measure.kind == "limit":
            self._set_limits(lifted.measure.lanes)
        elif lifted.measure.kind == "closure":
            self._closures.open(lifted.measure.lanes[0])
        else:
            surges.call_off(self._sumo, lifted)

    def lift_all(self) -> None:
        for measure_id in list(self._in_force):
            self.lift(measure_id)

    def _enforce(self, imposed: Imposed) -> None:
        self._in_force[imposed.measure.id] = imposed
        if imposed.measure.kind == "limit":
            self._set_limits(imposed.measure.lanes)
        elif imposed.measure.kind == "closure":
            self._closures.close(imposed.measure.lanes[0])

    def _set_limits(self, lanes: Iterable[str]) -> None:
        """Of several limits on a lane, the latest holds."""
        limits = [each for each in self._in_force.values() if each.measure.kind == "limit"]
        limits_m_s = {lane: each.amount / KMH_PER_M_S for each in limits for lane in each.measure.lanes}
        for lane in lanes:
            self.control.limit_lane(lane, limits_m_s.get(lane))

    def _limit(self, wish: Wish) -> Imposed:
        lanes = self._lanes_of(wish.place)
        name, legal_kmh = lanes[0].name, max(lane.limit_kmh for lane in lanes)
        if wish.amount > max(legal_kmh, round(legal_kmh)):
            raise InputError(f"The legal limit on {name} is {legal_kmh:.0f} km/h. Set that or less.")
        words = f"{wish.amount:g} km/h on {name}"
        return Imposed(Measure(wish.id, "limit", tuple(lane.id for lane in lanes), words), wish.amount, 0)

    def _closure(self, wish: Wish) -> Imposed:
        if (lane := self._network.lanes.get(wish.place or "")) is None:
            raise NotFound(f"There is no lane “{wish.place}”.")
        self._closures.check(lane)
        lanes = self._lanes_of(lane.road)
        which = f"Lane {lanes.index(lane) + 1} of " if len(lanes) > 1 else ""
        return Imposed(Measure(wish.id, "closure", (lane.id,), f"{which}{lane.name} is closed"), 0, 0)

    def _surge(self, wish: Wish) -> Imposed:
        lanes = [] if wish.place is None else self._lanes_of(wish.place)
        routes = surges.draw_routes(self._turns.graph("truck", self._closed_lanes()), wish.place, wish.id)
        words = f"{wish.amount:.0f} more {'lorry' if wish.amount == 1 else 'lorries'}"
        words += f" through {lanes[0].name}" if lanes else ""
        return Imposed(
            Measure(wish.id, "surge", tuple(lane.id for lane in lanes), words), wish.amount, 0, routes
        )

    def _lanes_of(self, road: str | None) -> list[Lane]:
        lanes = [lane for lane in self._network.map.lanes if road and lane.road == road]
        if not lanes:
            raise NotFound(f"There is no road “{road}”.")
        return [lane for lane in lanes if lane.use != "footway"] or lanes

    def _closed_lanes(self) -> list[str]:
        return [each.measure.lanes[0] for each in self._in_force.values() if each.measure.kind == "closure"]

    @cached_property
    def _turns(self) -> Turns:
        return Turns(self._sumo, self._network)

    @cached_property
    def _closures(self) -> Closures:
        return Closures(self._sumo, self._network, self._turns)
