"""The hidden wear that makes a simulated machine fail, and the noisy sensors that hint at it."""

import csv
import io
from dataclasses import dataclass
from datetime import UTC, datetime
from random import Random
from typing import Self

from twin.production.shop import Machine, Shop
from twin.units import HOUR_S

LIFE_SHAPE = 16.0
"""Of the gamma distribution of lives, which then vary by a quarter about the MTBF."""
SENSORS = (
    # name, when new, drift until the failure, how late that comes, rise while running, noise
    ("temperature_c", 41.0, 17.0, 1.5, 1.5, 0.7),
    ("vibration_mm_s", 1.6, 4.2, 2.5, 0.15, 0.14),
    ("air_bar", 6.3, -0.9, 1.0, -0.04, 0.06),
)
HISTORY_HOURS = 40 * 24
RUNNING_SHARE = 0.7


@dataclass
class Wear:
    hardiness: float
    """This life, in MTBFs."""
    share: float = 0.0
    """From 0 when new to 1 at the failure."""

    @classmethod
    def new(cls, random: Random) -> Self:
        return cls(random.gammavariate(LIFE_SHAPE, 1 / LIFE_SHAPE))

    def left_s(self, machine: Machine) -> float:
        """Of running time."""
        return (1 - self.share) * self.hardiness * machine.mtbf_s if machine.mtbf_s else float("inf")

    def run(self, machine: Machine, elapsed_s: float) -> None:
        if machine.mtbf_s:
            self.share = min(self.share + elapsed_s / (self.hardiness * machine.mtbf_s), 1.0)

    def readings(self, is_running: bool, random: Random) -> dict[str, float]:
        return {
            name: round(random.gauss(new + drift * self.share**lateness + rise * is_running, noise), 2)
            for name, new, drift, lateness, rise, noise in SENSORS
        }


def sensor_history(shop: Shop, until_s: float, random: Random) -> bytes:
    """A CSV of hourly readings and failures, as a plant would export it to learn a forecaster from."""
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(["machine", "time", *(name for name, *_ in SENSORS), "failure"])
    times = [
        datetime.fromtimestamp(round(until_s) - ago * HOUR_S, UTC).isoformat()
        for ago in range(HISTORY_HOURS, 0, -1)
    ]
    for machine in shop.machines:
        wear = Wear.new(random)
        for time in times:
            is_running = random.random() < RUNNING_SHARE
            wear.run(machine, HOUR_S * is_running)
            has_failed = wear.share == 1
            writer.writerow(
                [machine.name, time, *wear.readings(is_running, random).values(), int(has_failed)]
            )
            if has_failed:
                wear = Wear.new(random)
    return text.getvalue().encode()
