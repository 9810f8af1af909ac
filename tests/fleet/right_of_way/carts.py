"""Simulated robots that drive what the right of way releases, with the faults of real ones."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import count

import numpy as np

from benchmarks.fleet_floor import Referee
from twin.fleet.right_of_way import Blockage, RightOfWay, Rulings, Traveller, Way
from twin.fleet.routes import Point, RouteMap

TURN_RAD_S = 1.5


@dataclass(frozen=True)
class Faults:
    """Rates are for each robot and second."""

    speeds_m_s: tuple[float, float] = (1.0, 1.0)
    pause_rate: float = 0.0
    longest_pause_s: float = 30.0
    cancel_rate: float = 0.0
    new_goal_rate: float = 0.0
    report_rate: float = math.inf
    noise_m: float = 0.0
    loading_s: float = 0.0


@dataclass
class Cart:
    id: str
    position: Point
    speed_m_s: float = 1.0
    goal: Point | None = None
    priority: int = 0
    way: Way | None = None
    reached: int = 0
    heading_rad: float = 0.0
    halted_until_s: float = 0.0
    offline_until_s: float = 0.0
    """Unlike a halt, the dispatcher knows of this."""
    report: tuple[Point, int] | None = None
    arrivals: int = 0
    driven_m: float = 0.0

    def drive(self, seconds: float) -> None:
        """Turns on the spot, then drives straight, as far as is released."""
        while self.way and self.reached < self.way.released and seconds > 0:
            (x, y), target = self.position, self.way.points[self.reached]
            distance_m = math.dist(self.position, target)
            if distance_m > 1e-9 and self.reached:
                turn_rad = math.remainder(
                    math.atan2(target[1] - y, target[0] - x) - self.heading_rad, math.tau
                )
                self.heading_rad += math.copysign(min(abs(turn_rad), seconds * TURN_RAD_S), turn_rad)
                seconds = max(seconds - abs(turn_rad) / TURN_RAD_S, 0)
                share = min(seconds * self.speed_m_s / distance_m, 1)
                seconds -= distance_m / self.speed_m_s
                self.driven_m += share * distance_m
                self.position = (
                    target if share == 1 else (x + share * (target[0] - x), y + share * (target[1] - y))
                )
                if share < 1:
                    return
            self.reached += 1


@dataclass
class Floor:
    routes: RouteMap
    carts: list[Cart]
    next_goal: Callable[[Cart], Point | None] = lambda _: None
    faults: Faults = Faults()
    rules_factory: type[RightOfWay] = RightOfWay
    step_s: float = 0.25
    seed: int = 0
    blockages: list[Blockage] = field(default_factory=list)
    now_s: float = 0.0

    def __post_init__(self) -> None:
        self.rules = self.rules_factory(self.routes, count(1))
        self.referee = Referee(self.routes)
        self.rulings = Rulings({}, {}, {})
        self._rng = np.random.default_rng(self.seed)
        for cart in self.carts:
            cart.speed_m_s = self._rng.uniform(*self.faults.speeds_m_s)
            cart.goal = cart.goal or self.next_goal(cart)

    def run(self, seconds: float) -> bool:
        """Stops early, and returns True, once every robot stands with nothing to do."""
        for _ in range(round(seconds / self.step_s)):
            self.step()
            if not any(cart.goal or cart.way for cart in self.carts):
                return True
        return False

    def step(self) -> None:
        dice = (self._rng.random((len(self.carts), 4)) / self.step_s).tolist()
        travellers = [self._live(cart, *rolls) for cart, rolls in zip(self.carts, dice, strict=True)]
        self.rulings = self.rules.step(travellers, self.blockages, self.now_s)
        for cart in self.carts:
            cart.way = self.rulings.ways.get(cart.id, cart.way)
            if self.now_s >= cart.halted_until_s:
                cart.drive(self.step_s)
        self.referee.watch([cart.position for cart in self.carts])
        self.now_s += self.step_s

    def _live(self, cart: Cart, pause: float, cancel: float, new_goal: float, report: float) -> Traveller:
        faults = self.faults
        if pause < faults.pause_rate:
            cart.halted_until_s = self.now_s + self._rng.uniform(0, faults.longest_pause_s)
            cart.offline_until_s = cart.halted_until_s if pause < faults.pause_rate / 2 else 0
        if new_goal < faults.new_goal_rate and cart.goal:
            cart.goal = self.next_goal(cart)
        if cancel < faults.cancel_rate:
            cart.way, cart.reached, cart.report = None, 0, None
        if cart.report is None or report < faults.report_rate:
            x, y = self._rng.uniform(-1, 1, 2) * faults.noise_m / math.sqrt(2) if faults.noise_m else (0, 0)
            cart.report = (cart.position[0] + float(x), cart.position[1] + float(y)), cart.reached
        position, reached = cart.report
        if cart.way and reached == len(cart.way.points):
            if cart.goal is not None and cart.way.goal == cart.goal:
                cart.arrivals += 1
                cart.goal, cart.offline_until_s = self.next_goal(cart), self.now_s + faults.loading_s
            cart.way, cart.reached, cart.report, reached = None, 0, (position, 0), 0
        movable = self.now_s >= cart.offline_until_s
        return Traveller(
            cart.id, position, cart.goal, cart.priority, movable, cart.way and cart.way.id, reached
        )
