"""A simulated robot with wheels that drift, a battery and perhaps a scanner. It has no idea where it is."""

import cmath
import math
from collections.abc import Sequence
from typing import Literal

import numpy as np

from models.driving.body import RADIUS_M, TOP_SPEED_M_S, TOP_TURN_RAD_S, Body, advance
from models.driving.clearance import Clearance, Floats, clearance_at
from models.driving.scanner import RANGE_NOISE_M, scan_ranges
from twin.fleet.pilot.messages import Command, RobotSenses
from twin.fleet.routes import Point

Sensing = Literal["scanner", "radio"]

STRETCH, VEER_RAD_M, OVERTURN = 0.02, 0.02, 0.02
"""Deviations between robots: of the distance, of the turn while driving straight, and of the turn."""
SLIP_M, SLIP_RAD, TURN_SLIP_RAD = 0.01, 0.004, 0.005
"""Deviations of the random error after one metre, or one radian."""
LOST_ECHO_SHARE = 0.01
DRIVING_S, STANDING_S, CHARGING_S = 40 * 60.0, 8 * 3600.0, 5 * 60.0
"""How long a whole battery takes to use, or to fill."""
SLEEPS_BELOW = 0.2
"""Then standing costs nothing, so a demo that is left alone can still reach its charger."""
CHARGER_REACH_M = 0.6


class Chassis:
    def __init__(self, name: str, position: Point, sensing: Sensing, rng: np.random.Generator) -> None:
        self.name, self.sensing, self._rng = name, sensing, rng
        self.position, self.heading_rad = position, rng.uniform(-math.pi, math.pi)
        self.velocity = 0j
        self.battery, self.charging = rng.uniform(0.7, 1.0), False
        self.against_wall = False
        self.wheels = Body(0.0, 0.0, 0.0)
        """The motion that its wheels have counted."""
        self._drift: list[float] = rng.normal(0, (STRETCH, VEER_RAD_M, OVERTURN)).tolist()
        self._command, self._valid_s = Command(), 0.0

    def senses(self, now_s: float, solids: Clearance, bodies: Floats) -> RobotSenses:
        """`bodies` is (N, x y radius), and may include its own."""
        ranges_m = None
        if self.sensing == "scanner":
            exact_m = scan_ranges(solids, *self.position, self.heading_rad, bodies)
            exact_m[self._rng.random(len(exact_m)) < LOST_ECHO_SHARE] = math.inf
            ranges_m = np.abs(exact_m + self._rng.normal(0, RANGE_NOISE_M, len(exact_m))).tolist()
        return RobotSenses(
            id=self.name,
            time=now_s,
            odometry=self.wheels[:3],
            speed_m_s=self.wheels.speed_m_s,
            turn_rad_s=self.wheels.turn_rad_s,
            ranges_m=ranges_m,
            battery=self.battery,
            charging=self.charging,
        )

    def obey(self, command: Command) -> None:
        self._command, self._valid_s = command, command.valid_s

    def step(self, elapsed_s: float, floor: Clearance, chargers: Sequence[Point]) -> None:
        command = self._command if self._valid_s > 0 else Command()
        self._valid_s -= elapsed_s
        powered = self.battery > 0
        self._roll(command.speed_m_s * powered, command.turn_rad_s * powered, elapsed_s, floor)
        effort = max(abs(self.wheels.speed_m_s) / TOP_SPEED_M_S, abs(self.wheels.turn_rad_s) / TOP_TURN_RAD_S)
        self.charging = (
            command.charge
            and effort == 0
            and any(math.dist(self.position, charger) <= CHARGER_REACH_M for charger in chargers)
        )
        change = self.charging / CHARGING_S - effort / DRIVING_S - (self.battery > SLEEPS_BELOW) / STANDING_S
        self.battery = min(max(self.battery + change * elapsed_s, 0.0), 1.0)

    def _roll(self, speed_m_s: float, turn_rad_s: float, elapsed_s: float, floor: Clearance) -> None:
        before, after = self.wheels, advance(self.wheels, speed_m_s, turn_rad_s, elapsed_s, False)
        counted_m = (before.speed_m_s + after.speed_m_s) * elapsed_s / 2
        counted_rad = math.remainder(after.heading_rad - before.heading_rad, math.tau)
        stretch, veer_rad_m, overturn = self._drift
        slip, skid, turn_skid = self._rng.standard_normal(3).tolist()
        driven_m = counted_m * (1 + stretch) + slip * SLIP_M * math.sqrt(abs(counted_m))
        turned_rad = counted_rad * (1 + overturn) + turn_skid * TURN_SLIP_RAD * math.sqrt(abs(counted_rad))
        moved = cmath.rect(driven_m, self.heading_rad + turned_rad / 2)
        x, y = self.position[0] + moved.real, self.position[1] + moved.imag
        room_m = clearance_at(floor, x, y)
        self.against_wall = room_m < RADIUS_M and room_m < clearance_at(floor, *self.position)
        if self.against_wall:
            self.wheels, self.velocity = after._replace(x=before.x, y=before.y, speed_m_s=0.0), 0j
        else:
            self.wheels, self.position, self.velocity = after, (x, y), moved / elapsed_s
            turned_rad += counted_m * veer_rad_m + skid * SLIP_RAD * math.sqrt(abs(counted_m))
        self.heading_rad = math.remainder(self.heading_rad + turned_rad, math.tau)
